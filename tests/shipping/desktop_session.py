"""Runs inside the QGIS desktop, and reports what a user would see."""

from pathlib import Path

import qgis.utils
from desktop import open_dialog, pause, press_run, wait_until
from processing.core.ProcessingResults import resultsList
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.tools.dataobjects import createContext
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt.QtWidgets import QCheckBox


def use_dialog(kind, source):
    project = QgsProject.instance()
    before, reports = set(project.mapLayers()), len(resultsList.getResults())
    dialog = open_dialog(kind, INPUT=source, OUTPUT_RASTER="TEMPORARY_OUTPUT", CELL_SIZE=50)
    for wrapper in dialog.mainWidget().wrappers.values():
        if wrapper.parameterDefinition().name() == "OUTPUT_RASTER":
            wrapper.wrappedWidget().findChild(QCheckBox).setChecked(True)
    succeeded = press_run(dialog)
    dialog.close()
    loaded = [layer for key, layer in project.mapLayers().items() if key not in before]
    return {
        "succeeded": succeeded,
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


def traces():
    from spatial_outliers.report import language

    registry = QgsApplication.processingRegistry()
    return [
        sum(algorithm.id().startswith("spatialoutliers:") for algorithm in registry.algorithms()),
        language.tr("Outlier"),
    ]


def disable_enable_reload():
    qgis.utils.unloadPlugin("spatial_outliers")
    disabled = traces()
    qgis.utils.loadPlugin("spatial_outliers")
    qgis.utils.startPlugin("spatial_outliers")
    qgis.utils.reloadPlugin("spatial_outliers")
    reloaded = traces()
    qgis.utils.unloadPlugin("spatial_outliers")
    return [disabled, reloaded, traces()]


def main(path, folder):
    source = QgsProject.instance().addMapLayer(QgsVectorLayer(path, "points"))
    return {
        "dialogs": {kind: use_dialog(kind, source) for kind in ("local", "global")},
        "batch": use_batch_dialog(source, folder),
        "lifecycle": disable_enable_reload(),
    }
