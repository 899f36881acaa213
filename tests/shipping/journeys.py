"""Runs inside the QGIS desktop: the stories of docs/walkthrough.md, step by step as a user takes them.

To add one, write a function whose name starts with `story_`. It gets an empty folder and a new desktop.
After each step the worker thread ends, as it does while a user looks at a result.
"""

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
from desktop import ROOT, decide_in_form, open_dialog, press_run, run_dialog, wait_until
from processing.core.ProcessingResults import resultsList
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPointXY,
    QgsProcessingModelAlgorithm,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
    edit,
)
from qgis.gui import QgsAttributeTableModel, QgsFieldComboBox
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QTableView
from qgis.utils import iface

TEMPORARY = "TEMPORARY_OUTPUT"
WEST, SOUTH, EAST, NORTH = 140, -36, 150, -26  # the land
REMOTE = {"name": "Remote", "lon": 141, "lat": -27}


def story_which_points_are_remote(folder):
    table = write_table(folder / "stations.csv", [*town("Station", 148, -34, 150), REMOTE])
    isolated, gaps = step(
        "globaloutliers",
        INPUT=table,
        MASK=land(folder),
        CELL_SIZE=0.1,
        OUTPUT=loaded(folder / "isolated.gpkg"),
        OUTPUT_RASTER=loaded(folder / "gaps.tif"),
        OUTPUT_REPORT=str(folder / "isolated.html"),
    )
    assert names(isolated, "OUT_RANK = 1 AND OUTLIER = 1") == ["Remote"]
    assert gaps.dataProvider().sample(QgsPointXY(149, -27), 1)[0] > 500_000
    assert gaps.dataProvider().sample(QgsPointXY(148, -34), 1)[0] < 30_000
    assert "Remote" in last_report()
    assert resultsList.getResults()[-1].name == "stations: global outliers"
    assert is_drawn_over(isolated, gaps)

    # QGIS adds the outputs in the order of their names, which is now the other way round.
    points, surface = step(
        "localoutliers",
        INPUT=table,
        CELL_SIZE=0.1,
        OUTPUT=loaded(folder / "a.gpkg"),
        OUTPUT_RASTER=loaded(folder / "b.tif"),
    )
    assert is_drawn_over(points, surface)

    (remotest,) = step("globaloutliers", INPUT=isolated, NEIGHBORS=3, PERCENT=10, OUTLIERS_ONLY=True)
    assert remotest.featureCount() in (15, 16)
    assert "Remote" in names(remotest)


def story_which_buildings_are_far_from_roads(folder):
    roads = [({}, "LineString", [[148, y], [148.1, y]]) for y in (-34, -34.01, -34.02)]
    corners = np.random.default_rng(0).uniform((148, -34.02), (148.1, -34), (100, 2)).tolist()
    houses = [({"name": f"House {row}"}, "Polygon", square(*corner)) for row, corner in enumerate(corners)]
    buildings = write_layer(folder / "buildings.geojson", [*houses, ({"name": "Hut"}, "Polygon", square(148, -33.97))])
    (far,) = step(
        "globaloutliers",
        INPUT=buildings,
        REFERENCE=write_layer(folder / "roads.geojson", roads),
        OUTPUT=loaded(folder / "far.gpkg"),
        OUTPUT_REPORT=str(folder / "far.html"),
    )
    (hut,) = far.getFeatures("OUTLIER = 1")
    assert (hut["name"], round(hut["NTHDIST"], -1)) == ("Hut", 3330)
    assert far.geometryType() == buildings.geometryType()
    assert "Hut" in last_report()

    for algorithm in ("localoutliers", "suggestsites"):
        assert "“buildings” holds lines or polygons, and this algorithm takes only points" in refused(
            algorithm, INPUT=buildings
        )


def story_the_field_pickers_list_the_columns_of_a_txt_file_and_of_a_zip(folder):
    path = folder / "occurrence.txt"
    rows = (f"{row['name']}\t{row['lon']}\t{row['lat']}\n" for row in [*town("Jaguar", 148, -34, 30), REMOTE])
    path.write_text("name\tdecimalLongitude\tdecimalLatitude\n" + "".join(rows))
    with zipfile.ZipFile(folder / "download.zip", "w") as archive:
        archive.writestr("citations.txt", "Please cite this download.")
        archive.write(path, path.name)
    for chosen in (path, folder / "download.zip"):
        dialog = open_dialog("globaloutliers", INPUT=str(chosen), LABEL_FIELD="name", OUTPUT=loaded(TEMPORARY))
        picker = sip.cast(dialog.mainWidget().wrappers["LABEL_FIELD"].wrappedWidget(), QgsFieldComboBox)
        assert picker.fields().names() == ["name", "decimalLongitude", "decimalLatitude"]
        assert picker.currentField() == "name"
        press_run(dialog)
        result = QgsProject.instance().mapLayer(dialog.results()["OUTPUT"])
        assert (result.name(), names(result, "OUT_RANK = 1")) == ("occurrence: global outliers", ["Remote"])
        dialog.close()
        QgsProject.instance().removeAllMapLayers()


def story_which_points_do_not_fit(folder):
    oaks = [{**row, "species": "oak"} for row in town("Oak", 142, -34, 150)]
    pines = [{**row, "species": "pine"} for row in town("Pine", 148, -28, 150)]
    stray = {"name": "Oak among pines", "lon": 148, "lat": -28, "species": "oak"}
    checked, summary = step(
        "localoutliers",
        INPUT=write_table(folder / "species.csv", [*oaks, *pines, stray]),
        GROUP_FIELD=["species"],
        OUTPUT=loaded(folder / "checked.gpkg"),
        OUTPUT_SUMMARY=loaded(folder / "per_species.csv"),
    )
    assert "Oak among pines" in names(checked, "OUTLIER = 1")
    assert {row["species"]: int(row["FEATURES"]) for row in summary.getFeatures()} == {"oak": 151, "pine": 150}

    new_records = [
        {"name": "At home", "lon": 142, "lat": -34, "species": "oak"},
        {"name": "Astray", "lon": 142, "lat": -34, "species": "pine"},
    ]
    (judged,) = step(
        "localoutliers",
        INPUT=write_table(folder / "new.csv", new_records),
        REFERENCE=checked,
        GROUP_FIELD=["species"],
        THRESHOLD=3,
        OUTPUT=loaded(folder / "judged.gpkg"),
    )
    assert names(judged, "OUTLIER = 1") == ["Astray"]


def story_which_points_are_wrong(folder):
    table = write_table(folder / "records.csv", records_with_errors())
    (review,) = step("misplacedrecords", INPUT=table, OUTPUT=loaded(folder / "review.gpkg"))
    assert names(review, "OUTLIER = 1") == ["No minus", "Zero"]
    assert "No minus" in last_report()

    decide(review, {"No minus": "move", "Zero": "remove"})
    refusal = refused("misplacedrecords", INPUT=table, OUTPUT=loaded(folder / "review.gpkg"))
    assert "holds a review" in refusal

    step(
        "applydecisions",
        INPUT=review,
        OUTPUT=loaded(folder / "cleaned.csv"),
        OUTPUT_REMOVED=loaded(folder / "removed.csv"),
    )
    cleaned = read_table(folder / "cleaned.csv")
    assert len(cleaned) == 61
    assert (float(cleaned["No minus"]["lon"]), float(cleaned["No minus"]["lat"])) == (148.1, -34.1)
    assert list(read_table(folder / "removed.csv")) == ["Zero"]


def story_the_monthly_round(folder):
    island = {"name": "Island", "lon": 159.08, "lat": -31.55}
    perth = {"name": "Perth", "lon": 115.86, "lat": -31.95}
    june = [*records_with_errors(), island, perth]
    (review,) = step("misplacedrecords", INPUT=write_table(folder / "june.csv", june), OUTPUT=loaded(folder / "6.gpkg"))
    decide(review, {"No minus": "move", "Zero": "blank", "Island": "keep"})
    drag(review, "Perth", 148.5, -34.5)
    step("applydecisions", INPUT=review, OUTPUT=loaded(folder / "6.csv"), OUTPUT_CHANGES=loaded(folder / "changes.csv"))
    changes = read_table(folder / "changes.csv")
    assert {name: (row["ACTION"], row["NEW_Y"]) for name, row in changes.items()} == {
        "No minus": ("move", "-34.1"),
        "Zero": ("blank", ""),
        "Perth": ("move", "-34.5"),
    }

    # The owner has corrected one record, and added a wrong one.
    july = [row | {"lat": -34.1} if row["name"] == "No minus" else row for row in june]
    july.append({"name": "Swapped", "lon": -34.2, "lat": 148.2})
    (review,) = step(
        "misplacedrecords",
        INPUT=write_table(folder / "july.csv", july),
        PREVIOUS=review,
        OUTPUT=loaded(folder / "7.gpkg"),
    )
    assert names(review, "OUTLIER = 1 AND DECISION IS NULL") == ["Swapped"]
    assert names_in_table(review)[0] == "Swapped"
    assert review.extent().yMaximum() < 90
    decide(review, {"Swapped": "move"})
    step("applydecisions", INPUT=review, OUTPUT=loaded(folder / "7.csv"))
    cleaned = read_table(folder / "7.csv")
    assert list(cleaned["Zero"].items()) == [("name", "Zero"), ("lon", ""), ("lat", ""), ("OLD_X", "0"), ("OLD_Y", "0")]
    latitudes = {name: cleaned[name]["lat"] for name in ("No minus", "Island", "Perth", "Swapped")}
    assert latitudes == {"No minus": "-34.1", "Island": "-31.55", "Perth": "-34.5", "Swapped": "-34.2"}


def story_which_points_are_wrong_by_the_model(folder):
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(ROOT / "resources" / "remove_stray_records.model3"))
    model.setProvider(QgsApplication.processingRegistry().providerById("model"))
    points = [({"name": row["name"]}, "Point", [row["lon"], row["lat"]]) for row in records_with_errors()]
    outputs = {
        "find:scored": loaded(folder / "scored.gpkg"),
        "keep:cleaned": loaded(folder / "cleaned.gpkg"),
        "keep:removed": loaded(TEMPORARY),
    }
    results = step(model, records=write_layer(folder / "records.geojson", points), **outputs)
    removed, cleaned, scored = sorted(results, key=lambda layer: layer.featureCount())
    assert names(removed) == ["Zero"]
    assert names(scored, "OUTLIER = 1") == ["No minus", "Zero"]

    (checked_again,) = step("misplacedrecords", INPUT=cleaned, OUTLIERS_ONLY=True)
    assert names(checked_again) == []


def story_where_should_the_next_one_go(folder):
    table = write_table(folder / "stations.csv", town("Station", 148, -34, 30))
    (sites,) = step("suggestsites", INPUT=table, AREA=land(folder), COUNT=5, OUTPUT=loaded(folder / "sites.gpkg"))
    means = [site["MEAN_AFTER"] for site in sites.getFeatures()]
    assert len(means) == 5
    assert means == sorted(means, reverse=True)
    for site in sites.getFeatures():
        x, y = site.geometry().asPoint()
        assert WEST <= x <= EAST
        assert SOUTH <= y <= NORTH
    assert "<img" in last_report() or "<svg" in last_report()

    people = write_table(folder / "people.csv", [REMOTE])
    (further,) = step("suggestsites", INPUT=sites, AREA=land(folder), DEMAND=people, COUNT=1)
    (site,) = further.getFeatures()
    assert site.geometry().asPoint().distance(REMOTE["lon"], REMOTE["lat"]) < 0.2


def main(story, folder):
    warnings = []

    def note_warning(message, _, level):
        if level in (Qgis.MessageLevel.Warning, Qgis.MessageLevel.Critical):
            warnings.append(message)

    QgsApplication.messageLog().messageReceived.connect(note_warning)
    globals()[story](Path(folder))
    assert not warnings, warnings
    return "finished"


def step(algorithm, **parameters):
    """Run a dialog. Returns the layers that it loads: those with geometry first, then tables, then rasters."""
    layers = run_dialog(algorithm, **parameters).values()
    for layer in QgsProject.instance().mapLayers().values():
        if layer.isSpatial():
            check_crs(layer)
    return sorted(layers, key=lambda layer: (isinstance(layer, QgsRasterLayer), not layer.isSpatial()))


def refused(algorithm, **parameters):
    """The message with which the dialog refuses to run."""
    try:
        run_dialog(algorithm, **parameters)
    except AssertionError as refusal:
        return str(refusal)
    return ""


def is_drawn_over(upper, lower):
    order = QgsProject.instance().layerTreeRoot().layerOrder()
    return order.index(upper) < order.index(lower)


def check_crs(layer):
    """The layer can still be drawn on a web map."""
    assert layer.crs().toWkt(), f"The CRS of {layer.name()} is blank"
    to_web = QgsCoordinateTransform(layer.crs(), QgsCoordinateReferenceSystem("EPSG:3857"), QgsProject.instance())
    assert round(to_web.transform(QgsPointXY(1, 0)).x()) == 111_319


def loaded(path):
    """An output with “Open output file after running algorithm” ticked."""
    return QgsProcessingOutputLayerDefinition(str(path), QgsProject.instance())


def decide(review, decisions):
    """Choose each decision in the record's form, and save."""
    review.startEditing()
    for feature in list(review.getFeatures()):
        if feature["name"] in decisions:
            decide_in_form(review, feature, decisions[feature["name"]]).accept()
    assert review.commitChanges()


def drag(review, name, x, y):
    (feature,) = review.getFeatures(f"name = '{name}'")
    with edit(review):
        review.moveVertex(x, y, feature.id(), 0)


def names_in_table(layer):
    """In the order in which the attribute table opens."""
    window = iface.showAttributeTable(layer)
    rows = window.findChild(QTableView, "mTableView").model()
    wait_until(lambda: rows.rowCount() == layer.featureCount())
    ids = [rows.index(row, 0).data(QgsAttributeTableModel.FeatureIdRole) for row in range(rows.rowCount())]
    window.close()
    return [layer.getFeature(each)["name"] for each in ids]


def names(layer, condition="true"):
    return [feature["name"] for feature in layer.getFeatures(condition)]


def last_report():
    """The newest page in the Results Viewer."""
    return Path(resultsList.getResults()[-1].filename).read_text(encoding="utf-8")


def town(name, lon, lat, count):
    places = np.random.default_rng(0).uniform(-1, 1, (count, 2)) + (lon, lat)
    return [{"name": f"{name} {row}", "lon": x, "lat": y} for row, (x, y) in enumerate(places.round(5).tolist())]


def records_with_errors():
    errors = [{"name": "No minus", "lon": 148.1, "lat": 34.1}, {"name": "Zero", "lon": 0, "lat": 0}]
    return town("Record", 148, -34, 60) + errors


def square(x, y, side=0.0002):
    return [[[x, y], [x + side, y], [x + side, y + side], [x, y + side], [x, y]]]


def land(folder):
    ring = [[WEST, SOUTH], [EAST, SOUTH], [EAST, NORTH], [WEST, NORTH], [WEST, SOUTH]]
    return write_layer(folder / "land.geojson", [({}, "Polygon", [ring])])


def write_table(path, rows):
    """Write a CSV file, and add it to the project."""
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return QgsProject.instance().addMapLayer(QgsVectorLayer(str(path), path.stem))


def write_layer(path, features):
    """Write a GeoJSON file from attributes, kinds of geometry and coordinates, and add it to the project."""
    features = [
        {"type": "Feature", "properties": attributes, "geometry": {"type": kind, "coordinates": coordinates}}
        for attributes, kind, coordinates in features
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return QgsProject.instance().addMapLayer(QgsVectorLayer(str(path), path.stem))


def read_table(path):
    """The rows of a CSV file, by name."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}
