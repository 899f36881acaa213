"""Map pictures drawn by QGIS, and the airports that the demo and the manual use."""

import csv
import os
from contextlib import contextmanager
from pathlib import Path

import airportsdata
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFillSymbol,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor


@contextmanager
def running_qgis():
    QgsApplication.setPrefixPath(os.environ.get("QGIS_PREFIX_PATH", "/usr"), True)
    application = QgsApplication([], True)
    application.initQgis()
    yield
    application.exitQgis()


def write_table(path, rows):
    """Save dictionaries as a CSV file."""
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return path


def airports():
    """Every airport with an IATA code, from the airportsdata package (MIT licence)."""
    columns = ("name", "iata", "subd", "country", "lon", "lat")
    return [{column: airport[column] for column in columns} for airport in airportsdata.load("IATA").values()]


def countries():
    """The address of the world map that ships with QGIS (Natural Earth, public domain)."""
    return f"{Path(QgsApplication.pkgDataPath(), 'resources/data/world_map.gpkg')}|layername=countries"


def land():
    layer = QgsVectorLayer(countries())
    layer.renderer().setSymbol(QgsFillSymbol.createSimple({"color": "#ebe8df", "outline_color": "#ebe8df"}))
    return layer


def draw_map(path, layers, crs, extent, width=1400):
    """Draw the layers, the first on top, in the styles that they open with, over QGIS's world map."""
    backdrop = land()
    extent = QgsRectangle(*extent)
    settings = QgsMapSettings()
    settings.setLayers([*layers, backdrop])
    settings.setDestinationCrs(QgsCoordinateReferenceSystem(crs))
    settings.setBackgroundColor(QColor("white"))
    settings.setOutputSize(QSize(width, round(width * extent.height() / extent.width())))
    settings.setOutputDpi(72)
    settings.setExtent(extent)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(path))
