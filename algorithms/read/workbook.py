"""A sheet of a workbook as a source. GDAL reads its cells, and we find its header."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, cast

from qgis.core import QgsFeatureRequest, QgsProcessingContext, QgsVectorDataProvider, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, QDateTime

from ...language import tr
from ..compat import field, gdal_exceptions, is_null
from ..fields import as_text, joined
from ..formats import format_of
from ..tables.archives import StoredFile
from ..tables.header import SAMPLE_ROWS, find_header
from .layer_source import LayerSource
from .source import Source
from .table_source import NUMBERED, LayerTable

WORKBOOK_DRIVERS = ("XLSX", "ODS", "XLS")
MOST_SHEETS = 5  # are searched for coordinates, since each takes time to open
# Numbers as a workbook stores them. A code such as 007, or one too long for a number, is text.
WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,8}")
REAL_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.0|\.\d*[1-9])?([eE][-+]\d+)?")
TIME_FORMATS = {QDate: "yyyy/MM/dd", QDateTime: "yyyy/MM/dd HH:mm:ss"}  # as GDAL writes them


class Sheet(LayerTable):
    """`wanted` are names that the header is known to have. A row's id is the one that QGIS gives it."""

    def __init__(self, layer: QgsVectorLayer, view: LayerSource, limit: int, wanted: Sequence[str]) -> None:
        ids, rows = _first_rows(layer)
        header = find_header(rows, wanted)
        header_id = ids[header.first_row - 1] if header.first_row else 0
        super().__init__(layer, view, StoredFile(view.address), limit, header.names if header_id else [], header_id)
        self.sheet = view.sheet
        self.title_rows = header.title_rows
        self.has_coordinates = header.has_coordinates

    def _restored(self, index: int, cells: Sequence[Any]) -> Sequence[Any]:
        """GDAL makes text of every column in which it took the header for a value."""
        kind = _type_of(cells) if self._header_id else None
        if kind is None:
            return cells
        fields = self.fields.toList()
        fields[index] = field(fields[index].name(), kind)
        self.fields = joined(fields)
        return [None if _is_empty(cell) else _parsed(cell, kind) for cell in cells]


def open_sheet(
    layer: QgsVectorLayer, view: LayerSource, limit: int, wanted: Sequence[str], context: QgsProcessingContext
) -> Sheet:
    """Unless a sheet was chosen, the first one that has coordinates."""
    first = Sheet(layer, view, limit, wanted)
    if first.has_coordinates or view.sheet or not view.is_plain:
        return first
    dataset, _ = view.as_stored()
    for index in range(1, min(dataset.GetLayerCount(), MOST_SHEETS)):
        other_layer = QgsVectorLayer(f"{view.path}|layername={dataset.GetLayer(index).GetName()}", layer.name(), "ogr")
        other = Sheet(other_layer, LayerSource(other_layer, None, context), limit, wanted)
        if other.has_coordinates:
            return other
    return first


@gdal_exceptions()
def remarks_on_sheets(source: Source) -> list[str]:
    """Names the sheets of a workbook, or the folders of a KML file, that were not read."""
    path = source.path
    if path is None or format_of(path).key:  # a database has tables that are rightly left alone
        return []
    if not format_of(path).has_layers and path.suffix.lower() not in (".kmz", ".xls", ".xlsm"):
        return []
    dataset, layer = source.as_stored()
    names = (dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount()))
    others = ", ".join(name for name in names if name != layer.GetName())
    remark = tr("Only “{sheet}” was read from “{file}”. Left out: {others}. To read one, add |layername=NAME.")
    return [remark.format(sheet=layer.GetName(), file=path.name, others=others)] if others else []


def _first_rows(layer: QgsVectorLayer) -> tuple[list[int], list[list[str]]]:
    """The ids and the texts of the first rows as they are stored. A row that GDAL took for the header has the id 0."""
    unfiltered = layer
    if layer.subsetString():
        unfiltered = cast(QgsVectorLayer, layer.clone())
        unfiltered.setSubsetString("")
    provider = cast(QgsVectorDataProvider, unfiltered.dataProvider())
    names = ["" if NUMBERED.fullmatch(name) else name for name in provider.fields().names()]
    ids = [0] if any(names) else []
    rows = [names] if any(names) else []
    for feature in provider.getFeatures(QgsFeatureRequest().setLimit(SAMPLE_ROWS)):
        ids.append(feature.id())
        rows.append([as_text(value) or "" for value in feature.attributes()])
    return ids, rows


def _type_of(cells: Sequence[Any]) -> Any:
    """That of a column of text in which every cell is empty or of one other type. None for any other column."""
    texts = [cell for cell in cells if not _is_empty(cell)]
    if not texts or not all(isinstance(text, str) for text in texts):
        return None
    if all(map(WHOLE_NUMBER.fullmatch, texts)):
        return int
    if all(map(REAL_NUMBER.fullmatch, texts)):
        return float if any("." in text for text in texts) else None
    return next((kind for kind in TIME_FORMATS if all(_parsed(text, kind).isValid() for text in texts)), None)


def _parsed(text: str, kind: Any) -> Any:
    return kind.fromString(text, TIME_FORMATS[kind]) if kind in TIME_FORMATS else kind(text)


def _is_empty(cell: Any) -> bool:
    return is_null(cell) or cell == ""
