"""Reading and writing: each route beside the native algorithm that only copies the same rows the same way."""

from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.support.postgis import running_server

from . import inputs
from .in_qgis import (
    APPLY,
    COPY,
    GLOBAL,
    LOCAL,
    MISPLACED,
    WARM_UP_ROWS,
    command,
    in_qgis,
    program,
    review_of,
    started_qgis,
)
from .measuring import cost_of, print_heading, print_row

COPY_TABLE = "native:createpointslayerfromtable"
TEMPORARY = "temporary layer"
POSTGIS = "PostGIS"
MOVE_OR_REMOVE = {"UNDECIDED": 1}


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
    Route(GLOBAL, ".gpkg", POSTGIS, "1.9", size=1 / 6),
]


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
        return in_memory(layer) if route.source == TEMPORARY else str(layer)

    def _target(self, target):
        if target == POSTGIS:
            return f"postgres://{self._server.table('{name}')}"
        return "TEMPORARY_OUTPUT" if target == TEMPORARY else f"{self._folder}/{{name}}{target}"


def in_memory(path):
    from qgis.core import QgsFeatureRequest, QgsVectorLayer

    return QgsVectorLayer(str(path)).materialize(QgsFeatureRequest())


def run(rows=300_000, repeats=2):
    """Each route with nothing set. All run in this process, so starting QGIS is not timed."""
    print_heading("Run", "Rows", "Seconds", "The copy", "Ratio", "In CPU time", "At most")
    started_qgis()
    with TemporaryDirectory() as folder, running_server() as server:
        shop = Workshop(Path(folder), server)
        for route in ROUTES:
            count = round(rows * route.size)
            sizes = [shop.parameters(route, each) for each in (count, WARM_UP_ROWS)]
            is_table = route.source in (".csv", ".xlsx")
            native = (COPY_TABLE, {"XFIELD": "lon", "YFIELD": "lat"}) if is_table else (COPY, {})
            jobs = [
                partial(in_qgis, algorithm, *(each | settings for each in sizes))
                for algorithm, settings in ((route.algorithm, route.settings), native)
            ]
            turns = [[cost_of(job) for job in jobs] for _ in range(repeats)]
            ours, copy = map(min, zip(*turns))
            what = f"{route.algorithm.partition(':')[2]}, {route.source} to {route.target}"
            ratios = ours.seconds / copy.seconds, ours.processor_seconds / copy.processor_seconds
            print_row(what, count, ours.seconds, copy.seconds, *ratios, route.goal)
            for output in Path(folder).glob("out_*"):
                output.unlink()
