"""Runs inside the QGIS desktop: each step of a monthly review, from the run on a table to that on the next delivery."""

import sys
import time
from pathlib import Path

from desktop import ROOT, end_worker_threads, open_dialog, wait_until
from qgis.core import QgsProcessingOutputLayerDefinition, QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import iface

sys.path.append(str(ROOT / "tests"))

from support.panel import User


def main(table, folder):
    """For each step: its name, its seconds, and the longest for which QGIS does not answer."""
    iface.mapCanvas().setRenderFlag(False)  # drawing would take a core
    steps = []

    def timed(name, action, *arguments):
        moments = [time.perf_counter()]
        heartbeat = QTimer(interval=10, timeout=lambda: moments.append(time.perf_counter()))
        heartbeat.start()
        action(*arguments)
        user = at_the_panel()
        moments.append(time.perf_counter())
        heartbeat.stop()
        steps.append((name, moments[-1] - moments[0], max(b - a for a, b in zip(moments, moments[1:]))))
        return user

    user = timed("The run, until the findings are listed", run, dialog_for(table, Path(folder, "june.gpkg")))
    review = iface.activeLayer()
    timed("Opening a finding", user.click_row, "findings", 1)
    timed("A decision", user.press, "1")
    timed("Show more", user.click, "showMore")
    user.type_into("comment", "Asked the shop")
    timed("A comment", user.press, Qt.Key.Key_Return)
    timed("Selecting a record", review.selectByIds, [review.featureCount() // 2])
    review.removeSelection()
    timed("Saving", user.click, "save")
    timed("Next month's run", run, dialog_for(table, Path(folder, "july.gpkg"), PREVIOUS=review))
    return steps


def dialog_for(table, output, **settings):
    loaded = QgsProcessingOutputLayerDefinition(str(output), QgsProject.instance())
    return open_dialog("misplacedrecords", INPUT=table, OUTPUT=loaded, **settings)


def run(dialog):
    outcomes = []
    dialog.algorithmFinished.connect(lambda succeeded, _: outcomes.append(succeeded))
    dialog.runButton().click()
    wait_until(lambda: outcomes, seconds=200)
    assert outcomes == [True]
    dialog.close()
    end_worker_threads()


def at_the_panel():
    window = iface.mainWindow()
    wait_until(lambda: window.findChild(QDockWidget, "SpatialOutliersPanel"))
    window.activateWindow()
    wait_until(window.isActiveWindow)
    return User(window.findChild(QDockWidget, "SpatialOutliersPanel"))
