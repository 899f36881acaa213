"""Regenerate the pictures of the README and the walk-through, and print the figures that they quote."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from demo import EQUAL_EARTH, find
from desktop import ROOT, open_dialog, run_in_desktop
from drawing import airports, countries, draw_map, running_qgis, write_points
from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer

IMAGES = ROOT / "docs" / "images"
AUSTRALIA = "EPSG:3577", (-2_600_000, -5_000_000, 2_800_000, -1_000_000)
IBERIA = "EPSG:3035", (2_500_000, 1_500_000, 4_000_000, 2_550_000)


def made_up_donors():
    """Most live in or near one of eight cities."""
    rng = np.random.default_rng(1)
    cities = np.array(
        [(-3.7, 40.4), (-0.9, 41.6), (-5.9, 37.5), (-4.7, 41.7), (-1.9, 39.2), (-6.4, 39.5), (-7, 42.3), (-3.4, 38)]
    )
    offsets = (rng.standard_t(3, (1500, 2)) * 0.16).clip(-1, 1)
    places = cities[rng.integers(len(cities), size=len(offsets))] + offsets * (1.3, 1)
    return [{"donor": number, "lon": lon, "lat": lat} for number, (lon, lat) in enumerate(places, start=1)]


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
    def picture(name, kind, rows, view, width=900, **parameters):
        source = write_points(folder / f"{name}.csv", rows)
        results = find(kind, INPUT=source, OUTPUT=folder / f"{name}.gpkg", **parameters)
        rasters = [QgsRasterLayer(results["OUTPUT_RASTER"])] if "OUTPUT_RASTER" in results else []
        draw_map(IMAGES / f"{name}.png", [QgsVectorLayer(results["OUTPUT"]), *rasters], *view, width)
        print(name, {key: value for key, value in results.items() if not isinstance(value, str)})

    australian = [airport for airport in airports() if airport["country"] == "AU"]
    picture("world", "global", airports(), EQUAL_EARTH, width=1400)
    picture(
        "stations",
        "global",
        australian,
        AUSTRALIA,
        OUTPUT_RASTER=folder / "gaps.tif",
        EXTENT="112,155,-44,-10",
        MASK=f"{countries()}|subset=NAME = 'Australia'",
    )
    picture("donors", "global", made_up_donors(), IBERIA, NEIGHBORS=3, PERCENT=10)
    picture("species", "local", made_up_records(), IBERIA, GROUP_FIELD="species")


def main(stations):
    """Runs inside the desktop."""
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(stations, "stations"))
    for kind in ("local", "global"):
        open_dialog(f"{kind}outliers", INPUT=layer).grab().save(str(IMAGES / f"dialog-{kind}.png"))


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder, running_qgis():
        maps(Path(folder))
        run_in_desktop(Path(__file__).resolve(), Path(folder, "stations.gpkg"))
