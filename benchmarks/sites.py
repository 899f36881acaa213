"""New sites: beside global outliers in qgis_process, and how the core grows with its input."""

import json
import os
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from spatial_outliers.core import WGS84
from spatial_outliers.core.records import Records
from spatial_outliers.core.siting.plan import GOALS, plan_sites
from spatial_outliers.core.space.area import Area
from spatial_outliers.core.space.metric import Crs

from .in_qgis import command, program
from .measuring import fastest, show

COUNT = 20
DEGREES = Crs("degrees", "degrees", ellipsoid=WGS84)


def outline(folder):
    """Brazil, from the world map that ships with QGIS: as a file, and as an area."""
    world = Path(os.environ.get("QGIS_PREFIX_PATH", "/usr"), "share/qgis/resources/data/world_map.gpkg")
    path = Path(folder, "country.geojson")
    subprocess.run(["ogr2ogr", "-where", "NAME = 'Brazil'", path, world, "countries"], check=True)
    parts = json.loads(path.read_text(encoding="utf-8"))["features"][0]["geometry"]["coordinates"]
    return path, Area([list(map(np.array, part)) for part in parts], DEGREES)


def scattered(area, count, seed):
    xy = np.random.default_rng(seed).uniform(area.starts.min(axis=0), area.starts.max(axis=0), (3 * count, 2))
    return xy[area.contains(xy)][:count]


def in_core(area, goal, sites, demand):
    existing = Records.of(scattered(area, sites, 0), crs=DEGREES)
    served = Records.of(scattered(area, demand, 1), crs=DEGREES) if demand else None
    return partial(plan_sites, existing, COUNT, goal, lambda xy, *_: xy, area=area, demand=served)


def run():
    with TemporaryDirectory() as folder:
        country, area = outline(folder)
        table = Path(folder, "sites.csv")
        layer = Path(folder, "out.gpkg")
        np.savetxt(table, scattered(area, 1000, 0), "%.6f", ",", header="lon,lat", comments="")
        raster = Path(folder, "out.tif")
        jobs = {"global": command("spatialoutliers:globaloutliers", INPUT=table, OUTPUT=layer, OUTPUT_RASTER=raster)}
        for number, goal in enumerate(GOALS):
            settings = {"INPUT": table, "AREA": country, "COUNT": COUNT, "GOAL": number, "OUTPUT": layer}
            jobs[goal] = command("spatialoutliers:suggestsites", **settings)
        costs = fastest({name: (program, words) for name, words in jobs.items()})
    for goal in GOALS:
        show(
            f"{goal}: 20 sites / global outliers with raster", costs[goal].seconds, costs["global"].seconds, "at most 2"
        )
    for goal in GOALS:
        for served, what in ((0, "100,000 sites"), (1_000_000, "with a million to serve")):
            sizes = {share: (in_core, area, goal, 100_000 // share, served // share) for share in (1, 10)}
            whole, tenth = fastest(sizes, repeats=1).values()
            show(f"{goal}: {what} / a tenth", whole.seconds, tenth.seconds, "about 10")
            show("its peak memory", whole.gigabytes, tenth.gigabytes, "at most 10", "GB")
