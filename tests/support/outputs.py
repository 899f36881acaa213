"""Destinations as the dialog builds them, and the ways in which a run can go wrong."""

import gc
import os
import resource
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsProcessingOutputLayerDefinition, QgsProject

from spatial_outliers.algorithms import formats
from support.layers import layer, save

# Every format, and the ways in which a table is added to a database.
FORMS = [*formats.for_layers(), "spatialite", "second table.gpkg", "second table.sqlite"]
# SpatiaLite's statistics, which are renewed whenever the file has been opened for writing.
STATISTICS = ("spatialite_history", "geometry_columns_statistics", "geometry_columns_field_infos", "sqlite_sequence")


def output_in(folder, form):
    """A destination for the layer "out", in one of the FORMS."""
    if form == "spatialite":
        return f"spatialite://dbname='{folder}/out.sqlite' table=out (geom)"
    if form.startswith("second table"):
        save(layer([(0, 0)], x=[1]), folder / form, "wells")
        return table_in(folder / form, "out")
    return folder / f"out{form}"


def table_in(path, name):
    return f"ogr:dbname='{path}' table=\"{name}\" (geom)"


def from_dialog(destination):
    definition = QgsProcessingOutputLayerDefinition(str(destination), QgsProject.instance())
    definition.createOptions = {"fileEncoding": "System"}
    return definition


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def contents(folder):
    """Every file's bytes, but a database's rows: a transaction that is rolled back may leave other bytes."""

    def content(path):
        if path.suffix in (".gpkg", ".sqlite") and path.is_file() and path.read_bytes().startswith(b"SQLite"):
            tables = query(path, "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE '%VIRTUAL%'")
            return {name: query(path, f'SELECT * FROM "{name}"') for (name,) in tables if name not in STATISTICS}
        return path.is_dir() or path.read_bytes()

    paths = [path for path in folder.rglob("*") if not path.name.endswith(("-wal", "-shm"))]
    return {str(path.relative_to(folder)): content(path) for path in paths if path.exists()}


@contextmanager
def refused_and_untouched(folder, message):
    before = contents(folder)
    with pytest.raises(QgsProcessingException, match=message) as refusal:
        yield
    assert "Traceback" not in str(refusal.value)
    assert contents(folder) == before


def open_files():
    names = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            names.add(descriptor.readlink())
    return names


class At(QgsProcessingFeedback):
    """Acts once, at the first progress within a phase or from a percentage on. By default it presses Cancel."""

    def __init__(self, moment, action=None):
        super().__init__()
        self.moment, self.action, self.phase = moment, action or self.cancel, None
        self.progressChanged.connect(self.check)

    def setProgressText(self, text):
        self.phase = text

    def check(self, percent):
        if self.action and (self.phase == self.moment if isinstance(self.moment, str) else percent >= self.moment):
            action, self.action = self.action, None
            action()


@contextmanager
def disk_full_after(size):
    gc.collect()
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def before_each_move(monkeypatch, hook):
    """Call `hook` with the paths of every file that Python is about to rename, replace or delete."""

    def hooked(function):
        def call(*paths, **options):
            hook(*map(Path, paths))
            return function(*paths, **options)

        return call

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, hooked(getattr(os, name)))
