"""A source that QGIS reads: a layer, with its selection, filter, unsaved edits, joins and virtual fields.

Features become blocks here. GDAL reads just one thing instead of QGIS: the geometry of a plain GeoPackage table.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from importlib import import_module
from itertools import islice, takewhile
from operator import itemgetter
from pathlib import Path, PurePath
from typing import Any, NamedTuple, cast

import numpy as np
from osgeo import gdal, ogr
from qgis.core import (
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingContext,
    QgsVectorDataProvider,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsVectorLayerSelectedFeatureSource,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QTime, QVariant

from ...core import progress
from ...language import tr
from ..compat import QgsProcessingException, gdal_exceptions
from ..data_sources import address_parts, read_by, stored_at
from ..messages import redacted
from ..tables.block import BLOCK_ROWS, GEOMETRY, NUMERIC_BLOCK_ROWS, Block
from ..tables.finding import SAMPLE_ROWS
from .source import Source

QUERY = re.compile(r"^\s*(select|with)\b", re.IGNORECASE | re.MULTILINE)
NULLABLE_TYPES = {QVariant, QByteArray, QDate, QDateTime, QTime}  # in which QGIS may give a NULL


class PlainTable(NamedTuple):
    """A GeoPackage table, with the names of its key and its geometry column."""

    path: Path
    name: str
    key: str
    geometry: str


class LayerSource(Source):
    """`definition` is the parameter's value, which may ask for the selection, a filter or a limit."""

    def __init__(self, layer: QgsVectorLayer, definition: object, context: QgsProcessingContext) -> None:
        provider = cast(QgsVectorDataProvider, layer.dataProvider())
        self.layer = layer  # until `capture`
        self.fields = layer.fields()
        self.stored_fields = provider.fields()
        self.wkb_type = layer.wkbType()
        self.crs = layer.crs()
        self.stores = read_by(layer, context.project())
        self.name = _name(layer, self.stores[0].table if self.stores else "")
        self.expression_context = QgsExpressionContext(QgsExpressionContextUtils.globalProjectLayerScopes(layer))
        guess = QgsVectorLayerUtils.guessFriendlyIdentifierField(self.fields)  # which can be any field of text
        self.display_expression = "" if guess and layer.displayField() == guess else layer.displayExpression()

        parts = address_parts(layer)
        path = Path(parts.get("path") or "")
        self.driver = layer.storageType() if layer.providerType() == "ogr" else ""
        self.encoding = "utf-8" if provider.encoding() in ("System", "") else provider.encoding()
        self.path = path if self.driver and path.is_file() and not parts.get("vsiPrefix") else None
        self.address = str(self.path or layer.source().partition("|")[0])  # as GDAL takes it
        self.sheet: str | int = parts.get("layerName") or parts.get("layerId") or 0  # its table in the file
        self.query = layer.subsetString() if QUERY.search(layer.subsetString()) else ""
        self.is_reshaped = bool(self.query or parts.get("openOptions"))  # into another table than the file has
        self.has_own_crs = bool(self.path) and layer.crs() == provider.crs()  # the one in its file
        table = f"|layername={parts['layerName']}" if parts.get("layerName") else ""
        self.short_address = f"{path.name}{table}" if self.path else f"<{self.name}>"

        self._selected_only = getattr(definition, "selectedFeaturesOnly", False)
        self._request = QgsFeatureRequest()
        if expression := getattr(definition, "filterExpression", ""):  # QGIS 3.32
            self._request.setFilterExpression(expression).setExpressionContext(context.expressionContext())
        self.limit = getattr(definition, "featureLimit", -1)
        edit_buffer = layer.editBuffer()
        self.edits = edit_buffer.changedAttributeValues() if edit_buffer else {}  # by id and field

        # An option that is not known here may change what is read.
        options = {name for name, value in parts.items() if value is not None and value != ""}
        is_table = bool(self.path) and len(self.stores) == 1 and options <= {"path", "layerName", "layerId"}
        is_altered = layer.isModified() or self.fields.count() != self.stored_fields.count()
        is_narrowed = layer.subsetString() or self._selected_only or expression or self.limit >= 0
        self.is_as_stored = not (is_altered or is_narrowed)  # no edit, join, filter, selection or limit
        self.is_plain = (is_table or layer.providerType() == "memory") and self.is_as_stored
        self.id_fields = layer.primaryKeyAttributes() if self.is_plain else []
        self._is_read_once = bool(self.query) or not _has_steady_ids(layer)

    @cached_property
    def sample(self) -> list[list[Any]]:  # type: ignore[override]
        request = QgsFeatureRequest().setLimit(SAMPLE_ROWS).setFlags(QgsFeatureRequest.Flag.NoGeometry)
        return [feature.attributes() for feature in self.layer.getFeatures(request)]

    def capture(self) -> None:
        layer = self.layer
        del self.layer
        # Not counted sooner, because QGIS reads a text file through to do so.
        self._promised = max(0, layer.selectedFeatureCount() if self._selected_only else layer.featureCount())
        self.count = self._promised
        features = QgsVectorLayerSelectedFeatureSource(layer) if self._selected_only else layer
        if layer.providerType() == "virtual":  # which reads from other live layers, and numbers its rows anew each time
            features = features.materialize(QgsFeatureRequest())  # type: ignore[assignment]
        self._features = QgsVectorLayerFeatureSource(features) if isinstance(features, QgsVectorLayer) else features

    @gdal_exceptions()
    def as_stored(self) -> tuple[gdal.Dataset, ogr.Layer]:
        """Its file and its table as GDAL sees them. The table lives as long as the dataset."""
        dataset = gdal.OpenEx(self.address, gdal.OF_VECTOR)
        return dataset, dataset.GetLayer(self.sheet)

    @cached_property
    def plain_table(self) -> PlainTable | None:
        """The GeoPackage table whose rows are just the features, if there is one."""
        if not (self.is_plain and self.driver == "GPKG" and self.path and self.id_fields):
            return None
        try:
            _dataset, table = self.as_stored()
        except RuntimeError:  # only QGIS can read it
            return None
        geometry = table.GetGeometryColumn()
        return PlainTable(self.path, table.GetName(), table.GetFIDColumn(), geometry) if geometry else None

    def blocks_with(self, ids: np.ndarray, indices: Sequence[int]) -> Iterator[Block]:
        if self._is_read_once:
            return super().blocks_with(ids, indices)
        return self._read(QgsFeatureRequest().setFilterFids(ids.tolist()), indices)

    def blocks_where(self, condition: str, indices: Sequence[int]) -> Iterator[Block]:
        """The rows of a plain source for which this expression is true."""
        return self._read(QgsFeatureRequest().setFilterExpression(condition), indices)

    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        if self._is_read_once:
            return (Block(ids, [columns[index] for index in indices]) for ids, columns in self._in_memory)
        if list(indices) == [GEOMETRY] and self.plain_table and _has_arrow_stream():
            return self._stored_geometries(self.plain_table)
        return self._read(QgsFeatureRequest(self._request), indices)

    @cached_property
    def _in_memory(self) -> list[Block]:
        """Every field and the geometry, for a layer that could give other rows or ids if it were read again."""
        request = QgsFeatureRequest(self._request).setLimit(self.limit)  # so that a server sends no more
        with progress.share(0.9):
            blocks = list(self._counted(self._read(request, [*range(self.fields.count()), GEOMETRY])))
        ids = np.concatenate([np.empty(0, np.int64), *(block.ids for block in blocks)])
        if len(np.unique(ids)) == len(ids):
            return blocks
        # A view may repeat an id.
        return [Block(turn * BLOCK_ROWS + np.arange(len(each.ids)), each.columns) for turn, each in enumerate(blocks)]

    def _read(self, request: QgsFeatureRequest, indices: Sequence[int]) -> Iterator[Block]:
        request.setSubsetOfAttributes([index for index in indices if index != GEOMETRY])
        iterator = self._features.getFeatures(request)
        reused = [QgsFeature() for _ in range(BLOCK_ROWS)]  # new ones for each block would cost a third more
        while True:
            # Each step fills the next feature, and counts 1. These functions loop in C.
            reads = takewhile(bool, map(iterator.nextFeature, reused))
            count = sum(islice(reads, BLOCK_ROWS // 2))
            progress.allow_cancel()  # within a block too, which matters for a slow source
            features = reused[: count + sum(reads)]
            if not features:
                return
            ids = np.array(list(map(QgsFeature.id, features)), np.int64)
            yield Block(ids, [_column(features, index) for index in indices])
            progress.allow_cancel()

    def _stored_geometries(self, table: PlainTable) -> Iterator[Block]:
        """GDAL stops at a damaged geometry, which QGIS takes for none. At a damaged page, QGIS stops without a word."""
        done = 0
        rest = QgsFeatureRequest()
        try:
            for block in self._arrow_stream(table):
                yield block
                done += len(block.ids)
                rest.setFilterExpression(f"$id > {block.ids[-1]}")
        except RuntimeError as error:
            for block in self._read(rest, [GEOMETRY]):
                yield block
                done += len(block.ids)
            if done < self._promised:
                message = tr("“{layer}” is damaged, and cannot be read to its end. Copy or export it again.")
                raise QgsProcessingException(message.format(layer=self.name)) from error

    def _arrow_stream(self, table: PlainTable) -> Iterator[Block]:
        """It takes a fifth of QGIS's time. It is not used for fields, whose values it can alter."""
        _dataset, layer = self.as_stored()
        with gdal_exceptions():
            layer.SetIgnoredFields([column.name for column in layer.schema])
            stream = layer.GetArrowStreamAsNumPy([f"MAX_FEATURES_IN_BATCH={NUMERIC_BLOCK_ROWS}"])
        next_batch = gdal_exceptions()(stream.GetNextRecordBatch)
        with stream:
            while batch := next_batch():
                wkbs = [None if wkb is None else bytes(wkb) or None for wkb in batch[table.geometry].tolist()]
                yield Block(np.array(batch[table.key], np.int64), [wkbs])


@cache
def _has_arrow_stream() -> bool:
    """GDAL has it from 3.6 on, if its module for arrays was built for this numpy."""
    try:
        import_module("osgeo.gdal_array")
    except ImportError:
        return False
    return hasattr(ogr.Layer, "GetArrowStreamAsNumPy")


def _column(features: list[QgsFeature], index: int) -> list[Any]:
    if index == GEOMETRY:
        wkbs = map(QgsGeometry.asWkb, map(QgsFeature.geometry, features))
        return [wkb or None for wkb in map(QByteArray.data, wkbs)]
    values = list(map(itemgetter(index), features))
    if NULLABLE_TYPES.isdisjoint(map(type, values)):
        return values
    return [None if type(value) in NULLABLE_TYPES and value.isNull() else value for value in values]


def _has_steady_ids(layer: QgsVectorLayer) -> bool:
    """Whether an id means the same row at every reading. It need not in a view, or on a server."""
    if layer.providerType() != "ogr":
        return layer.providerType() in ("memory", "delimitedtext", "virtual")  # `capture` copies the last
    if layer.storageType() == "GPKG" and not layer.primaryKeyAttributes():  # its rows are numbered as they come
        return False
    stores = stored_at("ogr", layer.source().partition("|subset=")[0])
    is_one_table = len(stores) == 1 or layer.storageType() == "OpenFileGDB"
    return is_one_table and stores[0].path is not None and stores[0].path.exists()


def _name(layer: QgsVectorLayer, table: str) -> str:
    """The layer's name, made safe to show. QGIS names a layer after any piece of its address, even a password."""
    name = layer.name()
    address = layer.source()
    if address != redacted(address) and name in address:
        file = PurePath(address.partition("?")[0]).stem if address.startswith(("http", "/vsi")) else ""
        name = table or file or tr("Point layer")
    return redacted(name)
