"""A source that QGIS reads: a layer, with its selection, filter, unsaved edits, joins and virtual fields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path, PurePath
from typing import Any, cast

import numpy as np
from qgis.core import (
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsVectorDataProvider,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsVectorLayerSelectedFeatureSource,
)

from ...core import progress
from ...language import tr
from ..data_sources import address_parts, read_by
from ..messages import redacted
from ..tables.block import BLOCK_ROWS, Block
from ..tables.header import SAMPLE_ROWS
from .feature_pool import FeaturePool
from .source import Source

READS_PER_BATCH = 10  # Cancel is heard between them, which matters for a slow source


class LayerSource(Source):
    """`definition` is the parameter's value, which may ask for the selection, a filter or a limit."""

    def __init__(self, layer: QgsVectorLayer, definition: object, context: QgsProcessingContext) -> None:
        provider = cast(QgsVectorDataProvider, layer.dataProvider())
        parts = address_parts(layer)
        self._layer = layer
        self.fields = layer.fields()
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
        limit = getattr(definition, "featureLimit", -1)
        expression = getattr(definition, "filterExpression", "")  # QGIS 3.32
        self._request = QgsFeatureRequest().setLimit(limit)
        if expression:
            self._request.setFilterExpression(expression).setExpressionContext(context.expressionContext())

        # An option that is not known here may change what is read.
        options = {name for name, value in parts.items() if value is not None and value != ""}
        is_table = bool(self.path) and len(self.stores) == 1 and options <= {"path", "layerName", "layerId"}
        is_altered = layer.isModified() or self.fields.count() != provider.fields().count()
        is_narrowed = layer.subsetString() or self._selected_only or expression or limit >= 0
        self.is_as_stored = not (is_altered or is_narrowed)  # no edit, join, filter, selection or limit
        self.is_plain = (is_table or layer.providerType() == "memory") and self.is_as_stored
        self.id_fields = layer.primaryKeyAttributes() if self.is_plain else []

    @cached_property
    def first_rows(self) -> dict[int, list[Any]]:
        """The sample, by id."""
        request = QgsFeatureRequest().setLimit(SAMPLE_ROWS).setFlags(QgsFeatureRequest.Flag.NoGeometry)
        return {feature.id(): feature.attributes() for feature in self._layer.getFeatures(request)}

    @property
    def sample(self) -> list[list[Any]]:
        return list(self.first_rows.values())

    def capture(self) -> None:
        layer = self._layer
        del self._layer
        # Not counted sooner, because QGIS reads a text file through to do so.
        self.count = max(0, layer.selectedFeatureCount() if self._selected_only else layer.featureCount())
        if self._request.limit() >= 0:
            self.count = min(self.count, self._request.limit())
        features = QgsVectorLayerSelectedFeatureSource(layer) if self._selected_only else layer
        if layer.providerType() == "virtual":  # which reads from other live layers, and numbers its rows anew each time
            features = features.materialize(QgsFeatureRequest())  # type: ignore[assignment]
        self._features = QgsVectorLayerFeatureSource(features) if isinstance(features, QgsVectorLayer) else features

    def request(self) -> QgsFeatureRequest:
        return QgsFeatureRequest(self._request)

    def batches(self, request: QgsFeatureRequest) -> Iterator[list[QgsFeature]]:
        features = self._features.getFeatures(request)
        pool = FeaturePool(self.fields)
        countdown = progress.Countdown(self.count)
        while batch := _read_into(pool.take(BLOCK_ROWS), features):
            yield batch
            countdown.advance(len(batch))

    def blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        for batch in self.batches(self.request().setSubsetOfAttributes(list(indices))):
            yield Block(ids_of(batch), columns_of(batch, indices))


def _read_into(pool: list[QgsFeature], features: QgsFeatureIterator) -> list[QgsFeature]:
    # Each step fills the next feature of the pool, and counts 1. These functions loop in C.
    reads = takewhile(bool, map(features.nextFeature, pool))
    count = 0
    for _ in range(READS_PER_BATCH):
        progress.allow_cancel()
        count += sum(islice(reads, BLOCK_ROWS // READS_PER_BATCH))
    return pool[:count]


def columns_of(batch: Sequence[QgsFeature], indices: Sequence[int]) -> list[Sequence[Any]]:
    return [[feature[index] for feature in batch] for index in indices]


def ids_of(batch: Sequence[QgsFeature]) -> np.ndarray:
    return np.array(list(map(QgsFeature.id, batch)), np.int64)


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
