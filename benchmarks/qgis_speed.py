"""The plugin inside QGIS, beside the native algorithm that only copies the same rows the same way."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from scripts.desktop import run_in_desktop
from spatial_outliers import core
from tests.support.postgis import running_server

from . import inputs
from .core_speed import MILLION, scikit_learn
from .measuring import fastest, show
from .shapes import clustered

GLOBAL = "spatialoutliers:globaloutliers"
LOCAL = "spatialoutliers:localoutliers"
MISPLACED = "spatialoutliers:misplacedrecords"
APPLY = "spatialoutliers:applydecisions"
SITES = "spatialoutliers:suggestsites"
ALGORITHMS = (GLOBAL, LOCAL, MISPLACED, APPLY, SITES)
COPY = "native:addautoincrementalfield"
COPY_TABLE = "native:createpointslayerfromtable"

TEMPORARY = "temporary layer"
POSTGIS = "PostGIS"
MOVE_OR_REMOVE = {"UNDECIDED": 1}
WARM_UP_ROWS = 500
SIZES = (2000, 100_000, MILLION)


class Route(NamedTuple):
    algorithm: str
    source: str
    target: str
    goal: str  # the most, as a multiple of the copy's time
    settings: dict = {}  # noqa: RUF012 (it is never changed)
    size: float = 1  # times the number of rows


ROUTES = [
    Route(MISPLACED, ".csv", ".gpkg", "1.8"),
    Route(MISPLACED, ".csv", ".csv", "1.5"),
    Route(GLOBAL, ".gpkg", TEMPORARY, "1.8"),
    Route(GLOBAL, ".gpkg", ".shp", "1.8"),
    Route(GLOBAL, ".gpkg", ".geojson", "1.8"),
    Route(APPLY, ".gpkg", ".gpkg", "1.3", MOVE_OR_REMOVE),
    Route(LOCAL, ".gpkg", ".gpkg", "1.3", {"NEIGHBORS": 20}, size=10 / 3),
    Route(MISPLACED, ".csv", TEMPORARY, "2.6"),
    Route(GLOBAL, TEMPORARY, ".gpkg", "2.9"),
    Route(MISPLACED, ".xlsx", ".gpkg", "2.9", size=1 / 3),
    Route(GLOBAL, ".gpkg", ".xlsx", "3.1", size=1 / 3),
    Route(GLOBAL, POSTGIS, ".gpkg", "2.6", size=1 / 3),
    Route(GLOBAL, ".gpkg", POSTGIS, "1.9", size=1 / 3),
]


def command(algorithm, **parameters):
    settings = (f"{name}={value}" for name, value in parameters.items())
    return [os.environ["QGIS_PROCESS"], "run", algorithm, "--", *settings]


def program(words, environment=None):
    return partial(subprocess.run, words, check=True, capture_output=True, env=environment)


@cache
def started_qgis():
    """Returns the module `processing`, and what must stay alive for it. Only a job's own process calls this."""
    from qgis.core import QgsApplication

    from spatial_outliers.algorithms.provider import Provider

    application = QgsApplication([], False)
    application.initQgis()
    sys.path.append(str(Path(application.pkgDataPath(), "python", "plugins")))
    import processing
    from qgis.analysis import QgsNativeAlgorithms

    providers = [Provider(), QgsNativeAlgorithms()]
    for provider in providers:
        application.processingRegistry().addProvider(provider)
    return processing, application, providers


def in_qgis(algorithm, parameters, warm_up, in_memory=False, in_model=False):
    """A run by `processing.run`, after one with the parameters `warm_up` that has loaded the libraries."""
    processing, *_ = started_qgis()
    from qgis.core import QgsFeatureRequest, QgsVectorLayer

    processing.run(algorithm, renamed(warm_up))
    parameters = renamed(parameters)
    if in_memory:
        parameters["INPUT"] = QgsVectorLayer(parameters["INPUT"]).materialize(QgsFeatureRequest())
    results = []  # so that freeing a temporary layer is not timed
    job = (model_of(algorithm, parameters), {}) if in_model else (algorithm, parameters)
    return lambda: results.append(processing.run(*job))


def renamed(parameters):
    """With a new name for the output, so that no run has to replace that of another."""
    return {**parameters, "OUTPUT": parameters["OUTPUT"].format(name=f"out_{uuid4().hex[:8]}")}


def model_of(algorithm, parameters):
    from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingModelChildAlgorithm
    from qgis.core import QgsProcessingModelChildParameterSource as Source

    step = QgsProcessingModelChildAlgorithm(algorithm)
    for name, value in parameters.items():
        step.addParameterSources(name, [Source.fromStaticValue(value)])
    model = QgsProcessingModelAlgorithm()
    model.addChildAlgorithm(step)
    return model


class Workshop:
    """A folder and a database, with the inputs that the routes need."""

    def __init__(self, folder, server):
        self._folder = folder
        self._server = server
        self._table = cache(partial(inputs.towns, folder))

    def parameters(self, route, count):
        return {"INPUT": self._source(route, count), "OUTPUT": self._target(route.target)}

    def _source(self, route, count):
        table = self._table(count)
        if route.source in (".csv", ".xlsx"):
            return str(inputs.converted(table, route.source))
        layer = inputs.converted(table, ".gpkg")
        if route.algorithm == APPLY:
            return str(review_of(layer))
        if route.source == POSTGIS:
            address = f"postgres://{self._server.table(f'towns{count}')}"
            program(command("native:dropmzvalues", INPUT=layer, OUTPUT=address))()
            return address.replace("table=", "key='id' srid=4326 type=Point table=")
        return str(layer)

    def _target(self, target):
        if target == POSTGIS:
            return f"postgres://{self._server.table('{name}')}"
        return "TEMPORARY_OUTPUT" if target == TEMPORARY else f"{self._folder}/{{name}}{target}"


@contextmanager
def workshop():
    with TemporaryDirectory() as folder, running_server() as server:
        yield Workshop(Path(folder), server)


def review_of(layer):
    review = layer.with_name(f"review_of_{layer.name}")
    program(command(MISPLACED, INPUT=layer, OUTPUT=review))()
    return review


def routes(rows=300_000, repeats=2):
    """Each route with nothing set. Starting QGIS is not timed."""
    print(f"{'':52}{'rows':>10}{'ours':>8}{'copy':>8}{'ratio':>7}{'in CPU':>8}{'at most':>9}")
    with workshop() as shop:
        for route in ROUTES:
            count = round(rows * route.size)
            sizes = [shop.parameters(route, each) for each in (count, WARM_UP_ROWS)]
            is_table = route.source in (".csv", ".xlsx")
            native = (COPY_TABLE, {"XFIELD": "lon", "YFIELD": "lat"}) if is_table else (COPY, {})
            jobs = {
                algorithm: (in_qgis, algorithm, *(each | settings for each in sizes), route.source == TEMPORARY)
                for algorithm, settings in ((route.algorithm, route.settings), native)
            }
            ours, copy = fastest(jobs, repeats).values()
            what = f"{route.algorithm.partition(':')[2]}, {route.source} to {route.target}"
            ratios = f"{ours.seconds / copy.seconds:7.2f}{ours.processor_seconds / copy.processor_seconds:8.2f}"
            print(f"{what:52}{count:10,}{ours.seconds:8.2f}{copy.seconds:8.2f}{ratios}{route.goal:>9}", flush=True)


def in_python(function, path):
    import geopandas

    frame = geopandas.read_file(path)
    function(frame[:WARM_UP_ROWS])
    return partial(function, frame)


def interfaces(*sizes):
    """Seconds for every algorithm with nothing set, from GeoPackage to GeoPackage, or on a GeoDataFrame.

    Only `qgis_process` has the start of QGIS and the loading of libraries in its time.
    """
    functions = {
        GLOBAL: core.global_outliers,
        LOCAL: core.local_outliers,
        MISPLACED: core.misplaced_records,
        SITES: core.suggest_sites,
    }
    print(f"{'':28}{'rows':>10}{'processing.run':>16}{'a model':>16}{'qgis_process':>16}{'Python':>16}")
    with TemporaryDirectory() as name:
        folder = Path(name)
        small = inputs.roads(folder, WARM_UP_ROWS)
        for count in sizes or SIZES:
            layer = inputs.roads(folder, count)
            for algorithm in (COPY, *ALGORITHMS):
                sources = map(review_of, (layer, small)) if algorithm == APPLY else (layer, small)
                given, warm_up = ({"INPUT": str(each), "OUTPUT": f"{folder}/{{name}}.gpkg"} for each in sources)
                jobs = {
                    "run": (in_qgis, algorithm, given, warm_up),
                    "model": (in_qgis, algorithm, given, warm_up, False, True),
                    "program": (program, command(algorithm, **renamed(given))),
                }
                if algorithm in functions:
                    jobs["python"] = (in_python, functions[algorithm], layer)
                seconds = "".join(f"{cost.seconds:16.2f}" for cost in fastest(jobs, repeats=1).values())
                print(f"{algorithm.partition(':')[2]:28}{count:10,}{seconds}", flush=True)


def dialog(*sizes):
    """Every algorithm in the real desktop, with nothing set: to a temporary layer, and with its report."""
    print(f"{'':32}{'rows':>10}{'seconds':>10}{'frozen':>10}")
    with TemporaryDirectory() as name:
        small = inputs.roads(Path(name), WARM_UP_ROWS)
        for count in sizes or SIZES:
            layers = (small, inputs.roads(Path(name), count))
            reviews = list(map(review_of, layers))
            runs = [(algorithm, reviews if algorithm == APPLY else layers) for algorithm in (COPY, *ALGORITHMS)]
            for algorithm, sources in (*runs, (COPY, reviews)):  # a review has more columns to copy
                seconds, frozen = run_in_desktop(Path(__file__).with_name("in_dialog.py"), algorithm, *sources)
                what = algorithm.partition(":")[2] + (", review" if sources is reviews else "")
                print(f"{what:32}{count:10,}{seconds:10.2f}{frozen:10.2f}", flush=True)


def report(count=2000):
    """The seconds that it adds to a run: in a QGIS that has made one before, and with matplotlib still to load."""
    print(f"{'':28}{'processing.run':>16}{'qgis_process':>16}")
    with TemporaryDirectory() as folder:
        bare = {"INPUT": str(inputs.roads(Path(folder), count)), "OUTPUT": f"{folder}/{{name}}.gpkg"}
        full = bare | {"OUTPUT_REPORT": f"{folder}/report.html"}
        for algorithm in (GLOBAL, LOCAL, MISPLACED, SITES):
            jobs = {}
            for name, given in (("bare", bare), ("full", full)):
                jobs["run", name] = (in_qgis, algorithm, given, given)
                jobs["program", name] = (program, command(algorithm, **renamed(given)))
            costs = fastest(jobs, repeats=2)
            added = (costs[way, "full"].seconds - costs[way, "bare"].seconds for way in ("run", "program"))
            print(f"{algorithm.partition(':')[2]:28}" + "".join(f"{each:16.2f}" for each in added), flush=True)


def their_raster(count):
    model = scikit_learn(n_neighbors=20, n_jobs=-1, novelty=True).fit(clustered(count))
    centres = np.indices((2000, 2000)).reshape(2, -1).T * 50.0 + 25
    return lambda: model.score_samples(centres)


def raster(count=100_000):
    """Our time is all that the raster adds to a run: scoring, compressing, writing and styling."""
    with TemporaryDirectory() as folder:
        table = Path(folder, "points.csv")
        np.savetxt(table, clustered(count) + inputs.ORIGIN, "%.3f", ",", header="x,y", comments="")
        source = inputs.converted(table, ".gpkg", "EPSG:32633")
        x, y = inputs.ORIGIN
        layer = {"INPUT": source, "OUTPUT": Path(folder, "out.gpkg"), "NEIGHBORS": 20}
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
    what = "qgis_process list: with the plugin / without"
    show(what, costs["with"].seconds, costs["without"].seconds, "at most 1.05")


def watched_run(algorithm, parameters):
    """A run that prints the longest time in which it would not have heard Cancel."""
    processing, *_ = started_qgis()
    from qgis.core import QgsProcessingFeedback

    def run():
        feedback = QgsProcessingFeedback()
        moments = []
        # Cancel is looked at with every call, though QGIS passes on only those that move the bar.
        feedback.setProgress = lambda percent: moments.append((percent, time.perf_counter()))
        processing.run(algorithm, parameters, feedback=feedback)
        percents, seconds = np.transpose(moments)
        waits = np.diff(seconds)
        print(f"longest wait for Cancel: {waits.max():.1f} s, at {percents[waits.argmax()]:.0f} %", flush=True)

    return run


def marathon(rows=10 * MILLION):
    """Memory and Cancel, with nothing set."""
    with TemporaryDirectory() as folder:
        table = inputs.towns(Path(folder), rows)
        review = Path(folder, "review.gpkg")
        runs = [
            (LOCAL, table, Path(folder, "local.gpkg")),
            (MISPLACED, table, review),
            (APPLY, review, Path(folder, "cleaned.gpkg")),
        ]
        for algorithm, source, target in runs:
            job = (watched_run, algorithm, {"INPUT": str(source), "OUTPUT": str(target)})
            (cost,) = fastest({algorithm: job}, repeats=1).values()
            what = f"{algorithm}, {source.suffix} to {target.suffix}"
            print(f"{what}: {cost.seconds:.0f} s, {cost.gigabytes:.2f} GB (target under 5)", flush=True)
