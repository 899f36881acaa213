"""Every value lands in its place, and a layer keeps its order and its CRS."""

import csv
import json
import re
import zipfile
from dataclasses import replace

import pytest
from desktop import make_profile
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from support.definitions import B
from support.layers import Run, cloud, column, in_utm, layer, qgis_process, save, style_of, transformed
from support.outputs import from_dialog, open_files, query, refused_and_untouched, table_in

from spatial_outliers.algorithms import formats
from spatial_outliers.algorithms.write import layers

B_DISTANCES = [1, 1, 2, 4, 13]


@pytest.mark.parametrize("suffix", formats.for_layers())
def test_every_offered_format_keeps_the_order_the_text_and_the_nulls(suffix, tmp_path):
    points = in_utm([20, 0, 5, 7, 1.000001, 3])
    source = layer(points, label=list("ñbcdef"), shop=[1, 1, 2, 1, 1, 1])
    run = Run("global", source, GROUP_FIELD="shop", OUTPUT=from_dialog(tmp_path / f"my run{suffix}"))
    assert run["label"] == list("ñbcdef")
    assert [None if value in (None, "") else int(value) for value in run["OUTLIER"]] == [1, 0, None, 0, 0, 0]
    assert float(run["NTHDIST"][1]) == pytest.approx(1.000001, abs=1e-9)


def test_the_dialog_offers_only_those():
    algorithm = QgsApplication.processingRegistry().algorithmById("spatialoutliers:globaloutliers")
    offered = {
        "OUTPUT": formats.for_layers(),
        "OUTPUT_SUMMARY": formats.for_tables(),
        "OUTPUT_RASTER": formats.for_rasters(),
    }
    for name, suffixes in offered.items():
        file_filter = algorithm.parameterDefinition(name).createFileFilter()
        assert set(re.findall(r"\*(\.\w+)", file_filter)) == set(suffixes)
    assert ".tab" not in offered["OUTPUT"]


@pytest.mark.parametrize("form", ["file", "table", "second table"])
@pytest.mark.parametrize(
    ("suffix", "name"),
    [(".gpkg", "fid"), (".gpkg", "FID"), (".gpkg", "geom"), (".sqlite", "ogc_fid"), (".sqlite", "geometry")],
)
@pytest.mark.parametrize(
    "values", [[2, 4, 6, 8, 9], [1, 1, 2, 2, 3], [5, 4, 3, 2, 1], [1, None, 2, 3, 4], list("abcde")]
)
def test_names_that_a_database_reserves_keep_their_rows_and_values(form, suffix, name, values, tmp_path):
    path = tmp_path / f"out{suffix}"
    if form == "second table":
        save(layer(in_utm(B)), path, "wells")
    source = layer(in_utm(B), station=[5000 + x for x in B], **{name: values}, label=list("vwxyz"))
    run = Run("global", source, OUTPUT=from_dialog(path if form == "file" else table_in(path, "out")))
    if name == "ogc_fid" and values[0] != 2:
        name = "ogc_fid_2"
        assert "ogc_fid → ogc_fid_2" in run.log
    assert [run[field] for field in ("station", name, "label")] == [[5000 + x for x in B], values, list("vwxyz")]
    assert run["NTHDIST"] == B_DISTANCES
    if name == "fid":
        key = "fid" if values[0] == 2 else "fid_2"
        assert query(path, "SELECT name FROM pragma_table_info('out') WHERE pk") == [(key,)]


@pytest.mark.parametrize("suffix", [each for each in formats.for_layers() if formats.VECTORS[each].has_geometry])
def test_a_result_can_be_the_input_of_another_in_the_same_format(suffix, tmp_path):
    first = Run("global", layer(in_utm(B), x=B), OUTPUT=tmp_path / f"first{suffix}")
    second = Run("global", first["OUTPUT"], THRESHOLD=3, OUTPUT=from_dialog(tmp_path / f"second{suffix}"))
    assert (second["x"], second["OUTLIER"], second["OUTLIER_2"]) == (B, [0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    assert second.layer().renderer().classAttribute() == "OUTLIER_2"


def test_input_fields_that_differ_only_in_case_both_survive(tmp_path):
    run = Run("global", layer(in_utm(B), outlier=["a"] * 5, Outlier=["b"] * 5), OUTPUT=tmp_path / "out.gpkg")
    assert [run[name][4] for name in ("outlier", "Outlier_2", "OUTLIER_3")] == ["a", "b", 1]


@pytest.mark.parametrize("suffix", [".geojson", ".gpkg", None])
def test_objects_and_mixed_values_arrive(suffix, tmp_path):
    properties = {
        "object": [{"a": 1, "b": ["ñ", None]}, None, {}, {"c": {"d": 2.5}}, {"e": True}],
        "mixed": [1, "x", [1, "a"], {"k": 2}, 2.5],
        "simple": [1, "x", 2, "y", 3],
    }
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [x / 1000, 0]},
            "properties": {name: values[row] for name, values in properties.items()},
        }
        for row, x in enumerate(B)
    ]
    (tmp_path / "in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    path = tmp_path / f"out{suffix}"
    run = Run("global", tmp_path / "in.geojson", OUTPUT=path if suffix else "TEMPORARY_OUTPUT")
    for name, values in properties.items():
        if suffix is None:
            stored = run[name]
        elif suffix == ".gpkg":
            stored = [value for (value,) in query(path, f"SELECT {name} FROM out")]
        else:
            stored = [feature["properties"][name] for feature in json.loads(path.read_text())["features"]]
        assert [
            json.loads(value) if isinstance(value, str) and value not in "xy" else value for value in stored
        ] == values


FORMULAS = ["=A1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "-", "-A1"]
PLAIN = ["-10,5", "+3", "-1.5e-3", "-10°30'15\" S", "a=b", "007"]


def test_in_a_csv_alone_text_that_a_spreadsheet_would_compute_gets_an_apostrophe(tmp_path):
    texts = FORMULAS + PLAIN
    source = layer(in_utm(range(12)), **{"=name": texts, "depth": [-1.5] * 12})
    run = Run("global", source, GROUP_FIELD="=name", OUTPUT=tmp_path / "out.csv", OUTPUT_SUMMARY=tmp_path / "sum.csv")
    expected = [f"'{text}" for text in FORMULAS] + PLAIN
    for name, order in (("out.csv", list), ("sum.csv", sorted)):
        with (tmp_path / name).open(encoding="utf-8") as file:
            assert order(row["'=name"] for row in csv.DictReader(file)) == order(expected)
    assert "does not compute them: 7" in run.log
    assert run["depth"] == ["-1.5"] * 12
    assert Run("global", source, OUTPUT=tmp_path / "out.gpkg")["=name"] == texts


def test_text_that_looks_like_a_formula_stays_text_in_a_workbook(tmp_path):
    Run("global", layer(in_utm(B), shop=["=1+1"] * 5), GROUP_FIELD="shop", OUTPUT_SUMMARY=tmp_path / "shops.xlsx")
    with zipfile.ZipFile(tmp_path / "shops.xlsx") as workbook:
        assert b">=1+1" in workbook.read("xl/sharedStrings.xml")
        assert b"<f>" not in workbook.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_workbook_gets_no_more_rows_than_a_sheet_holds(suffix, tmp_path, monkeypatch):
    assert formats.ALL[suffix].most_rows == 1_048_575
    monkeypatch.setitem(formats.ALL, suffix, replace(formats.ALL[suffix], most_rows=5))
    output = tmp_path / f"out{suffix}"
    assert Run("global", layer(in_utm(B)), OUTPUT=output)["NTHDIST"] == pytest.approx(B_DISTANCES)
    with refused_and_untouched(tmp_path, "at most 5 rows. Save as a GeoPackage"):
        Run("global", layer(in_utm([*B, 50])), OUTPUT=output)


def test_a_file_that_gdal_cannot_read_back_is_refused_with_its_reason(tmp_path, monkeypatch):
    """As happens to a large .ods file with many empty cells."""
    read_back = layers.read_back

    def spoil_and_read_back(path, *others):
        path.write_bytes(b"nonsense")
        read_back(path, *others)

    monkeypatch.setattr(layers, "read_back", spoil_and_read_back)
    with refused_and_untouched(tmp_path, "0 of 5 features.*not recognized.*save as a GeoPackage"):
        Run("global", layer(in_utm(B)), OUTPUT=tmp_path / "out.ods")


def test_gdal_s_false_warning_about_z_is_not_passed_on(tmp_path, monkeypatch):
    """Older versions are made to say what GDAL 3.13 says."""
    translate = gdal.VectorTranslate

    def warn_and_translate(*arguments, **options):
        false = "Attempt to write Z geometries to layer out that does not support them. Z component will be discarded"
        for warning in (false, "Something else"):
            gdal.Error(gdal.CE_Warning, gdal.CPLE_AppDefined, warning)
        return translate(*arguments, **options)

    monkeypatch.setattr(gdal, "VectorTranslate", warn_and_translate)
    log = Run("global", layer(in_utm(B)), OUTPUT=tmp_path / "out.geojson").log
    assert "Something else" in log
    assert "discarded" not in log


def test_kml_is_offered_only_where_gdal_can_read_its_fields_back(tmp_path):
    source = save(layer(in_utm(B)), tmp_path / "in.gpkg")
    arguments = ["run", "spatialoutliers:globaloutliers", "--", f"INPUT={source}", f"OUTPUT={tmp_path}/out.kml"]
    environment = make_profile(tmp_path)
    with (tmp_path / "profiles/default/QGIS/QGIS3.ini").open("a") as settings:
        settings.write("\n[gdal]\nskipDrivers=LIBKML\n")
    run = qgis_process(*arguments, env=environment)
    offered = re.search("End the file name with one of: (.*)", run.stdout + run.stderr)[1].split()
    assert ".gpkg" in offered
    assert ".kml" not in offered


@pytest.mark.parametrize("stem", ["sqlite_out", "layer_styles", "gpkg_contents"])
@pytest.mark.parametrize("suffix", [".gpkg", ".sqlite"])
def test_a_database_may_be_named_like_a_system_table(stem, suffix, tmp_path):
    for _ in ("a new file", "over an earlier result"):
        run = Run("global", layer(in_utm(B)), OUTPUT=tmp_path / f"{stem}{suffix}")
    assert column(run["OUTPUT"], "NTHDIST") == B_DISTANCES
    assert style_of(run["OUTPUT"]).classAttribute() == "OUTLIER"


def test_a_table_gets_the_geometry_as_text_unless_that_came_from_its_columns(tmp_path):
    source = layer([(0.1, 0.2, 5), (1, 2, 5), (3, 4, 5), (9, 9, 5), None], kind="PointZ")
    first, last = Run("global", source, OUTPUT=tmp_path / "a.csv")["GEOMETRY"][::4]
    assert (first.replace(" Z", "Z"), last) == ("PointZ (0.1 0.2 5)", "")
    (tmp_path / "in.csv").write_text("lon,lat\n1,2\n2,3\n4,4\n9,9\n")
    run = Run("global", tmp_path / "in.csv", OUTPUT=tmp_path / "b.csv")
    assert "GEOMETRY" not in run.layer().fields().names()
    assert "OUTPUT:" not in run.log


@pytest.mark.parametrize("suffix", [each for each in formats.for_layers() if formats.VECTORS[each].has_geometry])
@pytest.mark.parametrize("crs", ["EPSG:32633", "PROJ:+proj=laea +lat_0=40 +lon_0=11 +ellps=GRS80"])
def test_no_format_loses_the_crs(crs, suffix, tmp_path):
    source, path = layer(in_utm(B), crs), tmp_path / f"out{suffix}"
    if suffix in (".geojson", ".gml") and "laea" in crs:
        with pytest.raises(QgsProcessingException, match="no EPSG code"):
            Run("global", source, OUTPUT=path)
        return
    opened = QgsVectorLayer(Run("global", source, OUTPUT=path)["OUTPUT"])
    first = next(opened.getFeatures()).geometry().asPoint()
    assert transformed([first], opened.crs(), crs)[0] == pytest.approx(in_utm(B)[0], abs=0.1)


@pytest.mark.parametrize("datum", ["+ellps=bessel", "+ellps=WGS84 +pm=paris"])
def test_degrees_in_a_crs_without_a_code_do_not_become_those_of_wgs_84(datum, tmp_path):
    source = layer([(11 + x / 100, 47) for x in B], f"PROJ:+proj=longlat {datum}")
    with refused_and_untouched(tmp_path, "no EPSG code"):
        Run("global", source, OUTPUT=tmp_path / "out.geojson")
    saved = QgsVectorLayer(Run("global", source, OUTPUT=tmp_path / "out.shp")["OUTPUT"])
    assert datum in saved.crs().toProj()


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("key", [{}, {"ogc_fid": [3, 4, 8, 9, 20]}])
@pytest.mark.parametrize(
    "form", ["spatialite", *(each for each in formats.for_layers() if formats.VECTORS[each].has_geometry)]
)
def test_no_format_gives_a_place_to_a_feature_that_had_none(form, key, again, tmp_path):
    source = layer([*in_utm([0, None, 1, 3]), "POINT EMPTY"], **key)
    output = (
        f"spatialite://dbname='{tmp_path}/out.sqlite' table=Out (geom)"
        if form == "spatialite"
        else tmp_path / f"out{form}"
    )
    if form == ".fgb" and int(gdal.VersionInfo()) < 3_090_000:
        with refused_and_untouched(tmp_path, "without geometry, save as a GeoPackage"):
            Run("global", source, OUTPUT=output)
        return
    for _ in range(1 + again):
        run = Run("global", source, OUTPUT=from_dialog(output))
        result = run.layer()
    assert [feature.geometry().isEmpty() for feature in result.getFeatures()] == [False, True, False, False, True]
    assert result.extent().xMinimum() > 10


def wide_table(path, fields):
    rows = [["lon", "lat", *(f"c{index}" for index in range(fields - 2))]]
    rows += [[x / 1000, 0, *["a"] * (fields - 2)] for x in B]
    path.write_text("\n".join(",".join(map(str, row)) for row in rows))
    return path


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson"])
def test_too_many_fields_are_refused_before_a_row_is_read(suffix, tmp_path):
    source = wide_table(tmp_path / "in.csv", 2500)
    feedback = QgsProcessingFeedback()
    with refused_and_untouched(tmp_path, "at most 1,998 fields.* 2,500 or more. Save as a CSV file or a temporary"):
        Run("global", source, feedback, OUTPUT=tmp_path / f"out{suffix}")
    assert "Reading" not in feedback.textLog()
    assert Run("global", source)["c2497"] == ["a"] * 5
    Run("global", source, OUTPUT=tmp_path / "out.csv")
    assert [row["c2497"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())] == ["a"] * 5


def test_the_limit_on_fields_counts_the_added_ones(tmp_path):
    run = Run("global", wide_table(tmp_path / "in.csv", 1994), OUTPUT=tmp_path / "out.gpkg")
    assert query(run["OUTPUT"], "SELECT count(*) FROM pragma_table_info('out')") == [(2000,)]
    with pytest.raises(QgsProcessingException, match="at most 1,998 fields"):
        Run("global", wide_table(tmp_path / "in.csv", 1995), OUTPUT=tmp_path / "out.gpkg")


@pytest.mark.parametrize("suffix", [".geojson", ".shp", ".sqlite"])
def test_cancel_is_heard_while_gdal_copies_the_rows(suffix, tmp_path, monkeypatch):
    feedback = QgsProcessingFeedback()
    translate = gdal.VectorTranslate
    finished = []

    def cancel_and_translate(*arguments, **options):
        feedback.cancel()
        finished.append(translate(*arguments, **options))

    monkeypatch.setattr(gdal, "VectorTranslate", cancel_and_translate)
    with refused_and_untouched(tmp_path, "Cancelled"):
        Run("global", layer(cloud(3000)), feedback, OUTPUT=tmp_path / f"out{suffix}")
    assert not any(finished)
    assert not [file for file in open_files() if ".unfinished" in str(file)]
