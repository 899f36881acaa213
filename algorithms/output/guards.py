"""Refusing an output that would harm anything but an earlier result of the same name."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from osgeo import gdal

from ...language import tr
from ..compat import gdal_exceptions
from ..formats import ALL, APPENDICES, format_of
from ..storage import Store, select
from .destinations import Destination

# The tables that hold no data of the user's, a spatial index's among them.
SYSTEM_TABLE = re.compile(
    r"(gpkg|sqlite)_.*|rtree_.*_(node|parent|rowid)|geometry_columns|spatial_ref_sys|layer_styles", re.IGNORECASE
)


class Guard:
    def __init__(self, inputs: list[Store], outputs: Collection[Destination]) -> None:
        self._inputs, self._outputs = inputs, outputs

    def check(self, destination: Destination, store: Store) -> None:
        """Before any work, by what the format is known to write."""
        if any(store.overlaps(other) for other in self._inputs):
            raise destination.refusal(tr("It would overwrite an input."))
        if any(other.store and store.overlaps(other.store) for other in self._outputs if other is not destination):
            raise destination.refusal(tr("Another output goes to the same place."))
        if not store.path:
            return
        path = store.path.resolve()
        if not path.parent.is_dir():
            raise destination.error(tr("Its folder does not exist. Create it, or choose another."))
        if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise destination.error(tr("You may not write there. Choose another folder or name."))
        if path.is_dir() and path.suffix != ".gdb":
            raise destination.error(tr("That is a folder. Give a file name."))
        if not store.table and (others := other_layers(destination, path)):
            cause = tr("Replacing that file would delete its other layers: {layers}.")
            raise destination.refusal(cause.format(layers=", ".join(others)))
        if not format_of(path).is_database:  # which can be written while it is open
            self.check_files(destination, path, ())

    def check_files(self, destination: Destination, path: Path, produced: Iterable[Path]) -> set[Path]:
        """Return all the files that replacing `path` touches."""
        companions = {*produced, *map(path.with_suffix, format_of(path).companions)} - {path, *appendices(path)}
        namesakes = self._namesakes(path, companions)
        used = {file.name.casefold() for other in namesakes for file in _files_of(other)}
        for file in companions:
            if any(Store(file).overlaps(other) for other in self._inputs):
                raise destination.refusal(tr("It would overwrite an input."))
            if file.exists() and not path.exists() and file.name.casefold() not in used:
                raise destination.error(
                    tr("{name} is in the way. Delete it, or choose another name.").format(name=file.name)
                )
            if file.name.casefold() in used:
                raise destination.refusal(tr("Its file {name} would belong to other data too.").format(name=file.name))
        files = {path, *companions, *appendices(path)}
        for file in filter(is_held_open, files):
            message = tr("{name} is open. Remove it from QGIS and close it in other programs, or choose another name.")
            raise destination.error(message.format(name=file.name))
        return files

    def may_write_style(self, path: Path, signature: str) -> bool:
        """QGIS looks for the style of both a.shp and a.tif in a.qml."""
        qml, own = path.with_suffix(".qml"), set(map(path.with_suffix, format_of(path).companions))
        replaced = [other.path.resolve() for other in self._outputs if other.path and not other.uri.table()]
        # Among the outputs it goes to the first that needs one.
        rows = (
            (other, format_of(other)) for other in replaced if other.with_suffix(".qml") == qml and other.suffix in ALL
        )
        owner = next((other for other, row in rows if row.has_geometry and not row.is_database), path)
        is_ours = qml.is_file() and signature.encode() in qml.read_bytes()
        return owner == path and (is_ours or {each.resolve() for each in self._namesakes(path, own)} <= {*replaced})

    def _namesakes(self, path: Path, own: Collection[Path]) -> list[Path]:
        """The other data sets, present or planned, whose name differs only in its suffix."""
        stores = [*self._inputs, *(output.store for output in self._outputs if output.store)]
        named = {store.path.resolve() for store in stores if store.path}
        return [
            other
            for other in {*path.parent.iterdir(), *named}
            if other.stem.casefold() == path.stem.casefold() and other.parent == path.parent
            if other not in (path, *own) and other.suffix not in (".html", ".htm", ".qml")
            if other in named or gdal.IdentifyDriverEx(str(other))
        ]


def appendices(path: Path) -> list[Path]:
    return [Path(f"{path}{ending}") for ending in APPENDICES]


def is_held_open(path: Path) -> bool:
    """On Windows an open file cannot be replaced, nor even renamed to its own name."""
    try:
        path.rename(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def other_layers(destination: Destination, path: Path) -> list[str]:
    """All but the one that an earlier run to this path would have left."""
    names = layer_names(destination, path) if format_of(path).has_layers else []
    ours = [name for name in names if is_alike(name, destination.table)]
    return [name for name in names if name not in ours[:1]]


def layer_names(destination: Destination, path: Path) -> list[str]:
    if not path.exists() or not (path.is_dir() or path.stat().st_size):
        return []
    try:
        with gdal_exceptions():
            dataset = gdal.OpenEx(str(path))
            if dataset.GetDriver().ShortName not in ("GPKG", "SQLite"):
                return [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]
            # GDAL's list of layers leaves out rasters, stored projects and plain tables.
            names = select(
                dataset,
                "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND sql NOT LIKE '%USING rtree%'",
            )
    except RuntimeError as error:
        cause = tr("That file cannot be checked for other layers ({error}). Delete it, or choose another name.")
        raise destination.error(cause.format(error=error)) from error
    return [name for name, *_ in names if not SYSTEM_TABLE.fullmatch(name)]


def is_alike(*names: str) -> bool:
    """But for the ways in which drivers launder a layer's name."""
    return len({re.sub(r"\W", "_", name.casefold()).strip("_") for name in names}) == 1


def _files_of(path: Path) -> list[Path]:
    if path.suffix.lower() not in ALL:
        with suppress(RuntimeError), gdal_exceptions():
            return [path, *map(Path, gdal.OpenEx(str(path)).GetFileList())]
    return [path, *map(path.with_suffix, format_of(path).companions)]
