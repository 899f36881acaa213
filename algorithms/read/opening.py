"""Choosing the reader for a layer or table parameter."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsProcessingContext, QgsVectorLayer

from ..storage import address_parts
from ..tables.archives import SUFFIXES, StoredFile
from ..tables.coordinate_names import filled_cells
from ..tables.pairs import WKT
from ..tables.text_file import TextFile
from .integrity import text_files_of
from .layer_source import LayerSource
from .source import Source
from .text_source import TextSource, ViewedTextSource
from .workbook_source import DRIVERS, WorkbookSource

MOST_SHEETS = 5  # of a workbook are searched for coordinates, since each takes time to open
LAYER_SUFFIXES = (".shp", ".tab", ".mif", ".gdbtable", ".gpkg", ".geojson")  # a text file in their zip is a note


@dataclass(frozen=True)
class Opener:
    definition: object  # the parameter's value, which may ask for the selection, a filter or a limit
    context: QgsProcessingContext
    encoding: str  # of a text file; empty for UTF-8, or for what its layer was loaded with
    wanted: list[str]  # names that the header of a table is known to have

    @property
    def _limit(self) -> int:
        return getattr(self.definition, "featureLimit", -1)

    def text_file(self, address: str | Path) -> Source | None:
        """The source at this path, if it is a text file that needs nothing of QGIS. That is much quicker to open."""
        stored = _table_in(StoredFile(address))
        if stored is None or _has_types(stored):
            return None
        file = TextFile(stored.address, self.encoding or "utf-8", self.wanted)
        has_own_crs = stored.has_beside(".prj") and _wkt_columns(file)
        if has_own_crs or _has_shapes(file) or getattr(self.definition, "filterExpression", None):
            return None
        return TextSource(file, None, self._limit)

    def layer(self, layer: QgsVectorLayer) -> Source:
        view = LayerSource(layer, self.definition, self.context)
        # Options for GDAL, or a query, make another table of the file.
        is_reshaped = address_parts(layer).get("openOptions") or layer.subsetString().lower().startswith("select")
        if view.driver in DRIVERS and view.path and not is_reshaped:
            return self._workbook(layer, view)
        if view.driver != "CSV":
            return view
        view.encoding = self.encoding or view.encoding
        if is_reshaped:
            return view
        (stored,) = text_files_of(view)
        file = TextFile(stored.address, view.encoding, self.wanted)
        has_types = _has_types(stored)
        if layer.isSpatial() and (has_types or layer.crs().isValid() or layer.isModified() or _has_shapes(file)):
            return view
        if view.is_as_stored and not has_types:
            return TextSource(file, view, self._limit)
        return ViewedTextSource(file, layer, view, self._limit)

    def _workbook(self, layer: QgsVectorLayer, view: LayerSource) -> Source:
        """Unless a sheet was chosen, the first one that has coordinates."""
        first = WorkbookSource(layer, view, self._limit, self.wanted)
        if first.has_coordinates or view.sheet or not view.is_plain:
            return first
        dataset, _ = view.as_stored()
        for index in range(1, min(dataset.GetLayerCount(), MOST_SHEETS)):
            name = dataset.GetLayer(index).GetName()
            sheet = QgsVectorLayer(f"{view.path}|layername={name}", layer.name(), "ogr")
            other = WorkbookSource(sheet, LayerSource(sheet, None, self.context), self._limit, self.wanted)
            if other.has_coordinates:
                return other
        return first


def _table_in(stored: StoredFile) -> StoredFile | None:
    """The file on disk if it is a text table, or the only one in a zip that holds no layer."""
    files = stored.contents() if stored.path else []
    tables = [file for file in files if file.suffix in SUFFIXES]
    has_layer = any(file.suffix in LAYER_SUFFIXES for file in files)
    return tables[0] if len(tables) == 1 and not has_layer else None


def _has_types(file: StoredFile) -> bool:
    """Whether a .csvt file beside it gives the types of its columns."""
    return file.suffix == ".csv" and file.has_beside(".csvt")


def _wkt_columns(file: TextFile) -> list[int]:
    """Those that GDAL makes geometries of. It opens no .txt file."""
    if file.stored.suffix == ".txt":
        return []
    return [column for column, name in enumerate(file.names) if name.upper() == "WKT" or name.startswith("_WKT")]


def _has_shapes(file: TextFile) -> bool:
    """Whether GDAL would find more in it than flat points."""
    points = [WKT.fullmatch(cell) for column in _wkt_columns(file) for cell in filled_cells(file.sample, column)]
    return not all(point and not point["more"].strip() for point in points)
