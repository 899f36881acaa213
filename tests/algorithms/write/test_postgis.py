from contextlib import ExitStack
from time import monotonic

import pytest
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingException, QgsVectorLayer, edit
from support.definitions import B
from support.layers import Run, cloud, column, in_utm, layer, records
from support.outputs import At, before_each_move, contents, from_dialog
from support.postgis import PASSWORD, running_server
from support.reviews import BETTER, EDITS, as_layer, as_table, in_cells, rows_in, work_on

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'layer_styles' ORDER BY 1"


@pytest.fixture(scope="module")
def server():
    with running_server() as running:
        running.sql("CREATE ROLE keeper; CREATE ROLE reader; CREATE ROLE stranger")
        yield running


@pytest.fixture
def database(server):
    server.sql("""
        DROP SCHEMA IF EXISTS public, other CASCADE; CREATE SCHEMA public; CREATE SCHEMA other;
        CREATE TABLE wells (id int PRIMARY KEY, geom geometry(Point, 32633));
        INSERT INTO wells SELECT n, ST_SetSRID(ST_Point(500000 + n * n, 4400000), 32633) FROM generate_series(1, 900) n;
    """)
    return server


def opened(database, name, schema="public"):
    return QgsVectorLayer(database.table(name, schema), name, "postgres")


def as_ogr(database):
    return f"PG:dbname=gis host=127.0.0.1 port={database.port} user=gis password={PASSWORD}"


SOURCES = {
    "table": lambda database: opened(database, "wells"),
    "query": lambda database: QgsVectorLayer(
        f"""{database.address} key='id' table="(SELECT * FROM wells WHERE id > 3)" (geom)""", "query", "postgres"
    ),
    "ogr": lambda database: QgsVectorLayer(f"{as_ogr(database)}|layername=wells"),
    "ogr, first layer": lambda database: QgsVectorLayer(as_ogr(database)),
    "another spelling of the host": lambda database: f"postgres://{database.table('wells')}".replace(
        "127.0.0.1", "localhost"
    ),
}


@pytest.mark.parametrize("prefix", ["postgres://", "postgis:"])
@pytest.mark.parametrize("role", ["INPUT", "REFERENCE"])
@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_an_input_table_is_never_replaced(source, role, prefix, database):
    with pytest.raises(QgsProcessingException, match="overwrite an input") as refusal:
        Run("global", layer(cloud()), **{role: source(database)}, OUTPUT=from_dialog(prefix + database.table("wells")))
    assert PASSWORD not in str(refusal.value)
    assert database.sql("SELECT count(*) FROM wells") == ["900"]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("CREATE VIEW deep AS SELECT * FROM wells", "other objects depend on it"),
        ("CREATE TABLE deep (LIKE wells); ALTER TABLE wells INHERIT deep", "shares its rows"),
    ],
)
def test_a_table_that_others_are_built_on_is_never_replaced(sql, message, database):
    database.sql(sql)
    with pytest.raises(QgsProcessingException, match=message):
        Run("global", layer(cloud()), OUTPUT=f"postgres://{database.table('wells')}")
    assert database.sql("SELECT count(*) FROM deep") == ["900"]


def test_a_result_is_indexed_styled_and_shown_at_once_when_replaced(database, project):
    outputs = {"OUTPUT": "it's found", "OUTPUT_SUMMARY": "sum"}
    outputs = {name: from_dialog(f"postgres://{database.table(table)}") for name, table in outputs.items()}
    first = Run("global", layer(in_utm(B), geom=B, id=[7] * 5), THRESHOLD=8, **outputs)
    assert (first["geom"], first["id"], first["OUTLIER"]) == (B, [7] * 5, [0, 0, 0, 0, 1])
    Run("global", layer(in_utm(B)), THRESHOLD=8, **outputs)
    shown = project.addMapLayer(opened(database, "it's found"))
    Run("local", layer(cloud()), **outputs)
    assert (shown.featureCount(), sum(column(shown, "OUTLIER")), len(column(shown, "LOF"))) == (200, 1, 200)
    assert opened(database, "it's found").renderer().type() == "categorizedSymbol"
    assert database.sql("SELECT count(*) FROM layer_styles") == ["1"]
    assert database.sql("SELECT count(*) FROM pg_indexes WHERE tablename ~ 'found' AND indexdef ~ 'gist'") == ["1"]
    assert database.sql('SELECT "OUTLIERS" FROM sum') == ["1"]


def test_the_input_s_name_is_free_in_another_schema(database):
    Run("global", opened(database, "wells"), OUTPUT=f"postgres://{database.table('wells', 'other')}")
    assert database.sql("SELECT count(*) FROM wells; SELECT count(*) FROM other.wells") == ["900", "900"]


@pytest.mark.parametrize("moment", ["Reading points", "Writing the layer", 86])
def test_a_cancel_leaves_the_earlier_table_and_no_open_transaction(moment, database):
    source, output = opened(database, "wells"), f"postgres://{database.table('found')}"
    Run("global", layer(in_utm(B)), OUTPUT=output)
    for _ in range(5):
        with pytest.raises(QgsProcessingException, match="Cancelled"):
            Run("global", source, At(moment), OUTPUT=output)
    assert database.sql(f"{TABLES}; SELECT count(*) FROM found") == ["found", "wells", "5"]
    assert database.sql("SELECT count(*) FROM layer_styles") == ["1"]
    assert database.sql("SELECT count(*) FROM pg_stat_activity WHERE state ~ 'in transaction'") == ["0"]


def test_if_the_swap_fails_the_files_stay_as_they_were(database, tmp_path):
    outputs = {"OUTPUT": f"postgres://{database.table('found')}", "OUTPUT_SUMMARY": tmp_path / "sum.csv"}
    Run("global", layer(in_utm(B)), **outputs)
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match="could not be written"):
        Run("global", layer(cloud()), At(99, lambda: database.sql("CREATE VIEW v AS SELECT * FROM found")), **outputs)
    assert contents(tmp_path) == before
    assert database.sql(f"{TABLES}; SELECT count(*) FROM found") == ["found", "wells", "5"]


@pytest.mark.parametrize("source", [as_ogr, lambda database: f"postgres://{database.table('wells')}"])
def test_no_piece_of_the_password_reaches_anything_of_ours(source, database, tmp_path):
    outputs = {"OUTPUT_SUMMARY": tmp_path / "sum.gpkg", "OUTPUT_REPORT": tmp_path / "r.html"}
    # Processing names a layer after what follows the last slash of its address.
    given = QgsVectorLayer(source(database), "cr") if source is as_ogr else source(database)
    run = Run("global", given, OUTPUT=from_dialog(f"postgres://{database.table('found')}"), **outputs)
    with pytest.raises(QgsProcessingException) as refusal:
        Run("global", source(database).replace("gis", "nobody"))
    report = (tmp_path / "r.html").read_text()
    assert "<title>Global outliers in “wells”" in report
    words = " ".join(part for part in report.split('"') if not part.startswith("data:"))
    styles = database.sql("SELECT * FROM layer_styles")
    everything = f"{words} {run.log} {run.results} {run.layer().name()} {styles} {refusal.value}"
    assert not [piece for piece in ("se/cr", "“cr", "et42") if piece in everything]


def test_a_second_geometry_becomes_text_and_a_crs_without_a_code_is_refused(database, tmp_path):
    database.sql("ALTER TABLE wells ADD other geometry(Point, 4326); UPDATE wells SET other = 'SRID=4326;POINT(1 2)'")
    text = Run("global", opened(database, "wells"), OUTPUT=tmp_path / "a.gpkg")["other"][0]
    assert text.upper().replace(" (", "(").endswith("POINT(1 2)")
    with pytest.raises(QgsProcessingException, match="no EPSG code"):
        Run("global", layer(cloud(), "PROJ:+proj=laea +lat_0=40"), OUTPUT=f"postgres://{database.table('found')}")


def test_no_row_inherits_from_an_earlier_batch(database, monkeypatch):
    monkeypatch.setattr("spatial_outliers.algorithms.read.layer_source.BLOCK_ROWS", 10)
    database.sql("UPDATE wells SET geom = NULL WHERE id % 7 = 3")
    run = Run("global", opened(database, "wells"), OUTPUT=from_dialog("postgres://" + database.table("found")))
    assert run["SKIPPED_COUNT"] == 129
    unplaced = 'geom IS NULL AND "NTHDIST" IS NULL AND id % 7 = 3'
    assert database.sql(f"SELECT count(*) FROM found WHERE {unplaced}") == ["129"]
    assert database.sql('SELECT count(*) FROM found WHERE "OUT_NOTE" IS NULL') == ["771"]


@pytest.mark.parametrize("name", ["w" * 63, "ñ" * 31 + "w"])
def test_a_name_that_the_server_would_cut_to_the_input_s_is_refused(name, database):
    database.sql(f'ALTER TABLE wells RENAME TO "{name}"')
    output = f"postgres://{database.table(f'{name}_outliers')}"
    with pytest.raises(QgsProcessingException, match="overwrite an input"):
        Run("global", opened(database, name), OUTPUT=output)
    with pytest.raises(QgsProcessingException, match="cut that name short"):
        Run("global", layer(cloud()), OUTPUT=output)
    assert database.sql(f'SELECT count(*) FROM "{name}"') == ["900"]


def test_a_name_of_63_bytes_with_quotes_and_braces_can_be_written_and_replaced(database):
    name = "it's {a} 100% ".ljust(63, "x")
    for count in (50, 70):
        Run("global", layer(cloud(count)), OUTPUT=f"postgres://{database.table(name)}")
    assert database.sql(f'SELECT count(*) FROM "{name}"') == ["70"]


SETTINGS = """
    SELECT relowner::regrole, obj_description(oid) FROM pg_class WHERE relname = 'found';
    SELECT grantee::regrole, privilege_type, is_grantable FROM pg_class, aclexplode(relacl)
        WHERE relname = 'found' ORDER BY 1, 2;
    SELECT col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid = 'found'::regclass;
    SELECT indexdef FROM pg_indexes WHERE indexname = 'flagged';
    SELECT count(*) FROM pg_indexes WHERE tablename = 'found';
    SELECT has_sequence_privilege('reader', pg_get_serial_sequence('found', 'id'), 'USAGE');
"""


def test_a_replaced_table_keeps_its_owner_grants_comments_and_indexes(database):
    output = f"postgres://{database.table('found')}"
    Run("global", layer(in_utm(B)), OUTPUT=output)
    (sequence,) = database.sql("SELECT pg_get_serial_sequence('found', 'id')")
    database.sql(f"""
        ALTER TABLE found OWNER TO keeper;
        GRANT SELECT ON found TO PUBLIC;
        GRANT INSERT, UPDATE ON found TO reader WITH GRANT OPTION;
        GRANT USAGE ON {sequence} TO reader;
        COMMENT ON TABLE found IS 'The team''s; 100% \\ {{x}}';
        COMMENT ON COLUMN found."OUTLIER" IS 'verdict';
        CREATE INDEX flagged ON found ("OUT_RANK") WHERE "OUTLIER" = 1;
        ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO stranger;
    """)
    before = database.sql(SETTINGS)
    for count in (50, 70):
        Run("global", layer(cloud(count)), OUTPUT=output)
        assert database.sql(f"{SETTINGS} SELECT count(*) FROM found") == [*before, str(count)]


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("CREATE POLICY mine ON found USING (true)", "policy mine"),
        ("ALTER TABLE found ENABLE ROW LEVEL SECURITY", "ROW LEVEL SECURITY"),
        ('GRANT SELECT ("OUTLIER") ON found TO reader', "GRANT .*OUTLIER"),
        ('ALTER TABLE found ADD CONSTRAINT sane CHECK ("NTHDIST" >= 0)', "constraint sane"),
        (
            "CREATE TRIGGER calm BEFORE UPDATE ON found FOR EACH ROW EXECUTE FUNCTION "
            "suppress_redundant_updates_trigger()",
            "trigger calm",
        ),
        ("ALTER TABLE found ADD depth int; CREATE INDEX ON found (depth)", "depth"),
        ("ALTER TABLE found RENAME TO kept; CREATE VIEW found AS SELECT * FROM kept", "a view"),
    ],
)
@pytest.mark.parametrize("during_the_run", [False, True])
def test_a_table_is_not_replaced_if_something_of_it_would_be_lost(sql, named, during_the_run, database):
    output = f"postgres://{database.table('found')}"
    Run("global", layer(in_utm(B)), OUTPUT=output)
    feedback = At(1, lambda: database.sql(sql))
    if not during_the_run:
        feedback.check(1)
    with pytest.raises(QgsProcessingException, match=named):
        Run("global", layer(cloud()), feedback, OUTPUT=output)
    assert database.sql("SELECT count(*) FROM found") == ["5"]
    assert not [table for table in database.sql(TABLES) if "_tmp_" in table]


def test_a_client_that_reads_the_table_holds_up_neither_the_dialog_nor_cancel(database):
    parameters = {"INPUT": layer(cloud()), "OUTPUT": f"postgres://{database.table('found')}"}
    Run("global", layer(in_utm(B)), OUTPUT=parameters["OUTPUT"])
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("spatialoutliers:globaloutliers")
    with ExitStack() as reading:
        reading.enter_context(database.open_transaction("SELECT count(*) FROM found"))
        # A check that waited for the reader would give up, and refuse.
        assert algorithm.checkParameterValues(parameters, QgsProcessingContext()) == (True, "")
        with pytest.raises(QgsProcessingException, match="Cancelled"):
            Run("global", None, AfterWaiting(), **parameters)
        assert database.sql("SELECT count(*) FROM found") == ["5"]
        Run("global", None, AfterWaiting(reading.close), **parameters)
    assert database.sql("SELECT count(*) FROM found") == ["200"]


class AfterWaiting(At):
    """Acts when the run first reports progress after a silence, which is its first wait for a lock."""

    def __init__(self, action=None):
        super().__init__(0, action)
        self.progressChanged.disconnect()
        self.heard = None

    def isCanceled(self):
        if self.heard and monotonic() - self.heard > 0.99 and self.progress() > 80:
            self.check(100)
        self.heard = monotonic()
        return super().isCanceled()


@pytest.mark.parametrize("moment", [None, 1, 99])
@pytest.mark.parametrize("change", ["\"DECISION\" = 'keep'", '"FIX_X" = 1.5'])
def test_a_review_in_a_table_is_not_replaced_whenever_it_was_saved(change, moment, database):
    source = layer(records()[0], "EPSG:4326")
    output = f"postgres://{database.table('found')}"
    for _ in range(2):
        Run("misplaced", source, OUTPUT=output)
    feedback = At(moment or 0, lambda: database.sql(f"UPDATE found SET {change} WHERE id = 1"))
    if moment is None:
        feedback.check(0)
    with pytest.raises(QgsProcessingException, match="holds a review"):
        Run("misplaced", source, feedback, OUTPUT=output)
    assert database.sql(f"SELECT count(*) FROM found WHERE {change}") == ["1"]


@pytest.mark.parametrize("change", EDITS.values(), ids=EDITS)
def test_a_review_is_replaced_until_it_is_edited(change, database):
    output = f"postgres://{database.table('found')}"
    Run("misplaced", as_layer(), OUTPUT=output)
    database.sql("CREATE INDEX by_site ON found (site); CLUSTER found USING by_site")
    Run("misplaced", as_layer(), OUTPUT=output)
    assert database.sql("SELECT count(*) FROM pg_indexes WHERE indexname ~ 'fingerprint'") == ["1"]
    review = opened(database, "found")
    with edit(review):
        assert change(review)
    with pytest.raises(QgsProcessingException, match="has been edited"):
        Run("misplaced", as_layer(), OUTPUT=output)


def test_a_decision_that_is_saved_after_the_last_look_stops_the_swap(database, tmp_path, monkeypatch):
    source = layer(records()[0], "EPSG:4326")
    outputs = {"OUTPUT": f"postgres://{database.table('found')}", "OUTPUT_SUMMARY": tmp_path / "sum.csv"}
    Run("misplaced", source, **outputs)

    def decide_as_the_files_go_in(*paths):
        if paths[0].parent.name == "new" and paths[-1] == outputs["OUTPUT_SUMMARY"]:
            database.sql("""UPDATE found SET "DECISION" = 'keep' WHERE id = 1""")

    before_each_move(monkeypatch, decide_as_the_files_go_in)
    with pytest.raises(QgsProcessingException, match="last moment"):
        Run("misplaced", source, **outputs)
    assert database.sql('SELECT count("DECISION") FROM found') == ["1"]


def test_a_review_in_postgis_is_applied_and_leaves_no_key_behind(database, tmp_path):
    address = f"postgres://{database.table('review')}"
    Run("misplaced", as_table(tmp_path / "in.csv"), OUTPUT=address)
    review = work_on(work_on(opened(database, "review"), "stray", DECISION="move"), "s1", BETTER)
    Run("apply", review, OUTPUT=tmp_path / "cleaned.csv")
    cleaned = rows_in(tmp_path / "cleaned.csv")
    assert list(cleaned["stray"].values()) == ["stray", "151.25", "-33.85", "151.25", "33.85"]
    assert in_cells(cleaned["s1"]) == BETTER
