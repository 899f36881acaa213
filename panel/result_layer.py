"""What a layer says of the run that made it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cache, cached_property
from math import isfinite, nan
from sys import intern
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingContext,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..algorithms.attributes import as_text, text_in, value_for
from ..algorithms.compat import QgsCsException, QgsProcessingException
from ..algorithms.metadata import listed, stored_settings
from ..algorithms.read.crs import Transformer
from ..algorithms.read.geometry_column import Locator
from ..algorithms.read.layer_source import LayerSource
from ..algorithms.read.names import describing_fields, description, naming_field
from ..algorithms.read.record_reader import RecordReader
from ..algorithms.review.fields import LONGEST_NAME_IN_SHAPEFILE, SCORES, ReviewFields, added_by_format
from ..algorithms.review.places import Projections
from ..algorithms.review.read import description_of, fix_in, locate_records
from ..algorithms.tables import TableError
from ..algorithms.tables.dialect import guarded, unguarded
from ..algorithms.tables.numbers import number_in, numbers_in, x_and_y
from ..core import progress
from ..core.column_types import NAMING_SAMPLE
from ..core.origins import LONGEST, ROW, Origins, split_labels, with_labels
from ..core.records import Records
from ..core.space.metric import DEGREES
from ..language import folded, tr


def project() -> Any:
    """The stubs say that there may be none."""
    return QgsProject.instance()


def in_crs(
    point: QgsPointXY, source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem
) -> QgsPointXY | None:
    """None if it has no place there."""
    with suppress(QgsCsException):
        return QgsCoordinateTransform(source, target, project()).transform(point)
    return None


def newest_score(fields: ReviewFields) -> str | None:
    """NTHDIST or LOF, if the newest run on the layer added one."""
    added = {index: name for name in (*SCORES, "OUT_CAUSE") if (index := fields.index(name)) is not None}
    newest = added[max(added)] if added else None
    return newest if newest in SCORES else None


def _loaded_layer(short_address: str) -> QgsVectorLayer | None:
    """Either the address or the layer may name the only table of a file, where the other does not."""
    for layer in project().mapLayers().values() if short_address else ():
        if isinstance(layer, QgsVectorLayer) and layer.isValid():
            own = LayerSource(layer, None, QgsProcessingContext()).short_address
            if short_address in (own, own.partition("|")[0]) or short_address.partition("|")[0] == own:
                return layer
    return None


class Result:
    """A result layer as it is at one moment. It keeps no hold on the layer, so another thread may read it."""

    def __init__(self, layer: QgsVectorLayer, settings: dict[str, str] | None = None) -> None:
        """`settings` take the place of those in its metadata."""
        source = LayerSource(layer, None, QgsProcessingContext())
        self.layer_fields = layer.fields()
        self.description = description_of(source)
        self.fields = ReviewFields(self.layer_fields.names(), self.description)
        self.settings = stored_settings(layer) if settings is None else settings
        self.is_spatial = layer.isSpatial()
        self.is_filtered = bool(layer.subsetString())
        self._source = source
        self._features = QgsVectorLayerFeatureSource(layer)
        self._places: dict[int, np.ndarray] = {}  # by field, the one that each record names

        sample = list(self.features(QgsFeatureRequest().setLimit(NAMING_SAMPLE)))
        self._is_empty = not sample
        self.name_field = self.field_named(self.settings.get("LABEL_FIELD", ""))
        if self.name_field is None:
            self.name_field = naming_field(self.layer_fields, sample, self.fields.ours)
        self.group_fields = self._fields_named(listed(self.settings, "GROUP_FIELD"))
        shown_anyway = {*self.fields.ours, *self.group_fields, self.name_field}
        self.describing_fields = describing_fields(self.layer_fields, sample, shown_anyway)
        self.place_fields = self._fields_named(listed(self.settings, "PLACE_FIELDS_USED"))
        stored = self.description.coordinate_columns if self.description else ()
        self._coordinate_fields = self._fields_named([name for each in stored for name in (*each[:2], *each.parts)])

        self.transform = Transformer(layer.transformContext(), planar=True)
        self.projections = Projections(self.transform)
        use_z = self.settings.get("USE_Z") == "true"
        named = [self.settings[name] for name in ("X_FIELD", "Y_FIELD") if name in self.settings]
        crs = QgsCoordinateReferenceSystem(self.settings.get("CRS", ""))
        try:
            self.points = self._reader(locate_records(source, use_z, named, crs, self.transform), use_z)
        except QgsProcessingException:  # it has lost its heights or its coordinate columns
            self.points = self._reader(Locator(source, use_z=False))
        source.capture()

        reference = _loaded_layer(self.settings.get("REFERENCE", ""))
        shared = {name: self.settings.get(name, "") for name in ("GROUP_FIELD", "CRS", "USE_Z")}
        self.reference: Result | None = None if reference is None else Result(reference, shared)

    def _reader(self, locator: Locator, use_z: bool = False) -> RecordReader:
        fields: dict[str, Any] = {"group_fields": self.group_fields, "name_field": self.name_field}
        return RecordReader(self._source, locator, self.transform, use_z=use_z, **fields)

    # All the records

    @cached_property
    def records(self) -> Records:
        """As a run or Apply reads them. The first use reads the layer through."""
        if self._is_empty:
            return Records.of(np.empty((0, 2)))
        try:
            return self.points.read(with_shapes=True)
        except (QgsProcessingException, TableError):  # without its coordinates, a table can still be listed
            self.points = self._reader(Locator(self._source, use_z=False))
            return self.points.read()

    @property
    def ids(self) -> np.ndarray:
        return self.points.ids if len(self.records) else np.empty(0, np.int64)

    @property
    def crs(self) -> QgsCoordinateReferenceSystem:
        """That of a table may be known only once `records` has been read."""
        return self.points.locator.crs

    def numbers(self, *ours: str) -> np.ndarray:
        """A row for each of these fields of ours, with the value of each record. NaN if there is none."""
        numbers = np.full((len(ours), len(self.records)), nan)
        indices = {row: index for row, name in enumerate(ours) if (index := self.fields.index(name)) is not None}
        for ids, columns in self._source.blocks(list(indices.values())) if indices else ():
            numbers[np.ix_(list(indices), self.points.rows_of(ids))] = list(map(numbers_in, columns))
        return numbers

    def texts(self, indices: Sequence[int]) -> np.ndarray:
        """For each record, its values in these fields as one text."""
        texts = np.full(len(self.records), "", object)
        for ids, columns in self._source.blocks(indices) if indices else ():
            texts[self.points.rows_of(ids)] = [intern(description(values)) for values in zip(*columns)]
        return texts

    def is_of_place(self, index: int, place: str) -> np.ndarray:
        """Whether each record names this place, in any spelling. The first use of a field reads the layer through."""
        if index not in self._places:
            self._places[index] = np.array(list(map(cache(folded), self.texts([index]))), object)
        return np.asarray(self._places[index] == folded(place))

    def most_suspect(self, count: int, skipped: Sequence[int]) -> list[int]:
        """The ids of so many records, other than the skipped ones. A review without scores has ranks."""
        (ranks,) = -self.numbers("OUT_SCORE") if self.column_name("OUT_SCORE") else self.numbers("OUT_RANK")
        rows = np.flatnonzero(~np.isnan(ranks) & ~np.isin(self.ids, skipped))
        return [int(self.ids[row]) for row in rows[ranks[rows].argsort(kind="stable")[:count]]]

    def features(self, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
        # An iterator that is left open holds one of the layer's few connections.
        with closing(self._features.getFeatures(request)) as features:
            for feature in features:
                progress.allow_cancel()
                yield feature

    def field_named(self, name: str) -> int | None:
        """The field that had this name in the run's input."""
        indices = (self.layer_fields.lookupField(each) for each in (name, name[:LONGEST_NAME_IN_SHAPEFILE]))
        return next((index for index in indices if index >= 0), None)

    def _fields_named(self, names: list[str]) -> list[int]:
        return [index for name in names if name and (index := self.field_named(name)) is not None]

    def column_name(self, ours: str) -> str:
        """The name that one of our fields really got. Empty if the layer lacks it."""
        index = self.fields.index(ours)
        return "" if index is None else self.layer_fields.at(index).name()

    # One record

    def text(self, feature: QgsFeature, ours: str) -> str:
        """The value of one of our fields. Empty if there is none."""
        index = self.fields.index(ours)
        return "" if index is None else self.cell(feature, index)

    def cell(self, feature: QgsFeature, index: int) -> str:
        text = text_in(feature[index])
        return unguarded([text])[0] if self._source.driver == "CSV" else text

    def as_stored(self, index: int, text: str) -> Any:
        """The value that a field gets for this text. Raises ValueError, with the reason, if it cannot hold it."""
        field = self.layer_fields.at(index)
        if self._source.driver == "ESRI Shapefile" and len(text.encode()) > LONGEST:
            raise ValueError(tr("That is too long for a Shapefile. Shorten it, or export the review as a GeoPackage."))
        try:
            return value_for(field, guarded(text) if self._source.driver == "CSV" else text)
        except ValueError:
            raise ValueError(tr("“{field}” cannot hold “{value}”.").format(field=field.name(), value=text)) from None

    def corrected(self, feature: QgsFeature, index: int, text: str) -> dict[int, Any]:
        """The values, by field, that give a record another label and let it remember the delivered one."""
        if index in self._coordinate_fields:
            raise ValueError(tr("To move the record, type its coordinates into the box below."))
        values = {index: self.as_stored(index, text)}
        origin_field = self.fields.index("OUT_ORIGIN")
        origin, labels = split_labels(self.text(feature, "OUT_ORIGIN"))
        if origin_field is None or not origin:
            return values
        edited = next((name for name in labels if self.field_named(name) == index), self.fields.names[index])
        labels.setdefault(edited, self.cell(feature, index))
        now = {name: self.cell(feature, each) for name in labels if (each := self.field_named(name)) is not None}
        changed = {name: old for name, old in labels.items() if name == edited or now.get(name, old) != old}
        return values | {origin_field: self.as_stored(origin_field, with_labels(origin, changed, labels))}

    def delivered(self, feature: QgsFeature, index: int) -> str:
        """The value that a field had before any correction."""
        labels = split_labels(self.text(feature, "OUT_ORIGIN"))[1]
        return next((labels[name] for name in labels if self.field_named(name) == index), self.cell(feature, index))

    def identity(self, feature: QgsFeature) -> str:
        """Unlike its id, this stays when the layer is saved, if the review knows the record's row."""
        origin = split_labels(self.text(feature, "OUT_ORIGIN"))[0]
        return origin if re.search(rf"{ROW}[1-9]", origin) else f"{feature.id()} {origin}"

    def number(self, feature: QgsFeature, ours: str) -> float:
        """The value of one of our fields. NaN if there is none."""
        index = self.fields.index(ours)
        return nan if index is None else number_in(feature[index])

    def name(self, feature: QgsFeature) -> str:
        name = None if self.name_field is None else as_text(feature[self.name_field])
        return name or f"#{feature.id()}"

    def spoken_of(self, feature: QgsFeature) -> list[int]:
        """The record's own fields that its note names, in the order in which it does."""
        note = self.text(feature, "OUT_NOTE")
        starts = {}
        for index, name in enumerate(self.fields.names):
            end = r"(?!\w)" if len(name) != LONGEST_NAME_IN_SHAPEFILE else ""
            if index not in self.fields.ours and (found := re.search(rf"(?<!\w){re.escape(name)}{end}", note)):
                starts[index] = found.start()
        return sorted(starts, key=starts.__getitem__)

    def place_field(self, feature: QgsFeature) -> int | None:
        """The field with the place that the note quotes, or had when the record was judged."""
        note = folded(self.text(feature, "OUT_NOTE"))
        for index in self.spoken_of(feature):
            value = folded(self.delivered(feature, index))[:20]  # a note cuts a long one short
            if value and re.search(rf"{folded(self.fields.names[index])}\w* (\w+ ){{0,2}}{value}", note):
                return index
        return None

    def own_fields(self, feature: QgsFeature) -> list[int]:
        """Those that have a value: first what the note speaks of, then the name, the places and the coordinates."""
        spoken = self.spoken_of(feature)
        if not spoken and self.text(feature, "OUT_NOTE"):  # it is about the coordinates
            spoken = self._coordinate_fields
        order = [*spoken, self.name_field, *self.place_fields, *self._coordinate_fields, *range(len(self.fields.names))]
        not_own = set(self.fields.ours)
        if self.description:
            not_own |= added_by_format(self.fields.names, self.description, self._source.driver, False)
        own = [index for index in dict.fromkeys(order) if index is not None and index not in not_own]
        return [index for index in own if self.cell(feature, index)]

    # Places, all in `crs`

    def geometry(self, feature: QgsFeature) -> QgsGeometry:
        """That of a table's row is the point at which Apply would find it."""
        with suppress(QgsProcessingException):  # the row was added after the reading
            if not self.is_spatial and len(self.records):
                return self.geometry_at(self.points.rows_of(np.array([feature.id()]))[0])
        return feature.geometry()

    def geometry_at(self, row: int) -> QgsGeometry:
        if self.records.shapes:
            return next(self.features(QgsFeatureRequest(int(self.ids[row]))), QgsFeature()).geometry()
        x, y = self.records.coordinates[row, :2].tolist()
        return QgsGeometry.fromPointXY(QgsPointXY(x, y)) if isfinite(x + y) else QgsGeometry()

    def fix(self, feature: QgsFeature) -> QgsPointXY | None:
        """Where the feature is to be moved to."""
        cells = [self.text(feature, name) for name in ("FIX_X", "FIX_Y", "FIX_CRS")]
        decimal_mark = self.description.text_form.decimal_mark if self.description else "."
        return self._point(*fix_in(cells, self.projections.text_of(self.crs), self.projections, decimal_mark))

    def named_place(self, feature: QgsFeature) -> QgsPointXY | None:
        """The place that the record names, if it lies far from there."""
        x, y = Origins.from_texts([self.text(feature, "OUT_ORIGIN")]).named_places.get(0, (nan, nan))
        return self._point(x, y, self.description.crs) if self.description else None

    def typed_place(self, text: str) -> QgsPointXY | None:
        """From a latitude and a longitude, or from x and y in the layer's CRS. None if the text is neither."""
        own = self.projections.text_of(self.crs)
        for crs in [DEGREES, own] if self.records.crs.base else [own]:
            cells = x_and_y(text.strip(), x_is_first=not self.projections.described(crs).is_geographic)
            place = fix_in([*cells, crs], own, self.projections, ".")
            if self.projections.is_on_the_globe(place):
                return self._point(*place)
        return None

    def _point(self, x: float, y: float, crs: str) -> QgsPointXY | None:
        return in_crs(QgsPointXY(x, y), self.projections.crs(crs), self.crs) if isfinite(x + y) else None
