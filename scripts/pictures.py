"""Regenerate the pictures of the README and the walk-through, and print the figures that they quote."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from demo import AUSTRALIA, EASTERN_WORLD, EQUAL_EARTH, australian_airports, run, with_planted_errors
from desktop import ROOT, open_dialog, pause, run_in_desktop, wait_until
from drawing import airports, draw_map, land, running_qgis, write_table
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsRasterLayer, QgsRectangle, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAction, QDockWidget, QToolBar, QWidget

IMAGES = ROOT / "docs" / "images"
IBERIA = "EPSG:3035", (2_500_000, 1_500_000, 4_000_000, 2_550_000)


def made_up_records():
    """Three species with a range each. Three records of each lie in the range of the next."""
    rng = np.random.default_rng(2)
    ranges = {"oak": (-7, 42), "pine": (-1.8, 41), "olive": (-5, 38.2)}
    centres = list(ranges.values())
    return [
        {"species": species, "lon": lon, "lat": lat}
        for own, species in enumerate(ranges)
        for centre, count in ((centres[own], 250), (centres[own - 1], 3))
        for lon, lat in centre + rng.uniform(-1, 1, (count, 2, 2)).mean(axis=2) * (1.6, 1.1)
    ]


def maps(folder):
    def picture(name, algorithm, rows, view, below=(), **parameters):
        table = write_table(folder / f"{name}.csv", rows)
        results = run(algorithm, INPUT=table, OUTPUT=folder / f"{name}.gpkg", **parameters)
        rasters = [QgsRasterLayer(results["OUTPUT_RASTER"])] if "OUTPUT_RASTER" in results else []
        draw_map(IMAGES / f"{name}.png", [QgsVectorLayer(results["OUTPUT"]), *below, *rasters], *view, width=900)
        print(name, {key: value for key, value in results.items() if not isinstance(value, str)})

    stations = australian_airports()
    run("globaloutliers", INPUT=write_table(folder / "world.csv", airports()), OUTPUT=folder / "world.gpkg")
    picture("stations", "globaloutliers", stations, AUSTRALIA, OUTPUT_RASTER=folder / "gaps.tif")
    picture("species", "localoutliers", made_up_records(), IBERIA, GROUP_FIELD="species")
    picture("misplaced", "misplacedrecords", with_planted_errors(stations), EASTERN_WORLD)
    existing = run("globaloutliers", INPUT=folder / "stations.csv", THRESHOLD=1e9, OUTPUT=folder / "grey.gpkg")
    picture("sites", "suggestsites", stations, AUSTRALIA, below=[QgsVectorLayer(existing["OUTPUT"])])


def save_window(name):
    from qgis.utils import iface

    iface.mapCanvas().refresh()
    pause(1)
    wait_until(lambda: not iface.mapCanvas().isDrawing())
    iface.mainWindow().grab().save(str(IMAGES / name))
    QgsProject.instance().clear()


def review(folder):
    """The airport that only its own row gives away, beside the panel. Runs inside the desktop."""
    from qgis.utils import iface

    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(f"{folder}/misplaced.gpkg"))
    iface.setActiveLayer(layer)
    pause(0.5)
    dock = iface.mainWindow().findChild(QDockWidget, "SpatialOutliersPanel")
    dock.open()
    wait_until(lambda: not dock.page.is_reading)
    (dubbo,) = layer.getFeatures("iata = 'DBO'")
    dock.findChild(QWidget, "findings").choose(dubbo["FINDING"] - 1)
    save_window("review.png")


def panel(folder):
    """The world's airports beside the panel, with the most isolated one chosen. Runs inside the desktop."""
    from qgis.utils import iface

    window = iface.mainWindow()
    for clutter in (*window.findChildren(QToolBar), *window.findChildren(QDockWidget), window.statusBar()):
        clutter.hide()
    window.setFixedSize(1400, 680)
    project = QgsProject.instance()
    project.addMapLayer(land())
    iface.setActiveLayer(project.addMapLayer(QgsVectorLayer(f"{folder}/world.gpkg")))
    pause(0.5)
    crs, extent = EQUAL_EARTH
    project.setCrs(QgsCoordinateReferenceSystem(crs))

    window.findChild(QAction, "SpatialOutliersPanelAction").trigger()
    dock = window.findChild(QDockWidget, "SpatialOutliersPanel")
    window.resizeDocks([dock], [390], Qt.Orientation.Horizontal)
    wait_until(lambda: not dock.page.is_reading)
    dock.findChild(QWidget, "outliers").choose(0)
    pause(0.5)
    iface.mapCanvas().setExtent(QgsRectangle(*extent))
    save_window("panel.png")


def main(folder):
    """Runs inside the desktop."""
    panel(folder)
    review(folder)
    stations = QgsProject.instance().addMapLayer(QgsVectorLayer(f"{folder}/stations.gpkg", "stations"))
    open_dialog("globaloutliers", INPUT=stations).grab().save(str(IMAGES / "dialog.png"))


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder, running_qgis():
        maps(Path(folder))
        run_in_desktop(Path(__file__).resolve(), folder)
