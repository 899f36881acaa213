"""Refusing an output that would harm anything but an earlier result of the same name."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from osgeo import gdal

from ...language import tr
from ..compat import gdal_exceptions
from ..data_sources import Store, layer_names
from ..formats import ALL, APPENDICES, format_of
from ..sql import select
from .destinations import Destination

ALL_TABLES = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND sql NOT LIKE '%USING rtree%'"
# The tables of a database file that hold no data of the user's.
SYSTEM_TABLE = re.compile(
    r"(gpkg|sqlite)_.*|rtree_.*_(node|parent|rowid)|geometry_columns|spatial_ref_sys|layer_styles", re.IGNORECASE
)

# Whether a table with these column names is a review, which is replaced only as long as nobody has edited it.
IsReview = Callable[[list[str]], bool]


class Guard:
    """Knows all the inputs and outputs of a run."""

    def __init__(self, inputs: list[Store], outputs: Collection[Destination], is_review: IsReview) -> None:
        self._inputs = inputs
        self._outputs = outputs
        self.is_review = is_review

    def check(self, destination: Destination) -> None:
        """Refuse what can be foreseen before any work."""
        store = destination.store
        if not store:
            return
        self._check_not_input(destination, store)
        other_stores = [other.store for other in self._outputs if other.store and other is not destination]
        if any(map(store.overlaps, other_stores)):
            raise destination.refusal(tr("Another output goes to the same place."))
        if not store.path:
            return

        path = store.path.resolve()
        _check_writable(destination, path)
        if not store.table and (others := other_layers(destination, path)):
            cause = tr("Replacing that file would delete its other layers: {layers}.")
            raise destination.refusal(cause.format(layers=", ".join(others)))
        if not format_of(path).is_database:  # a database has no companions, and can be written while it is open
            self.check_files(destination, path, ())

    def check_files(self, destination: Destination, path: Path, produced: Iterable[Path]) -> set[Path]:
        """Check all the files that replacing `path` touches, and return them. `produced` are those written so far."""
        own_files = {path, *(Path(f"{path}{ending}") for ending in APPENDICES)}  # such as a.tif and a.tif.ovr
        companions = {*produced, *_companions(path)} - own_files
        namesakes = self._namesakes(path, companions)
        names_in_use = {file.name.casefold() for namesake in namesakes for file in _files_of(namesake)}
        for file in companions:
            self._check_not_input(destination, Store(file))
            if file.name.casefold() in names_in_use:
                raise destination.refusal(tr("Its file {name} would belong to other data too.").format(name=file.name))
            if file.exists() and not path.exists():
                message = tr("{name} is in the way. Delete it, or choose another name.")
                raise destination.error(message.format(name=file.name))

        files = own_files | companions
        for file in filter(is_held_open, files):
            message = tr("{name} is open. Remove it from QGIS and close it in other programs, or choose another name.")
            raise destination.error(message.format(name=file.name))
        return files

    def may_write_style(self, path: Path, signature: str) -> bool:
        """Whether this output may have the .qml file of its name. QGIS would use a.qml for both a.shp and a.tif.

        `signature` is a text that only a style file written for this output holds.
        """
        qml = path.with_suffix(".qml")
        output_files = [other.path.resolve() for other in self._outputs if other.path and not other.uri.table()]
        sharing = [file for file in output_files if file.with_suffix(".qml") == qml and _has_style_file(file)]
        if sharing and sharing[0] != path:  # among our outputs, the first gets it
            return False
        if qml.is_file() and signature.encode() in qml.read_bytes():
            return True
        return all(namesake.resolve() in output_files for namesake in self._namesakes(path, _companions(path)))

    def _check_not_input(self, destination: Destination, store: Store) -> None:
        if any(map(store.overlaps, self._inputs)):
            raise destination.refusal(tr("It would overwrite an input."))

    def _namesakes(self, path: Path, companions: Collection[Path]) -> list[Path]:
        """The other data sets, present or planned, whose name differs only in its suffix."""
        stores = [*self._inputs, *(output.store for output in self._outputs if output.store)]
        in_this_run = {store.path.resolve() for store in stores if store.path}
        namesakes = []
        for other in {*path.parent.iterdir(), *in_this_run} - {path, *companions}:
            is_named_alike = other.parent == path.parent and other.stem.casefold() == path.stem.casefold()
            if not is_named_alike or other.suffix in (".html", ".htm", ".qml", ".qmd"):
                continue
            if other in in_this_run or gdal.IdentifyDriverEx(str(other)):
                namesakes.append(other)
        return namesakes


def has_contents(path: Path) -> bool:
    return path.is_dir() or (path.exists() and path.stat().st_size > 0)


def is_held_open(path: Path) -> bool:
    """Whether Windows would refuse to replace the file. It then refuses even to rename it to its own name."""
    try:
        path.rename(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


@gdal_exceptions()
def other_layers(destination: Destination, path: Path) -> list[str]:
    """The layers of the file, except the one that an earlier run to this destination would have left."""
    if not format_of(path).has_layers or not has_contents(path):
        return []
    try:
        dataset = gdal.OpenEx(str(path))
        names = layer_names(dataset)
        if dataset.GetDriver().ShortName in ("GPKG", "SQLite"):  # GDAL leaves out rasters, projects and plain tables
            names = [name for (name,) in select(dataset, ALL_TABLES) if not SYSTEM_TABLE.fullmatch(name)]
    except RuntimeError as error:
        cause = tr("That file cannot be checked for other layers ({error}). Delete it, or choose another name.")
        raise destination.error(cause.format(error=error)) from error
    ours = next((name for name in names if laundered(name) == laundered(destination.table)), None)
    return [name for name in names if name != ours]


def laundered(name: str) -> str:
    """The name without the case and the punctuation, which GDAL's drivers may change."""
    return re.sub(r"\W", "_", name.casefold()).strip("_")


def _check_writable(destination: Destination, path: Path) -> None:
    if not path.parent.is_dir():
        raise destination.error(tr("Its folder does not exist. Create it, or choose another."))
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise destination.error(tr("You may not write there. Choose another folder or name."))
    if path.is_dir() and path.suffix != ".gdb":
        raise destination.error(tr("That is a folder. Give a file name."))


def _has_style_file(path: Path) -> bool:
    file_format = format_of(path)
    return path.suffix in ALL and file_format.has_geometry and not file_format.is_database


def _companions(path: Path) -> list[Path]:
    """The files that its format keeps under other suffixes, such as a.dbf for a.shp."""
    return [path.with_suffix(suffix) for suffix in format_of(path).companions]


def _files_of(path: Path) -> list[Path]:
    """All the files of a data set. GDAL is asked about the formats that we do not write."""
    if path.suffix.lower() not in ALL:
        with suppress(RuntimeError), gdal_exceptions():
            return [path, *map(Path, gdal.OpenEx(str(path)).GetFileList())]
    return [path, *_companions(path)]
