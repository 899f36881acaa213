"""Lines and polygons: buildings beside QGIS's own nearest-neighbour join, and a very long coastline."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
from geopandas import GeoSeries

from spatial_outliers import core

from .inputs import ORIGIN
from .measuring import fastest, show
from .qgis_speed import command, program
from .shapes import clustered

GLOBAL = "spatialoutliers:globaloutliers"
UTM = 32633
COUNT = 100_000


def buildings(count=COUNT):
    """Rectangles and L shapes, turned every way, in towns."""
    random = np.random.default_rng(0)
    corners = np.array([(0, 0), (1, 0), (1, 0.5), (0.5, 0.5), (0.5, 1), (0, 1)]) @ (1, 1j)
    turns = random.uniform(6, 16, (count, 1)) * np.exp(1j * random.uniform(0, 2 * np.pi, (count, 1)))
    rings = (clustered(count) + ORIGIN)[:, None] + (corners * turns).view(float).reshape(count, -1, 2)
    shapes = shapely.polygons(rings)
    shapes[::2] = shapely.oriented_envelope(shapes[::2])
    return shapes


def roads(count=10_000):
    steps = np.random.default_rng(1).normal(0, 15, (count, 12, 2)).cumsum(axis=1)
    return shapely.linestrings((clustered(count) + ORIGIN)[:, None] + steps.cumsum(axis=1))


def coastline(vertices):
    """An island among the towns, with bays of every size."""
    random = np.random.default_rng(2)
    waves = np.arange(1, vertices // 2 + 2)
    roughness = np.fft.irfft(np.exp(2j * np.pi * random.random(len(waves))) * (waves > 3) / waves**1.4)
    ring = 30_000 * (1 + 0.15 * roughness / roughness.std()) * np.exp(2j * np.pi * np.arange(vertices) / vertices)
    return shapely.Polygon(ring.view(float).reshape(-1, 2) + ORIGIN + 50_000)


def among_a_coastline(vertices, count):
    shapes = GeoSeries([*buildings(count), coastline(vertices)], crs=UTM)
    return lambda: core.global_outliers(shapes)


def to_a_coastline(vertices, count):
    shapes = GeoSeries(buildings(count), crs=UTM)
    coast = GeoSeries([coastline(vertices).exterior], crs=UTM)
    return lambda: core.global_outliers(shapes, reference=coast)


def file_to_file():
    with TemporaryDirectory() as folder:
        source = Path(folder, "buildings.gpkg")
        GeoSeries(buildings(), crs=UTM).to_file(source)
        GeoSeries(roads(), crs=UTM).to_file(Path(folder, "roads.gpkg"))
        for name in ("buildings", "roads"):
            others = Path(folder, f"{name}.gpkg")
            reference = {} if others == source else {"REFERENCE": others}
            native = command("native:joinbynearest", INPUT=source, INPUT_2=others, OUTPUT=Path(folder, "native.gpkg"))
            ours = command(GLOBAL, INPUT=source, OUTPUT=Path(folder, "ours.gpkg"), **reference)
            costs = fastest({"native": (program, native), "ours": (program, ours)}, repeats=2)
            what = f"buildings to {name}: native:joinbynearest / ours"
            show(what, costs["native"].seconds, costs["ours"].seconds, "at least 2")


def growth():
    """Ten times the vertices and ten times the buildings. Quadratic would be 100."""
    for what, job in (("among", among_a_coastline), ("to", to_a_coastline)):
        costs = fastest({"small": (job, 100_000, COUNT // 10), "large": (job, 1_000_000, COUNT)}, repeats=1)
        show(
            f"buildings {what} a coastline: 10 times the size",
            costs["large"].seconds,
            costs["small"].seconds,
            "about 10",
        )


def run():
    file_to_file()
    growth()
