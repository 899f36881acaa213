"""Runs inside the QGIS desktop: one algorithm on a loaded layer, from the click on Run until its result is loaded."""

import time

import numpy as np
import processing
from desktop import end_worker_threads, pause, wait_until
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QTimer
from qgis.utils import iface


def main(algorithm, warm_up, source):
    """The seconds that it takes, and the longest for which QGIS does not answer."""
    iface.mapCanvas().setRenderFlag(False)  # drawing the input would take a core
    timed(algorithm, warm_up)
    return timed(algorithm, source)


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
    heartbeat.start()
    dialog.runButton().click()
    wait_until(lambda: outcomes, seconds=200)
    moments.append(time.perf_counter())
    heartbeat.stop()
    assert outcomes == [True]

    dialog.close()
    end_worker_threads()
    return moments[-1] - moments[0], np.diff(moments).max()
