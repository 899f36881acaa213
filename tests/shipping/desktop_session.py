"""Runs inside the QGIS desktop, and reports what a user would see."""

from pathlib import Path

import qgis.utils
from desktop import decide_in_form, open_dialog, pause, press_run, run_dialog, wait_until
from processing.core.ProcessingResults import resultsList
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.tools.dataobjects import createContext
from qgis.core import QgsApplication, QgsProcessingOutputLayerDefinition, QgsProject, QgsVectorLayer
from qgis.gui import QgsAttributeTableModel, QgsProcessingToolboxProxyModel
from qgis.PyQt.QtWidgets import QCheckBox, QTableView


def use_dialog(kind, source):
    project = QgsProject.instance()
    before = set(project.mapLayers())
    reports = len(resultsList.getResults())
    dialog = open_dialog(f"{kind}outliers", INPUT=source, OUTPUT_RASTER="TEMPORARY_OUTPUT", CELL_SIZE=50)
    for wrapper in dialog.mainWidget().wrappers.values():
        if wrapper.parameterDefinition().name() == "OUTPUT_RASTER":
            wrapper.wrappedWidget().findChild(QCheckBox).setChecked(True)
    press_run(dialog)
    dialog.close()
    loaded = [layer for key, layer in project.mapLayers().items() if key not in before]
    return {
        "renderers": sorted(layer.renderer().type() for layer in loaded),
        "outliers": [
            len(list(layer.getFeatures('"OUTLIER" = 1'))) for layer in loaded if isinstance(layer, QgsVectorLayer)
        ],
        "reports": [Path(result.filename).exists() for result in resultsList.getResults()[reports:]],
    }


def use_batch_dialog(source, folder):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("spatialoutliers:localoutliers")
    dialog = BatchAlgorithmDialog(algorithm, qgis.utils.iface.mainWindow())
    dialog.show()
    panel = dialog.mainWidget()
    panel.addRow()
    context = createContext()
    outputs = [Path(folder, f"batch{row}.gpkg") for row in range(2)]
    for row, output in enumerate(outputs):
        panel.wrappers[row][panel.parameter_to_column["INPUT"]].setParameterValue(source.id(), context)
        panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column["OUTPUT"]).setValue(str(output))
    dialog.runButton().click()
    wait_until(lambda: all(output.exists() for output in outputs) and dialog.runButton().isEnabled())
    pause(0.5)
    dialog.close()
    layers = [QgsVectorLayer(str(output)) for output in outputs]
    return [layer.renderer().type() for layer in layers]


def clean_a_table(table, folder):
    """From a CSV file, by way of the attribute table and the form, to the two final tables."""
    project = QgsProject.instance()
    source = project.addMapLayer(QgsVectorLayer(table, "records"))
    (found,) = run_dialog("misplacedrecords", INPUT=source).values()
    window = qgis.utils.iface.showAttributeTable(found)
    rows = window.findChild(QTableView, "mTableView").model()
    wait_until(lambda: rows.rowCount() == found.featureCount())
    first = [found.getFeature(rows.index(row, 0).data(QgsAttributeTableModel.FeatureIdRole)) for row in range(6)]
    window.close()
    found.startEditing()
    for feature in first[:5]:
        decide_in_form(found, feature, "move" if feature["FIX_X"] else "remove").accept()
    assert found.commitChanges()
    outputs = {"OUTPUT": Path(folder, "cleaned.csv"), "OUTPUT_REMOVED": Path(folder, "removed.csv")}
    loading = {name: QgsProcessingOutputLayerDefinition(str(path), project) for name, path in outputs.items()}
    loaded = run_dialog("applydecisions", INPUT=found, **loading)
    return {
        "first": [feature["OUT_CAUSE"] or None for feature in first],
        "names": [found.name(), *sorted(loaded)],
        "lines": [path.read_text(encoding="utf-8").splitlines() for path in outputs.values()],
    }


def search_the_toolbox(words):
    toolbox = QgsProcessingToolboxProxyModel()
    toolbox.setFilterString(words)
    providers = [toolbox.index(row, 0) for row in range(toolbox.rowCount())]
    return sorted(toolbox.index(row, 0, each).data() for each in providers for row in range(toolbox.rowCount(each)))


def traces():
    algorithm = QgsApplication.processingRegistry().algorithmById("spatialoutliers:localoutliers")
    return algorithm and algorithm.displayName()


def disable_enable_reload():
    qgis.utils.unloadPlugin("spatial_outliers")
    disabled = traces()
    qgis.utils.loadPlugin("spatial_outliers")
    qgis.utils.startPlugin("spatial_outliers")
    qgis.utils.reloadPlugin("spatial_outliers")
    reloaded = traces()
    qgis.utils.unloadPlugin("spatial_outliers")
    return [disabled, reloaded, traces()]


def main(path, table, folder):
    source = QgsProject.instance().addMapLayer(QgsVectorLayer(path, "points"))
    return {
        "search": search_the_toolbox("detección de valores atípicos espaciales"),
        "search in English": search_the_toolbox("spatial outlier detection"),
        "dialogs": {kind: use_dialog(kind, source) for kind in ("local", "global")},
        "batch": use_batch_dialog(source, folder),
        "review": clean_a_table(table, folder),
        "lifecycle": disable_enable_reload(),
    }
