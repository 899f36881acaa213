import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer
from support.definitions import B
from support.layers import Run, cloud, column, in_utm, layer
from support.outputs import At, contents, from_dialog
from support.postgis import PASSWORD, running_server

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'layer_styles' ORDER BY 1"


@pytest.fixture(scope="module")
def server():
    with running_server() as running:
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
    monkeypatch.setattr("spatial_outliers.algorithms.read.source.BATCH", 10)
    database.sql("UPDATE wells SET geom = NULL WHERE id % 7 = 3")
    run = Run("global", opened(database, "wells"), OUTPUT=from_dialog("postgres://" + database.table("found")))
    assert run["SKIPPED_COUNT"] == 129
    unplaced = 'geom IS NULL AND "NTHDIST" IS NULL AND id % 7 = 3'
    assert database.sql(f"SELECT count(*) FROM found WHERE {unplaced}") == ["129"]
    assert database.sql('SELECT count(*) FROM found WHERE "OUT_NOTE" IS NULL') == ["771"]
