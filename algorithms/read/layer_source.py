"""A source that QGIS reads: a layer, with its selection, filter, unsaved edits, joins and virtual fields.

Features become blocks here. GDAL reads just one thing instead of QGIS: the geometry of a plain GeoPackage table.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from itertools import islice, takewhile
from operator import itemgetter
from pathlib import Path, PurePath
from typing import Any, cast

import numpy as np
from osgeo import gdal, ogr
from qgis.core import (
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingContext,
    QgsVectorDataProvider,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsVectorLayerSelectedFeatureSource,
)
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QTime, QVariant

from ...core import progress
from ...language import tr
from ..compat import QgsProcessingException, gdal_exceptions
from ..data_sources import address_parts, read_by, stored_at
from ..messages import redacted
from ..tables.block import BLOCK_ROWS, GEOMETRY, NUMERIC_BLOCK_ROWS, Block
from ..tables.header import SAMPLE_ROWS
from .source import Source

READS_PER_BLOCK = 2  # Cancel is heard between them, which matters for a slow source
NULLABLE_TYPES = {QVariant, QByteArray, QDate, QDateTime, QTime}  # in which QGIS may give a NULL


class LayerSource(Source):
    """`definition` is the parameter's value, which may ask for the selection, a filter or a limit."""

    def __init__(self, layer: QgsVectorLayer, definition: object, context: QgsProcessingContext) -> None:
        provider = cast(QgsVectorDataProvider, layer.dataProvider())
        parts = address_parts(layer)
        self.layer = layer  # until `capture`
        self.fields = layer.fields()
        self.stored_fields = provider.fields()
        self.wkb_type = layer.wkbType()
        self.crs = layer.crs()
        self.stores = read_by(layer, context.project())
        self.name = _name(layer, self.stores[0].table if self.stores else "")
        self.display_expression = layer.displayExpression()
        self.display_field = layer.displayField()
        self.expression_context = QgsExpressionContext(QgsExpressionContextUtils.globalProjectLayerScopes(layer))

        self.driver = layer.storageType() if layer.providerType() == "ogr" else ""
        self.encoding = "utf-8" if provider.encoding() in ("System", "") else provider.encoding()
        self.path = _file_on_disk(parts) if self.driver else None
        self.address = layer.source().partition("|")[0] if self.driver else ""  # as GDAL takes it
        self.sheet = parts.get("layerName") or parts.get("layerId") or 0
        self.has_own_crs = bool(self.path) and layer.crs() == provider.crs()
        table = f"|layername={parts['layerName']}" if parts.get("layerName") else ""
        self.short_address = f"{self.path.name}{table}" if self.path else f"<{self.name}>"

        self._selected_only = getattr(definition, "selectedFeaturesOnly", False)
        self.limit = getattr(definition, "featureLimit", -1)
        expression = getattr(definition, "filterExpression", "")  # QGIS 3.32
        self._request = QgsFeatureRequest()
        if expression:
            self._request.setFilterExpression(expression).setExpressionContext(context.expressionContext())

        # An option that is not known here may change what is read.
        options = {name for name, value in parts.items() if value is not None and value != ""}
        is_table = bool(self.path) and len(self.stores) == 1 and options <= {"path", "layerName", "layerId"}
        is_altered = layer.isModified() or self.fields.count() != self.stored_fields.count()
        is_narrowed = layer.subsetString() or self._selected_only or expression or self.limit >= 0
        self.is_as_stored = not (is_altered or is_narrowed)  # no edit, join, filter, selection or limit
        self.is_plain = (is_table or layer.providerType() == "memory") and self.is_as_stored
        self.id_fields = layer.primaryKeyAttributes() if self.is_plain else []
        self._has_steady_ids = _has_steady_ids(layer)
        edit_buffer = layer.editBuffer()
        self.edits = edit_buffer.changedAttributeValues() if edit_buffer else {}

    @cached_property
    def first_rows(self) -> dict[int, list[Any]]:
        """The sample, by id."""
        request = QgsFeatureRequest().setLimit(SAMPLE_ROWS).setFlags(QgsFeatureRequest.Flag.NoGeometry)
        return {feature.id(): feature.attributes() for feature in self.layer.getFeatures(request)}

    @property
    def sample(self) -> list[list[Any]]:
        return list(self.first_rows.values())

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

    @cached_property
    def plain_table(self) -> PlainTable | None:
        """The GeoPackage table whose rows are just the features, if there is one."""
        if not (self.is_plain and self.driver == "GPKG" and self.path and self.id_fields):
            return None
        try:
            _dataset, table = self.as_stored()
        except RuntimeError:  # only QGIS can read it
            return None
        if not table.GetGeometryColumn():
            return None
        return PlainTable(self.path, table.GetName(), table.GetFIDColumn(), table.GetGeometryColumn())

    def blocks_with(self, ids: np.ndarray, indices: Sequence[int]) -> Iterator[Block]:
        if not self._has_steady_ids:
            return super().blocks_with(ids, indices)
        return self._read(QgsFeatureRequest().setFilterFids(ids.tolist()), indices)

    def blocks_where(self, condition: str, indices: Sequence[int]) -> Iterator[Block]:
        """The rows of a plain source for which this expression is true."""
        return self._read(QgsFeatureRequest().setFilterExpression(condition), indices)

    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        if not self._has_steady_ids:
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
        while features := _read_into(reused, iterator):
            ids = np.array(list(map(QgsFeature.id, features)), np.int64)
            yield Block(ids, [_column(features, index) for index in indices])

    def _stored_geometries(self, table: PlainTable) -> Iterator[Block]:
        """GDAL stops at a damaged geometry, which QGIS takes for none. At a damaged page, QGIS stops without a word."""
        done = 0
        rest = QgsFeatureRequest()
        try:
            for block in table.geometries():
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


@dataclass(frozen=True)
class PlainTable:
    """A GeoPackage table, with the names of its key and its geometry column."""

    path: Path
    name: str
    key: str
    geometry: str

    def geometries(self) -> Iterator[Block]:
        """GDAL's Arrow stream takes a fifth of QGIS's time. It is not used for fields, whose values it can alter."""
        with gdal_exceptions():
            dataset = gdal.OpenEx(str(self.path), gdal.OF_VECTOR)
            layer = dataset.GetLayerByName(self.name)
            layer.SetIgnoredFields([column.name for column in layer.schema])
            stream = layer.GetArrowStreamAsNumPy([f"MAX_FEATURES_IN_BATCH={NUMERIC_BLOCK_ROWS}"])
        next_batch = gdal_exceptions()(stream.GetNextRecordBatch)
        with stream:
            while batch := next_batch():
                wkbs = [None if wkb is None else bytes(wkb) or None for wkb in batch[self.geometry].tolist()]
                yield Block(np.array(batch[self.key], np.int64), [wkbs])


@cache
def _has_arrow_stream() -> bool:
    """GDAL has it from 3.6 on, if its module for arrays was built for this numpy."""
    try:
        import_module("osgeo.gdal_array")
    except ImportError:
        return False
    return hasattr(ogr.Layer, "GetArrowStreamAsNumPy")


def _read_into(reused: list[QgsFeature], iterator: QgsFeatureIterator) -> list[QgsFeature]:
    # Each step fills the next feature, and counts 1. These functions loop in C.
    reads = takewhile(bool, map(iterator.nextFeature, reused))
    count = 0
    for _ in range(READS_PER_BLOCK):
        progress.allow_cancel()
        count += sum(islice(reads, BLOCK_ROWS // READS_PER_BLOCK))
    return reused[:count]


def _column(features: list[QgsFeature], index: int) -> list[Any]:
    if index == GEOMETRY:
        wkbs = map(QgsGeometry.asWkb, map(QgsFeature.geometry, features))
        return [wkb or None for wkb in map(QByteArray.data, wkbs)]
    values = list(map(itemgetter(index), features))
    if NULLABLE_TYPES.isdisjoint(map(type, values)):
        return values
    return [None if type(value) in NULLABLE_TYPES and value.isNull() else value for value in values]


def _has_steady_ids(layer: QgsVectorLayer) -> bool:
    """Whether an id means the same row at every reading. It need not in a view, in a query, or on a server."""
    if layer.providerType() != "ogr":
        return layer.providerType() in ("memory", "delimitedtext", "virtual")  # `capture` copies the last
    if re.search(r"^\s*(select|with)\b", layer.subsetString(), re.IGNORECASE | re.MULTILINE):
        return False
    if layer.storageType() == "GPKG" and not layer.primaryKeyAttributes():  # its rows are numbered as they come
        return False
    stores = stored_at("ogr", layer.source().partition("|subset=")[0])
    is_one_table = len(stores) == 1 or layer.storageType() == "OpenFileGDB"
    return is_one_table and stores[0].path is not None and stores[0].path.exists()


def _file_on_disk(parts: dict[str, Any]) -> Path | None:
    path = Path(parts.get("path") or "")
    return path if path.is_file() and not parts.get("vsiPrefix") else None


def _name(layer: QgsVectorLayer, table: str) -> str:
    """The layer's name, made safe to show. QGIS names a layer after any piece of its address, even a password."""
    name = layer.name()
    address = layer.source()
    if address != redacted(address) and name in address:
        file = PurePath(address.partition("?")[0]).stem if address.startswith(("http", "/vsi")) else ""
        name = table or file or tr("Point layer")
    return redacted(name)
