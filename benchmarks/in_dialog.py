"""Runs inside the QGIS desktop: one algorithm on a loaded layer, from the click on Run until its result is shown."""

import time

import processing
from desktop import end_worker_threads, pause, wait_until
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import iface


def main(algorithm, *sources):
    """For each source in turn: the seconds, those of the processor, and the longest for which QGIS does not answer."""
    iface.mapCanvas().setRenderFlag(False)  # drawing the input would take a core
    return [timed(algorithm, source) for source in sources]


def timed(algorithm, source):
    QgsProject.instance().clear()
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(source, "input"))
    dialog = processing.createAlgorithmDialog(algorithm, {"INPUT": layer})
    dialog.show()
    pause(0.3)

    outcomes = []
    dialog.algorithmFinished.connect(lambda succeeded, _: outcomes.append(succeeded))
    moments = [time.perf_counter()]
    heartbeat = QTimer(interval=10, timeout=lambda: moments.append(time.perf_counter()))
    used_before = time.process_time()
    heartbeat.start()
    dialog.runButton().click()
    wait_until(lambda: outcomes, seconds=200)
    pause(0.02)  # in which the panel opens
    moments.append(time.perf_counter())
    used = time.process_time() - used_before
    heartbeat.stop()
    assert outcomes == [True]

    dialog.close()
    end_worker_threads()
    return {
        "seconds": moments[-1] - moments[0],
        "processor": used,
        "frozen": max(later - earlier for earlier, later in zip(moments, moments[1:])),
        "has_panel": any(
            dock.isVisible() and type(dock).__module__.startswith("spatial_outliers")
            for dock in iface.mainWindow().findChildren(QDockWidget)
        ),
    }
