"""A value arrives unchanged, or as lossless text, or the run stops and names the field."""

import csv
import datetime as dt
import json
import math
import random
import re
import sqlite3
from contextlib import closing

import pytest
from osgeo import gdal, ogr
from qgis.core import QgsField, QgsProcessingException, QgsVectorLayer
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime, QVariant
from support.definitions import B
from support.layers import Run, column, feature_of, in_utm, layer, save
from support.outputs import FORMS, output_in, query, refused_and_untouched, table_in
from support.postgis import running_server

from spatial_outliers.algorithms.compat import gdal_exceptions

ROWS = 6
INDIA = dt.timezone(dt.timedelta(hours=5, minutes=30))
ALASKA = dt.timezone(dt.timedelta(hours=-9))
NOON = dt.datetime(2024, 6, 1, 12)
# For each field, Qt's type for it and the values to draw from.
FIELDS = {
    "flag": (QVariant.Bool, [True, False]),
    "whole": (QVariant.Int, [0, -7, 2**31 - 1, -(2**31) + 1]),
    "long": (QVariant.LongLong, [3, 2**31, -(10**14)]),
    "huge": (QVariant.LongLong, [2**53 + 1, -(2**62) - 1]),
    "real": (QVariant.Double, [0.1, -7.0, 1 / 3, 123456789012.12345, 0.1 + 0.2]),
    "small": (QVariant.Double, [1e-5 / 3, 0.25]),
    "extreme": (QVariant.Double, [1e300, 1.2345678901234567e-30, 2.5]),
    "endless": (QVariant.Double, [math.inf, -math.inf, 1.5]),
    "text": (QVariant.String, ["ñ 東京 🙂", 'a "b", <c> & d', "one\ntwo", "007", "it's", "NULL", "x" * 254]),
    "day": (QVariant.Date, [dt.date(2024, 2, 29), dt.date(1999, 12, 31)]),
    "old_day": (QVariant.Date, [dt.date(1850, 1, 1), dt.date(1900, 2, 28)]),
    "hour": (QVariant.Time, [dt.time(0, 0), dt.time(23, 59, 59)]),
    "fine_hour": (QVariant.Time, [dt.time(1, 2, 3, 456_000)]),
    "moment": (QVariant.DateTime, [NOON, dt.datetime(2001, 1, 1)]),
    "fine": (QVariant.DateTime, [NOON.replace(second=59, microsecond=123_000), NOON.replace(microsecond=1000)]),
    "old": (QVariant.DateTime, [dt.datetime(1850, 6, 1), dt.datetime(1950, 6, 1, 1, 2, 3)]),
    "utc": (QVariant.DateTime, [NOON.replace(tzinfo=dt.timezone.utc)]),
    "zoned": (QVariant.DateTime, [NOON.replace(tzinfo=INDIA), NOON.replace(tzinfo=ALASKA), NOON]),
    "some_utc": (QVariant.DateTime, [NOON.replace(tzinfo=dt.timezone.utc), NOON]),
    "bytes": (QVariant.ByteArray, [b"\x00\xfe", b"abc"]),
    "words": (QVariant.StringList, [["a,b", "ñ"], ["c"]]),
}


def drawn(seed, with_lists=False):
    rng = random.Random(seed)
    columns = {name: [*values, None] for name, (_, values) in FIELDS.items() if with_lists or name != "words"}
    return {name: rng.sample((values * ROWS)[: max(ROWS, len(values))], ROWS) for name, values in columns.items()}


def for_qt(value):
    if isinstance(value, (dt.date, dt.time)):
        kind = {dt.date: QDate, dt.time: QTime, dt.datetime: QDateTime}[type(value)]
        return kind.fromString(value.isoformat(), Qt.ISODate)
    return QByteArray(value) if isinstance(value, bytes) else value


def in_memory(columns):
    source = QgsVectorLayer("Point?crs=EPSG:32633", "points", "memory")
    fields = [QgsField(name, FIELDS[name][0], subType=QVariant.String) for name in columns]
    source.dataProvider().addAttributes(fields)
    source.updateFields()
    rows = zip(in_utm([0, 1, 3, 7, 20, 21]), *columns.values())
    is_added, _ = source.dataProvider().addFeatures([feature_of(xy, map(for_qt, values)) for xy, *values in rows])
    assert is_added, source.dataProvider().lastError()
    return source


def in_geopackage(columns, path):
    """Written by SQL, so that neither QGIS nor GDAL has had a hand in the values."""
    types = {QVariant.Bool: "BOOLEAN", QVariant.Int: "MEDIUMINT", QVariant.LongLong: "INTEGER", QVariant.Double: "REAL"}
    types |= {QVariant.Date: "DATE", QVariant.DateTime: "DATETIME", QVariant.ByteArray: "BLOB"}

    def for_sql(value):
        if isinstance(value, (dt.date, dt.time)):
            return value.isoformat().replace("+00:00", "Z").replace("000", "", value.isoformat().count("."))
        return value

    save(layer(in_utm([0, 1, 3, 7, 20, 21])), path, "wells")
    with closing(connect(path)) as database, database:
        for name, values in columns.items():
            database.execute(f"ALTER TABLE wells ADD {name} {types.get(FIELDS[name][0], 'TEXT')}")
            database.executemany(f"UPDATE wells SET {name} = ? WHERE fid = ?", zip(map(for_sql, values), range(1, 99)))
    return str(path)


def connect(path):
    """Without the triggers of the index, which need GDAL's functions."""
    database = sqlite3.connect(path)
    for (name,) in database.execute("SELECT name FROM sqlite_master WHERE name LIKE 'rtree%update%'").fetchall():
        database.execute(f'DROP TRIGGER "{name}"')
    return database


@gdal_exceptions()
def stored(address):
    """The columns of a file, as GDAL reads them. QGIS would hide some losses, and add others."""
    path = address.partition("|")[0]
    if path.endswith(".csv"):
        with open(path, encoding="utf-8", newline="") as file:  # noqa: PTH123
            rows = [{name: text or None for name, text in row.items()} for row in csv.DictReader(file)]
    elif path.endswith(".geojson"):
        with open(path, encoding="utf-8") as file:  # noqa: PTH123
            rows = [feature["properties"] for feature in json.load(file)["features"]]
    else:
        dataset = gdal.OpenEx(path, gdal.OF_VECTOR)
        table = dataset.GetLayerByName("out") or dataset.GetLayer(0)
        rows = [{each.name: cell(row, each) for each in table.schema} for row in table]
    return {name: [row[name] for row in rows] for name in rows[0]}


def cell(row, field):
    if field.type == ogr.OFTBinary and row.IsFieldSetAndNotNull(field.name):
        return bytes(row.GetFieldAsBinary(field.name))
    return row[field.name]


def is_null_bytes(value):
    return isinstance(value, QByteArray) and value.isNull()


def read_as(kind, value):
    """The value that a cell stands for, if it is of this kind."""
    if value is None or kind is str or type(value) is kind:
        return value
    if isinstance(value, (QDate, QTime, QDateTime)):
        value = value.toString(Qt.ISODateWithMs)
    if kind is bytes:
        return value.data() if isinstance(value, QByteArray) else bytes.fromhex(value)
    if kind is list:
        return json.loads(value)
    if kind in (bool, int, float):
        return kind(json.loads(value) if kind is bool and isinstance(value, str) else value)
    text = re.sub(r"(:\d\d(?:\.\d+)?[+-]\d\d)(\d\d)?$", lambda zone: f"{zone[1]}:{zone[2] or '00'}", value)
    text = text.replace("/", "-").replace("Z", "+00:00")
    if kind is dt.date:  # a geodatabase holds it as midnight
        return dt.date.fromisoformat(re.sub(r" 00:00:00(\+00:00)?$", "", text))
    return kind.fromisoformat(text)


def differences(columns, found, form):
    """For each field whose values did not all arrive, one that did not and what came instead."""

    def is_same(wanted, value):
        if wanted is None or value is None:
            return wanted is value
        value = read_as(type(wanted), value)
        if isinstance(wanted, dt.datetime):
            # A geodatabase knows no zones, and GDAL reads its times as UTC.
            zone = dt.timedelta(0) if form == ".gdb" and value.tzinfo and not wanted.tzinfo else wanted.utcoffset()
            return (value.replace(tzinfo=None), value.utcoffset()) == (wanted.replace(tzinfo=None), zone)
        return value == wanted

    assert {len(found[name]) for name in columns} == {ROWS}
    return {name: pair for name in columns for pair in zip(columns[name], found[name]) if not is_same(*pair)}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("route", ["memory", "plain table", "filtered table"])
def test_every_type_of_field_arrives_in_every_format(route, form, tmp_path):
    columns = drawn(f"{route}{form}", with_lists=route == "memory")
    source = in_memory(columns) if route == "memory" else in_geopackage(columns, tmp_path / "in.gpkg")
    run = Run("global", f"{source}|subset=fid > 0" if "filtered" in route else source, OUTPUT=output_in(tmp_path, form))
    assert differences(columns, stored(run["OUTPUT"]), form) == {}
    assert "OUTPUT:" not in run.log  # as every warning starts


@pytest.mark.parametrize("route", ["memory", "plain table"])
def test_every_type_of_field_arrives_in_a_temporary_layer_and_in_postgis(route, tmp_path):
    columns = drawn(route, with_lists=route == "memory")
    source = in_memory(columns) if route == "memory" else in_geopackage(columns, tmp_path / "in.gpkg")
    with running_server() as server:
        for output in ("TEMPORARY_OUTPUT", f"postgres://{server.table('out')}"):
            run = Run("global", source, OUTPUT=output)
            found = {name: [None if is_null_bytes(each) else each for each in run[name]] for name in columns}
            if "postgres" in output:  # from which QGIS reads no infinity
                texts = server.sql("SELECT coalesce(endless::text, 'none') FROM out ORDER BY ST_X(geom)")
                found["endless"] = [None if text == "none" else float(text) for text in texts]
            assert differences(columns, found, "") == {}


@pytest.mark.parametrize("form", [*FORMS, "memory:"])
def test_a_text_file_arrives_in_every_format(form, tmp_path):
    """It is read by the column, and no row of it becomes a feature on the way to a file."""
    rng = random.Random(form)
    places = [(rng.randrange(640) / 64, rng.randrange(640) / 64) for _ in range(2050)]
    if form != ".fgb":  # which an old GDAL cannot write without
        places[2001] = (None, None)
    texts = [rng.choice(FIELDS["text"][1]) for _ in places]
    with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "lon", "lat"), *((text, *xy) for text, xy in zip(texts, places))])
    output = form if form == "memory:" else output_in(tmp_path, form)
    run = Run("global", tmp_path / "in.csv", PERCENT=10, OUTPUT=output)
    assert (run["text"] if form == "memory:" else stored(run["OUTPUT"])["text"]) == texts
    assert sum(int(flag or 0) for flag in run["OUTLIER"]) == run["OUTLIER_COUNT"] > 0
    if run.layer().isSpatial():
        points = (feature.geometry().vertexAt(0) for feature in run.layer().getFeatures())
        assert [(None, None) if point.isEmpty() else (point.x(), point.y()) for point in points] == places
    assert not list(tmp_path.rglob("*.rows"))


@pytest.mark.parametrize("form", [".geojson", ".geojsonl", ".gml", ".kml", ".shp"])
def test_a_number_keeps_every_digit_and_stays_a_number(form, tmp_path):
    rng = random.Random(form)
    columns = {
        "short": [round(rng.uniform(-50, 50), 4) for _ in range(300)],
        "long": [rng.uniform(-1, 1) * 10 ** rng.randint(-4, 9) for _ in range(300)],
        "untidy": [round(rng.uniform(1, 10), 3) * 3 for _ in range(300)],  # such as 3.3000000000000003
    }
    source = layer(in_utm(range(300)), **columns)
    found = stored(Run("global", source, OUTPUT=tmp_path / f"out{form}")["OUTPUT"])
    assert {name: found[name] for name in columns} == columns


def test_postgis_is_given_no_invented_heights(tmp_path):
    points = [[1, 2, 3], [4, 5], [9, 9, 1], [19, 9, 1]]
    features = [{"type": "Feature", "geometry": {"type": "Point", "coordinates": each}} for each in points]
    crs = {"type": "name", "properties": {"name": "EPSG:32633"}}
    source = tmp_path / "in.geojson"
    source.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    with running_server() as server:
        with pytest.raises(QgsProcessingException, match="only some has Z"):
            Run("global", source, OUTPUT=f"postgres://{server.table('out')}")
        assert server.sql("SELECT tablename FROM pg_tables WHERE tablename LIKE 'out%'") == []


@pytest.mark.parametrize("form", [".gpkg", ".shp", ".gdb", ".xlsx", ".parquet"])
def test_ordinary_values_keep_their_types(form, tmp_path):
    if form not in FORMS:
        pytest.skip("This GDAL does not write it.")
    columns = {name: drawn(0)[name] for name in ("long", "real", "small", "day", "moment")}
    columns["long"] = list(range(ROWS))
    if form == ".xlsx":  # to which GDAL writes 16 digits
        columns["real"] = columns["small"] = [0.1, -7.0, 1 / 3, 123456789012.125, 1e-5, None]
    run = Run("global", in_memory(columns), OUTPUT=output_in(tmp_path, form))
    fields = run.layer().fields().toList()
    texts = {each.name() for each in fields if each.type() == QVariant.String} - {"OUT_NOTE", "GEOMETRY"}
    assert texts == ({"moment"} if form == ".shp" else set())


@pytest.mark.parametrize("form", FORMS)
def test_a_value_far_down_the_table_widens_its_column(form, tmp_path):
    count = 2100
    speeds = [0.5] * (count - 1) + [math.inf]
    keys = [*range(1, count), 1]
    notes = [None if row % 3 else "a" for row in range(count)]
    source = layer(in_utm(range(count)), speed=speeds, fid=keys, note=notes)
    found = stored(Run("global", source, OUTPUT=output_in(tmp_path, form))["OUTPUT"])
    assert list(map(float, found["speed"])) == speeds
    assert list(map(int, found["fid"])) == keys
    assert found["note"] == notes


@pytest.mark.parametrize(
    ("suffix", "text"),
    [(".shp", "x" * 400), (".shp", "é" * 128), (".xlsx", "x" * 40_000)]
    + [(suffix, "bell\x07") for suffix in (".gml", ".kml", ".xlsx", ".ods")],
    ids=lambda value: value[:5],
)
def test_text_that_the_format_cannot_hold_stops_the_run(suffix, text, tmp_path):
    source = layer(in_utm(B), remark=["", "", "", "", text])
    with refused_and_untouched(tmp_path, "“remark”.* Save as a GeoPackage"):
        Run("global", source, OUTPUT=tmp_path / f"out{suffix}")
    assert Run("global", source, OUTPUT=tmp_path / "out.gpkg")["remark"][-1] == text


@pytest.mark.parametrize("text", ["[1, 2]", '{"a":1}', "[1] and [2]", "[sic]"])
@pytest.mark.parametrize("suffix", [".geojson", ".geojsonl"])
def test_text_in_brackets_is_not_taken_for_json(suffix, text, tmp_path):
    path = tmp_path / f"out{suffix}"
    source = layer(in_utm(B), remark=[text] * 5)
    if text != "[sic]" and (suffix == ".geojsonl" or int(gdal.VersionInfo()) < 3_080_000):
        with refused_and_untouched(tmp_path, "“remark” for JSON. Save as a GeoPackage"):
            Run("global", source, OUTPUT=path)
        return
    Run("global", source, OUTPUT=path)
    first = next(line for line in path.read_text().splitlines() if '"Feature"' in line)
    assert json.loads(first.rstrip(","))["properties"]["remark"] == text


def test_a_long_finding_does_not_stop_a_run_to_a_shapefile(tmp_path):
    source = layer(in_utm(B), OUTLIER=[1] * 5, DECISION=["keep"] * 4 + ["remove"], OUT_NOTE=["é" * 200] * 5)
    Run("apply", source, OUTPUT_REMOVED=tmp_path / "out.shp")
    (reason,) = column(tmp_path / "out.shp", "REASON")
    assert reason.endswith("éé…")


def test_a_shapefile_s_short_names_are_distinct_and_listed(tmp_path):
    columns = {"decimalLongitude": B, "decimalLon": B[::-1], "poblaciónñ": list("abcde")}
    run = Run("global", layer(in_utm(B), **columns), OUTPUT=tmp_path / "out.shp")
    assert [run[name] for name in ("decimalL_2", "decimalLon", "población")] == list(columns.values())
    assert "decimalLongitude → decimalL_2, poblaciónñ → población." in run.log


@pytest.mark.parametrize("form", FORMS)
def test_no_name_of_a_field_costs_its_values(form, tmp_path):
    names = ["Name", "description", "begin", "visibility", "icon", "gml_id", "fid", "id", "geometry", "geom", "SHAPE"]
    names += ["OBJECTID", "ogc_fid", "model", "near", "a b", "1st", "select", "año", 'it\'s "so"']
    columns = {name: [f"{index} {letter}" for letter in "abcd"] + [None] for index, name in enumerate(names)}
    run = Run("global", layer(in_utm(B), **columns), OUTPUT=output_in(tmp_path, form))
    found = stored(run["OUTPUT"])
    renamed = dict(re.findall(r"[:,] ([^:,]+) → ([^,.]+)", run.log))
    assert {name: found.get(renamed.get(name, name)) for name in names} == columns


@pytest.mark.parametrize("output", ["out.gpkg", "out.geojson", "out.shp", "beside", "memory:"])
@pytest.mark.parametrize("algorithm", ["global", "apply"])
def test_values_that_do_not_fit_their_column_s_type_arrive_as_text(algorithm, output, tmp_path):
    path = tmp_path / "in.gpkg"
    save(layer(in_utm(B), OUTLIER=[0] * 5, DECISION=["keep"] * 5), path, "wells")
    odd = {"count": ("INTEGER", "n/a"), "part": ("INTEGER", 1.5), "depth": ("REAL", "<5"), "day": ("DATE", "spring")}
    odd |= {"code": ("TEXT(3)", "longer")}
    with closing(connect(path)) as database, database:
        for name, (declared, value) in odd.items():
            database.execute(f"ALTER TABLE wells ADD {name} {declared}")
            database.execute(f"UPDATE wells SET {name} = ? WHERE fid = 2", [value])
        database.execute("UPDATE wells SET count = 7, depth = 0.25, day = '2024-02-29' WHERE fid = 3")
    outputs = {"beside": table_in(path, "out"), "memory:": "memory:"}
    run = Run(algorithm, path, OUTPUT=outputs.get(output, tmp_path / output))
    assert [run[name][:3] for name in odd] == [
        [None, "n/a", "7"],
        [None, "1.5", None],
        [None, "<5", "0.25"],
        [None, "spring", "2024-02-29"],
        [None, "longer", None],
    ]


def test_an_unsaved_correction_of_such_a_value_counts(project, tmp_path):
    path = tmp_path / "in.gpkg"
    save(layer(in_utm(B), count=B), path, "wells")
    with closing(connect(path)) as database, database:
        database.execute("UPDATE wells SET count = 'n/a' WHERE fid <= 2")
    source = project.addMapLayer(QgsVectorLayer(str(path)))
    source.startEditing()
    source.changeAttributeValue(2, 1, 99)
    run = Run("global", source, OUTPUT=tmp_path / "out.gpkg")
    source.rollBack()
    assert run["count"][:3] == ["n/a", "99", str(B[2])]


def geojson(path, ids, **columns):
    features = [
        {
            "type": "Feature",
            **({} if ids[row] is None else {"id": ids[row]}),
            "properties": {name: values[row] for name, values in columns.items()},
            "geometry": {"type": "Point", "coordinates": [x / 1000, 0]},
        }
        for row, x in enumerate(B)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.mark.parametrize("ids", [[70, 5, 2**40, 0, 9], [0, 1, 2, 3, 4], list("vwxyz"), [None] * 5])
@pytest.mark.parametrize("columns", [{}, {"id": [70, 5, 2**40, 0, 9]}, {"id": list("vwxyz")}])
def test_geojson_features_keep_their_ids(ids, columns, tmp_path):
    Run("global", geojson(tmp_path / "in.geojson", ids, x=B, **columns), OUTPUT=tmp_path / "out.geojson")
    features = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert [feature.get("id") for feature in features] == ids
    assert [feature["properties"].get("id") for feature in features] == columns.get("id", [None] * 5)


def test_ids_that_only_some_features_have_become_a_field(tmp_path):
    ids = [7, None, 9, 8, 6]
    run = Run("global", geojson(tmp_path / "in.geojson", ids, x=B), OUTPUT=tmp_path / "out.geojson")
    assert stored(run["OUTPUT"])["id"] == ids


def test_ids_that_begin_far_down_the_file_are_kept(tmp_path):
    ids = [None, 7, 9, 8, 6]
    source = geojson(tmp_path / "in.geojson", ids, note=["long " * 300_000, *"abcd"])
    Run("global", source, OUTPUT=tmp_path / "out.gpkg")
    assert query(tmp_path / "out.gpkg", "SELECT id FROM out") == [(each,) for each in ids]


def test_in_another_format_those_ids_are_a_field(tmp_path):
    Run("global", geojson(tmp_path / "in.geojson", [70, 5, 3, 0, 9], x=B), OUTPUT=tmp_path / "out.gpkg")
    assert query(tmp_path / "out.gpkg", "SELECT id FROM out") == [(70,), (5,), (3,), (0,), (9,)]


@pytest.mark.parametrize("suffix", [".xlsx", ".ods", ".shp"])
def test_a_time_zone_is_kept_as_text(suffix, tmp_path):
    source = geojson(tmp_path / "in.geojson", [None] * 5, seen=["2024-06-01T12:00:00+05:30"] * 5)
    result = Run("global", source, OUTPUT=tmp_path / f"out{suffix}")["OUTPUT"]
    assert column(result, "seen") == ["2024-06-01T12:00:00+05:30"] * 5


@pytest.mark.parametrize("form", FORMS)
def test_not_a_number_is_that_or_null(form, tmp_path):
    run = Run("global", layer(in_utm(B), depth=[1.5, math.nan, 2.0, 3.0, 4.0]), OUTPUT=output_in(tmp_path, form))
    first, second, *_ = stored(run["OUTPUT"])["depth"]
    assert float(first) == 1.5
    if form in (".shp", ".gdb", ".gml", ".kml", ".fgb", ".parquet", ".csv"):
        assert math.isnan(float(second))
    else:
        assert second is None


def test_the_least_integer_arrives_in_a_temporary_layer_and_in_postgis(tmp_path):
    depths = [1, 2, -(2**31), 4, 5]
    source = geojson(tmp_path / "in.geojson", [None] * 5, depth=depths)
    with running_server() as server:
        for output in ("TEMPORARY_OUTPUT", f"postgres://{server.table('out')}"):
            assert Run("global", source, OUTPUT=output)["depth"] == depths


def test_a_value_far_down_the_table_widens_a_temporary_layer_and_postgis(tmp_path):
    count = 2100
    source = QgsVectorLayer("Point?crs=EPSG:32633&field=seen:datetime&field=tags:stringlist", "points", "memory")
    moments = [NOON] * (count - 1) + [NOON.replace(tzinfo=INDIA)]
    tags = ['a,"b"', "c\\d", "NULL", "{}"]
    rows = zip(in_utm(range(count)), moments)
    assert source.dataProvider().addFeatures([feature_of(xy, [for_qt(moment), tags]) for xy, moment in rows])[0]
    depths = [1] * (count - 1) + [-(2**31)]
    path = save(layer(in_utm(range(count)), depth=[1] * count), tmp_path / "in.gpkg")
    with closing(connect(path)) as database, database:
        database.execute('UPDATE "in" SET depth = ? WHERE fid = ?', [depths[-1], count])
    with running_server() as server:
        for output in ("TEMPORARY_OUTPUT", f"postgres://{server.table('out')}"):
            assert Run("global", path, OUTPUT=output)["depth"] == depths
            assert [read_as(dt.datetime, each) for each in Run("global", source, OUTPUT=output)["seen"]] == moments
        assert server.sql("SELECT unnest(tags) FROM (SELECT tags FROM out LIMIT 1) AS first") == tags


def test_longitude_latitude_and_height_arrive_in_postgis(tmp_path):
    features = [{"type": "Feature", "geometry": {"type": "Point", "coordinates": [x, 47, 5]}} for x in (1, 2, 4, 9)]
    source = tmp_path / "in.geojson"
    source.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    with running_server() as server:
        run = Run("global", source, OUTPUT=f"postgres://{server.table('out')}")
        assert server.sql("SELECT DISTINCT ST_SRID(geom), ST_Z(geom) FROM out") == ["4979|5"]
        assert run.layer().crs().authid() == "EPSG:4979"


@pytest.mark.parametrize("output", ["out.gpkg", "memory:"])
def test_new_sites_keep_the_values_of_their_candidates(output, tmp_path):
    zoned = NOON.replace(tzinfo=INDIA)
    candidates = in_geopackage({"whole": ["n/a", 7] * 3, "zoned": [zoned] * ROWS}, tmp_path / "in.gpkg")
    output = output if output == "memory:" else tmp_path / output
    existing = layer(in_utm([-50, 100]))
    run = Run("suggestsites", existing, CANDIDATES=candidates, DEMAND=candidates, COUNT=ROWS, OUTPUT=output)
    assert sorted(run["whole"]) == ["7"] * 3 + ["n/a"] * 3
    moments = run["zoned"] if output == "memory:" else stored(str(output))["zoned"]
    assert {read_as(dt.datetime, each).isoformat() for each in moments} == {zoned.isoformat()}
