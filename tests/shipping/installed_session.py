"""Runs inside a QGIS desktop that lacks the plugin: installs the zip, and reports what a user would then see."""

import sys
from pathlib import Path

import processing
import pyplugin_installer
import qgis.utils
from desktop import open_dialog, pause
from qgis.PyQt.QtCore import QPoint, QUrl
from qgis.PyQt.QtGui import QTextDocument
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser

DETECTORS = {"globaloutliers": "stations.csv", "localoutliers": "donors.gpkg", "misplacedrecords": "records.csv"}


def count_outliers(algorithm, path):
    parameters = {"INPUT": str(path), "OUTPUT": "TEMPORARY_OUTPUT", "OUTPUT_REPORT": "TEMPORARY_OUTPUT"}
    if algorithm == "globaloutliers":
        parameters["THRESHOLD"] = 50_000
    return processing.run(f"spatialoutliers:{algorithm}", parameters)["OUTLIER_COUNT"]


def town_near_a_new_site(path):
    sites = processing.run("spatialoutliers:suggestsites", {"INPUT": str(path), "OUTPUT": "TEMPORARY_OUTPUT"})
    return next(sites["OUTPUT"].getFeatures())["NEAR_TOWN"]


def open_manuals():
    windows = qgis.utils.iface.mainWindow().findChildren(QDialog, "SpatialOutliersManual")
    return [window for window in windows if window.isVisible()]


def press_help(algorithm):
    """Returns the first line that the manual then shows."""
    dialog = open_dialog(algorithm)
    dialog.buttonBox().button(QDialogButtonBox.StandardButton.Help).click()
    dialog.close()
    pause(0.1)
    (window,) = open_manuals()
    browser = window.findChild(QTextBrowser)
    picture = browser.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("images/stations.png"))
    assert picture.width() > 0
    return browser.cursorForPosition(QPoint(50, 10)).block().text()


def main(archive, folder):
    assert "spatial_outliers" not in sys.modules
    pyplugin_installer.instance().installFromZipFile(archive)
    seen = {
        "outliers": {name: count_outliers(name, Path(folder, file)) for name, file in DETECTORS.items()},
        "town": town_near_a_new_site(Path(folder, "stations.csv")),
        "help": {name: press_help(name) for name in (*DETECTORS, "applydecisions", "suggestsites")},
    }
    assert not {"pandas", "geopandas"} & set(sys.modules)
    (package,) = (name for name in qgis.utils.active_plugins if name.startswith("spatial"))
    qgis.utils.unloadPlugin(package)
    assert not open_manuals()
    return seen
