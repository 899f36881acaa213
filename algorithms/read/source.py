"""A layer parameter, as a snapshot that the worker thread can read even after the layer is removed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import cycle, islice, takewhile
from pathlib import Path, PurePath
from typing import cast

from osgeo import gdal, ogr
from qgis.core import (
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsVectorDataProvider,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsVectorLayerSelectedFeatureSource,
)

from ...core import progress
from ...language import tr
from ..compat import QgsProcessingException, field, gdal_exceptions
from ..errors import redacted
from ..fields import joined
from ..storage import address_parts, read_by

BATCH = 2000


class Source:
    """Made on the main thread. After `capture`, it holds no layer."""

    def __init__(self, layer: QgsVectorLayer, definition: object, context: QgsProcessingContext) -> None:
        self._layer, self._parts = layer, address_parts(layer)
        self.fields, self.wkb_type, self.crs = layer.fields(), layer.wkbType(), layer.crs()
        self.stores = read_by(layer, context.project())
        self.name = _name(layer, self.stores[0].table if self.stores else "")
        self.display_expression, self.display_field = layer.displayExpression(), layer.displayField()
        self.expression_context = QgsExpressionContext(QgsExpressionContextUtils.globalProjectLayerScopes(layer))
        provider = cast(QgsVectorDataProvider, layer.dataProvider())
        self.driver, self.encoding = layer.storageType() if layer.providerType() == "ogr" else "", provider.encoding()
        is_file = self.driver and not self._parts.get("vsiPrefix") and Path(self._parts.get("path") or "").is_file()
        self.path = Path(self._parts["path"]) if is_file else None
        table = f"|layername={self._parts['layerName']}" if self._parts.get("layerName") else ""
        self.short_address = f"{self.path.name}{table}" if self.path else f"<{self.name}>"
        self.has_own_crs = bool(self.path) and layer.crs() == provider.crs()

        self._selected_only = getattr(definition, "selectedFeaturesOnly", False)
        self._request = QgsFeatureRequest().setLimit(getattr(definition, "featureLimit", -1))
        if expression := getattr(definition, "filterExpression", ""):  # QGIS 3.32
            self._request.setFilterExpression(expression).setExpressionContext(context.expressionContext())
        self.count = max(0, layer.selectedFeatureCount() if self._selected_only else layer.featureCount())
        if self._request.limit() >= 0:
            self.count = min(self.count, self._request.limit())
        if self.driver in ("XLSX", "ODS"):
            self._take_header_from_first_row(layer)
        # Whether the features are the rows of one stored table, so that ids can be trusted. Anything unknown says no.
        options = {name for name, value in self._parts.items() if value is not None and value != ""}
        is_table = self.path and len(self.stores) == 1 and options <= {"path", "layerName", "layerId"}
        self.is_plain = bool(is_table or layer.providerType() == "memory") and not (
            layer.isModified()
            or layer.subsetString()
            or self.fields.count() != provider.fields().count()
            or self._selected_only
            or expression
            or self._request.limit() >= 0
        )
        self.id_fields = layer.primaryKeyAttributes() if self.is_plain else []

    def stamp(self) -> list[tuple[int, int]]:
        """Differs once the file, or one that belongs to it, has been written to."""
        files = (self.path, Path(f"{self.path}-wal"), self.path.with_suffix(".dbf")) if self.path else ()
        return [(state.st_mtime_ns, state.st_size) for state in map(Path.stat, filter(Path.exists, files))]

    def capture(self) -> None:
        layer = self._layer
        del self._layer
        features = QgsVectorLayerSelectedFeatureSource(layer) if self._selected_only else layer
        if layer.providerType() == "virtual":  # which reads from other live layers, and numbers its rows anew each time
            features = features.materialize(QgsFeatureRequest())  # type: ignore[assignment]
        self._features = QgsVectorLayerFeatureSource(features) if isinstance(features, QgsVectorLayer) else features

    def request(self) -> QgsFeatureRequest:
        return QgsFeatureRequest(self._request)

    def batches(self, request: QgsFeatureRequest) -> Iterator[list[QgsFeature]]:
        """Each batch overwrites the features of the one before, because making new ones costs a fifth more."""
        features, left, pool = self._features.getFeatures(request), self.count, [QgsFeature() for _ in range(BATCH)]
        reads = takewhile(bool, map(features.nextFeature, cycle(pool)))

        def read_tenth() -> int:
            progress.advance(0)  # so that Cancel is heard from a slow source too
            return sum(islice(reads, BATCH // 10))

        while count := sum(read_tenth() for _ in range(10)):
            yield pool[:count]
            progress.advance(count / max(left, count))
            left -= count

    def field_index(self, name: str) -> int:
        if (index := self.fields.lookupField(name)) < 0:
            message = tr("“{layer}” has no field “{field}”. Choose one of: {fields}")
            raise QgsProcessingException(
                message.format(layer=self.name, field=name, fields=", ".join(self.fields.names()))
            )
        return index

    def as_stored(self) -> tuple[gdal.Dataset, ogr.Layer]:
        """The file at `path` as GDAL sees it. The layer lives as long as the dataset."""
        with gdal_exceptions():
            dataset = gdal.OpenEx(str(self.path), gdal.OF_VECTOR)
            return dataset, dataset.GetLayer(self._parts.get("layerName") or self._parts.get("layerId") or 0)

    def _take_header_from_first_row(self, layer: QgsVectorLayer) -> None:
        """GDAL sees no header in a sheet that is all text, or that starts with empty rows."""
        header = next((row for row in layer.getFeatures() if any(row.attributes())), None)
        if header is None or not all(re.fullmatch(r"Field\d+", name) for name in self.fields.names()):
            return
        self.fields = joined(
            field(str(name or each.name()), str) for name, each in zip(header.attributes(), self.fields.toList())
        )
        self._request.combineFilterExpression(f"$id > {header.id()}")
        self.display_expression, self.count = "", self.count - 1


def _name(layer: QgsVectorLayer, table: str) -> str:
    """QGIS names a layer after any piece of its address, be that a password."""
    name, address = layer.name(), layer.source()
    if address != redacted(address) and name in address:
        file = PurePath(address.partition("?")[0]).stem if address.startswith(("http", "/vsi")) else ""
        name = table or file or tr("Point layer")
    return redacted(name)
