"""The plugin inside the real qgis_process."""

import os
import subprocess
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .core_speed import MILLION, scikit_learn
from .measuring import core_from, fastest, released, show
from .shapes import clustered

LOCAL = "spatialoutliers:localoutliers"
ORIGIN = (450_000, 4_400_000)


def write_points(folder, count, columns=3):
    """Beside the key, the columns are x, y, and then whole numbers."""
    table, path = Path(folder, "points.csv"), Path(folder, f"points{columns}.gpkg")
    names = ["x", "y", *(f"c{number}" for number in range(columns - 3))]
    values = np.c_[clustered(count) + ORIGIN, np.random.default_rng(0).integers(1e6, size=(count, columns - 3))]
    np.savetxt(table, values, ["%.3f"] * 2 + ["%d"] * (columns - 3), ",", header=",".join(names), comments="")
    options = ["-oo", "X_POSSIBLE_NAMES=x", "-oo", "Y_POSSIBLE_NAMES=y", "-oo", "AUTODETECT_TYPE=YES"]
    subprocess.run(["ogr2ogr", "-a_srs", "EPSG:32633", *options, path, table], check=True)
    return path


def command(algorithm, **parameters):
    return [
        os.environ["QGIS_PROCESS"],
        "run",
        algorithm,
        "--",
        *(f"{name}={value}" for name, value in parameters.items()),
    ]


def program(words, environment=None):
    return partial(subprocess.run, words, check=True, capture_output=True, env=environment)


def file_to_file():
    for columns in (3, 30):
        with TemporaryDirectory() as folder:
            source = write_points(folder, MILLION, columns)
            native = command("native:addautoincrementalfield", INPUT=source, OUTPUT=Path(folder, "native.gpkg"))
            ours = command(LOCAL, NEIGHBORS=20, INPUT=source, OUTPUT=Path(folder, "ours.gpkg"))
            costs = fastest({"native": (program, native), "ours": (program, ours)})
        what = f"{columns} columns: ours / native:addautoincrementalfield"
        show(what, costs["ours"].seconds, costs["native"].seconds, "at most 1")


def table():
    with TemporaryDirectory() as folder:
        files = {"INPUT": Path(folder, "points.csv"), "OUTPUT": Path(folder, "out.gpkg")}
        np.savetxt(files["INPUT"], clustered(MILLION) / 10_000 + (5, 42), "%.6f", ",", header="lon,lat", comments="")
        native = command("native:createpointslayerfromtable", XFIELD="lon", YFIELD="lat", **files)
        jobs = {
            name: (program, command(f"spatialoutliers:{name}", **files))
            for name in ("misplacedrecords", "globaloutliers")
        }
        costs = fastest({"native": (program, native), **jobs}, repeats=2)
    for name in jobs:
        show(f"CSV: {name} / createpointslayerfromtable", costs[name].seconds, costs["native"].seconds, "at most 2")


def their_raster(count):
    model = scikit_learn(n_neighbors=20, n_jobs=-1, novelty=True).fit(clustered(count))
    centres = np.indices((2000, 2000)).reshape(2, -1).T * 50.0 + 25
    return lambda: model.score_samples(centres)


def raster(count=100_000):
    """Our time is all that the raster adds to a run: scoring, compressing, writing and styling."""
    with TemporaryDirectory() as folder:
        x, y = ORIGIN
        layer = {"INPUT": write_points(folder, count), "OUTPUT": Path(folder, "out.gpkg"), "NEIGHBORS": 20}
        cells = {"OUTPUT_RASTER": Path(folder, "cells.tif"), "CELL_SIZE": 50, "EXTENT": f"{x},{x + 1e5},{y},{y + 1e5}"}
        costs = fastest(
            {
                "theirs": (their_raster, count),
                "without": (program, command(LOCAL, **layer)),
                "with": (program, command(LOCAL, **layer, **cells)),
            }
        )
    ours = costs["with"].seconds - costs["without"].seconds
    show("4 million cells: score_samples / ours", costs["theirs"].seconds, ours, "at least 2.5")


def startup():
    words = [os.environ["QGIS_PROCESS"], "list"]
    with TemporaryDirectory() as empty:
        without = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": empty, "QGIS_PLUGINPATH": empty}
        costs = fastest({"with": (program, words), "without": (program, words, without)}, repeats=15)
    show(
        "qgis_process list: with the plugin / without", costs["with"].seconds, costs["without"].seconds, "at most 1.05"
    )


def watched_run(parameters, release=None, in_memory=False):
    """In a process of our own, because qgis_process holds its progress back and has no temporary layers."""
    from qgis.core import QgsApplication, QgsFeatureRequest, QgsProcessingContext, QgsProcessingFeedback, QgsVectorLayer

    core_from(release)
    from spatial_outliers.algorithms.local_outliers import LocalOutliers

    application = QgsApplication([], False)
    application.initQgis()
    if in_memory:
        parameters["INPUT"] = QgsVectorLayer(parameters["INPUT"]).materialize(QgsFeatureRequest())
    context = QgsProcessingContext()

    def run(alive=application):
        feedback, start, steps = QgsProcessingFeedback(), time.perf_counter(), []
        # Cancel is looked at with every call, though QGIS passes on only those that move the bar.
        feedback.setProgress = lambda percent: steps.append((percent, time.perf_counter() - start))
        assert LocalOutliers().create().run(parameters, context, feedback)[1], feedback.textLog()
        if "OUTPUT_REPORT" in parameters and not release:
            percents, seconds = np.transpose(steps)
            tenths = np.diff(np.interp(range(0, 101, 10), percents, seconds))
            print("seconds for each tenth of the progress bar:", tenths.round().astype(int).tolist())
            print(f"longest wait for Cancel: {np.diff(seconds).max():.1f} s", flush=True)

    return run


def temporary():
    """The Toolbox's defaults: the automatic search, into a temporary layer."""
    with TemporaryDirectory() as folder, released() as release:
        package, shapes = write_points(folder, MILLION), Path(folder, "points.shp")
        subprocess.run(["ogr2ogr", shapes, package], check=True)
        sources = {"GeoPackage": (package, False), "Shapefile": (shapes, False), "temporary layer": (package, True)}
        for name, (path, in_memory) in sources.items():
            parameters = {"INPUT": str(path), "OUTPUT": "TEMPORARY_OUTPUT"}
            jobs = {version: (watched_run, parameters, version, in_memory) for version in (release, None)}
            costs = fastest(jobs, repeats=2)
            show(f"{name} to a temporary layer: 1.0.0 / ours", *(costs[job].seconds for job in jobs), "at least 1.3")


def marathon():
    """Ten million points from file to file with default settings."""
    with TemporaryDirectory() as folder, released() as release:
        source, jobs = str(write_points(folder, 10 * MILLION)), {}
        for name, version in {"now": None, "then": release}.items():
            files = {"OUTPUT": f"{folder}/{name}.gpkg", "OUTPUT_REPORT": f"{folder}/{name}.html"}
            jobs[name] = (watched_run, {"INPUT": source, **files}, version)
        now, then = fastest(jobs, repeats=1).values()
        show("1.0.0 / ours", then.seconds, now.seconds, "at least 2")
        show("peak memory: ours / 1.0.0's", now.gigabytes, then.gigabytes, "under 4 GB", "GB")
        print(f"report: {Path(folder, 'now.html').stat().st_size / 1e6:.2f} MB")
