"""Runs inside the QGIS desktop: when the panel opens by itself, and when it stays shut. See journeys.py."""

import sys
from pathlib import Path

from desktop import ROOT, open_dialog, pause, press_run, wait_until
from qgis import processing
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingModelAlgorithm,
    QgsProcessingParameterFeatureSink,
    QgsProject,
)
from qgis.PyQt.QtWidgets import QCheckBox
from qgis.utils import iface

sys.path.append(str(Path(__file__).parent))

from journeys import REMOTE, TEMPORARY, loaded, records_with_errors, step, town, write_layer, write_table
from panel_journeys import dock, run_as_batch

GLOBAL = "spatialoutliers:globaloutliers"
PROJECT = QgsProject.instance()


def story_the_panel_opens_on_the_result_of_a_dialog(folder):
    table = stations(folder)
    others = {"OUTPUT_RASTER": loaded(folder / "b.tif"), "OUTPUT_SUMMARY": loaded(folder / "c.csv"), "CELL_SIZE": 0.1}
    result, _, _ = step("globaloutliers", INPUT=table, OUTPUT=loaded(folder / "a.gpkg"), **others)
    assert is_open_on(result)

    dock().close()
    iface.setActiveLayer(table)
    step("globaloutliers", INPUT=table, OUTPUT=loaded(folder / "a.gpkg"))
    assert is_open_on(result)

    for algorithm in ("localoutliers", "misplacedrecords"):
        dock().close()
        (result,) = step(algorithm, INPUT=table, OUTPUT=loaded(TEMPORARY))
        assert is_open_on(result)

    dock().close()
    assert step("applydecisions", INPUT=result, OUTPUT=loaded(TEMPORARY))
    assert step("suggestsites", INPUT=table, COUNT=1, OUTPUT=loaded(TEMPORARY))
    assert dock().isHidden()

    dialog = open_dialog("globaloutliers", INPUT=table, OUTPUT_SUMMARY=loaded(TEMPORARY))
    dialog.mainWidget().wrappers["OUTPUT"].wrappedWidget().findChild(QCheckBox).setChecked(False)
    press_run(dialog)
    assert dock().isHidden()


def story_the_panel_stays_shut_for_scripts_batches_and_models(folder):
    table = stations(folder)
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(ROOT / "resources" / "remove_stray_records.model3"))
    model.setProvider(QgsApplication.processingRegistry().providerById("model"))
    points = [({"name": row["name"]}, "Point", [row["lon"], row["lat"]]) for row in records_with_errors()]
    records = write_layer(folder / "records.geojson", points)
    script = Script(table).create()
    script.setProvider(QgsApplication.processingRegistry().providerById("script"))

    ways = {
        "run": lambda: PROJECT.addMapLayer(processing.run(GLOBAL, {"INPUT": table, "OUTPUT": TEMPORARY})["OUTPUT"]),
        "runAndLoadResults": lambda: processing.runAndLoadResults(GLOBAL, {"INPUT": table, "OUTPUT": TEMPORARY}),
        "batch": lambda: run_as_batch(table, folder / "batch.gpkg"),
        "model": lambda: step(model, records=records, **{"find:scored": loaded(folder / "scored.gpkg")}),
        "script in the Toolbox": lambda: step(script, OUTPUT=loaded(folder / "script.gpkg")),
    }
    for name, run in ways.items():
        before = count_results()
        run()
        pause(0.2)
        assert count_results() > before, name
        assert dock() is None, name


class Script(QgsProcessingAlgorithm):
    """A user's own algorithm, which hands its output and its feedback on to ours."""

    def __init__(self, table):
        super().__init__()
        self.table = table

    def name(self):
        return "script"

    displayName = name  # noqa: N815

    def createInstance(self):
        return Script(self.table)

    def initAlgorithm(self, configuration=None):
        self.source = self.table.source()
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT"))

    def processAlgorithm(self, parameters, context, feedback):
        parameters = {"INPUT": self.source, "OUTPUT": parameters["OUTPUT"]}
        return processing.run(GLOBAL, parameters, context=context, feedback=feedback, is_child_algorithm=True)


def main(story, folder):
    globals()[story](Path(folder))
    return "finished"


def stations(folder):
    return write_table(folder / "stations.csv", [*town("Station", 148, -34, 99), REMOTE])


def count_results():
    return sum("OUTLIER" in layer.fields().names() for layer in PROJECT.mapLayers().values())


def is_open_on(layer):
    wait_until(lambda: dock() and dock().isVisible(), seconds=20)
    return iface.activeLayer() is layer and dock().page.layer is layer
