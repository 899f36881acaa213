"""What a layer says of the run that made it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cache, cached_property
from math import isfinite, nan
from typing import Any, cast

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
    QgsReferencedPointXY,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..algorithms.attributes import as_text, text_in, value_for
from ..algorithms.compat import QgsProcessingException
from ..algorithms.metadata import listed, stored_settings
from ..algorithms.read.crs import Transformer
from ..algorithms.read.geometry_column import SHAPE_GEOMETRIES, Locator, shapes_of
from ..algorithms.read.layer_source import LayerSource
from ..algorithms.read.names import describing_fields, naming_field
from ..algorithms.review.fields import LONGEST_NAME_IN_SHAPEFILE, SCORES, ReviewFields, added_by_format
from ..algorithms.review.places import Projections, crs_text
from ..algorithms.review.read import description_of, fix_in, locate_records
from ..algorithms.tables import TableError
from ..algorithms.tables.block import GEOMETRY
from ..algorithms.tables.coordinates import typed_cells
from ..algorithms.tables.dialect import guarded, unguarded
from ..algorithms.tables.numbers import number_in, numbers_in
from ..core import progress
from ..core.column_types import NAMING_SAMPLE
from ..core.misplaced.text import folded
from ..core.origins import LONGEST, ROW, Origins, split_labels, with_labels
from ..core.space.geometry import inner_points
from ..core.space.metric import DEGREES, Crs
from ..language import tr


def newest_score(fields: ReviewFields) -> str | None:
    """NTHDIST or LOF, if the newest run on the layer added one."""
    added = {index: name for name in (*SCORES, "OUT_CAUSE") if (index := fields.index(name)) is not None}
    newest = added[max(added)] if added else None
    return newest if newest in SCORES else None


def _goes_by(layer: QgsVectorLayer, short_address: str) -> bool:
    """One of the two may name the only table of a file, where the other does not."""
    own = LayerSource(layer, None, QgsProcessingContext()).short_address
    return short_address in (own, own.partition("|")[0]) or short_address.partition("|")[0] == own


class Result:
    """A result layer as it is at one moment. It keeps no hold on the layer, so another thread may read it."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        source = LayerSource(layer, None, QgsProcessingContext())
        self.layer_fields = layer.fields()
        self.description = description_of(source)
        self.fields = ReviewFields(self.layer_fields.names(), self.description)
        self.settings = stored_settings(layer)
        self.is_spatial = layer.isSpatial()
        self.is_filtered = bool(layer.subsetString())
        self._storage = layer.storageType()
        self._has_shapes = layer.geometryType() in SHAPE_GEOMETRIES
        stored = self.description.coordinate_columns if self.description else ()
        named = (self.field_named(name) for each in stored for name in (*each[:2], *each.parts) if name)
        self._coordinate_fields = [index for index in named if index is not None]
        self._added_by_format = set[int]()
        if self.description:
            self._added_by_format = added_by_format(self.fields.names, self.description, source.driver, False)
        self._source = QgsVectorLayerFeatureSource(layer)

        sample = list(self.features(QgsFeatureRequest().setLimit(NAMING_SAMPLE)))
        self.name_field = self.field_named(self.settings.get("LABEL_FIELD", ""))
        if self.name_field is None:
            self.name_field = naming_field(self.layer_fields, sample, self.fields.ours)
        self.group_fields = self._fields_named("GROUP_FIELD")
        shown_anyway = {*self.fields.ours, *self.group_fields, self.name_field}
        self.describing_fields = describing_fields(self.layer_fields, sample, shown_anyway)
        self.place_fields = self._fields_named("PLACE_FIELDS_USED")

        transform = Transformer(layer.transformContext(), planar=True)
        self._projections = Projections(transform)
        self._use_z = self.settings.get("USE_Z") == "true"
        self._locator = Locator(source, self._use_z)
        self._table = source
        self._ids_by_place: dict[int, dict[str, np.ndarray]] = {}  # by field
        if not self.is_spatial:
            given = filter(None, (self.settings.get(name) for name in ("X_FIELD", "Y_FIELD")))
            crs = QgsCoordinateReferenceSystem(self.settings.get("CRS", ""))
            with suppress(QgsProcessingException):  # its records then have no place on the map
                self._locator = locate_records(source, False, list(given), crs, transform)
        source.capture()

    @cached_property
    def locator(self) -> Locator:
        """As Apply's. For a table, the first use may read the layer through."""
        with suppress(QgsProcessingException, TableError):
            self._locator.decide()
        return self._locator

    @property
    def crs(self) -> QgsCoordinateReferenceSystem:
        return self.locator.crs

    @property
    def described_crs(self) -> Crs:
        return self._projections.described(self._projections.text_of(self.crs))

    def features(self, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
        # An iterator that is left open holds one of the layer's few connections.
        with closing(self._source.getFeatures(request)) as features:
            for count, feature in enumerate(features):
                if count % 1000 == 0:
                    progress.allow_cancel()
                yield feature

    def field_named(self, name: str) -> int | None:
        """The field that had this name in the run's input."""
        indices = (self.layer_fields.lookupField(each) for each in (name, name[:LONGEST_NAME_IN_SHAPEFILE]))
        return next((index for index in indices if index >= 0), None)

    def loaded_reference(self) -> QgsVectorLayer | None:
        """The run's reference layer, if the project has it. Call it on the main thread."""
        address = self.settings.get("REFERENCE", "")
        for layer in cast(QgsProject, QgsProject.instance()).mapLayers().values() if address else ():
            if isinstance(layer, QgsVectorLayer) and layer.isValid() and _goes_by(layer, address):
                return layer
        return None

    def column_name(self, ours: str) -> str:
        """The name that one of our fields really got. Empty if the layer lacks it."""
        index = self.fields.index(ours)
        return "" if index is None else self.layer_fields.at(index).name()

    def text(self, feature: QgsFeature, ours: str) -> str:
        """The value of one of our fields. Empty if there is none."""
        index = self.fields.index(ours)
        return "" if index is None else self.cell(feature, index)

    def cell(self, feature: QgsFeature, index: int) -> str:
        text = text_in(feature[index])
        return unguarded([text])[0] if self._storage == "CSV" else text

    def as_stored(self, index: int, text: str) -> Any:
        """The value that a field gets for this text. Raises ValueError, with the reason, if it cannot hold it."""
        field = self.layer_fields.at(index)
        if self._storage == "ESRI Shapefile" and len(text.encode()) > LONGEST:
            raise ValueError(tr("That is too long for a Shapefile. Shorten it, or export the review as a GeoPackage."))
        try:
            return value_for(field, guarded(text) if self._storage == "CSV" else text)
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
        fields = {name: self.field_named(name) for name in labels}
        if index not in fields.values():
            fields[self.fields.names[index]] = index
            labels[self.fields.names[index]] = self.cell(feature, index)
        changed = {
            name: labels[name]
            for name, each in fields.items()
            if each is not None and (each == index or labels[name] != self.cell(feature, each))
        }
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

    def _fields_named(self, setting: str) -> list[int]:
        """The fields that a setting of the run lists."""
        found = map(self.field_named, listed(self.settings, setting))
        return [index for index in found if index is not None]

    def own_fields(self, feature: QgsFeature) -> list[int]:
        """Those that have a value: first what the note speaks of, then the name, the places and the coordinates."""
        spoken = self.spoken_of(feature)
        if not spoken and self.text(feature, "OUT_NOTE"):  # it is about the coordinates
            spoken = self._coordinate_fields
        order = [*spoken, self.name_field, *self.place_fields, *self._coordinate_fields, *range(len(self.fields.names))]
        own = [index for index in dict.fromkeys(order) if index is not None and index not in self.fields.ours]
        return [index for index in own if index not in self._added_by_format and self.cell(feature, index)]

    def geometry(self, feature: QgsFeature) -> QgsGeometry:
        """In `crs`. That of a table's row is the point at which Apply would find it."""
        if self.is_spatial:
            return feature.geometry()
        ids, places = self.places
        row = min(int(ids.searchsorted(feature.id())), len(ids) - 1)
        x, y = places[row].tolist() if ids[row] == feature.id() else (nan, nan)
        return QgsGeometry.fromPointXY(QgsPointXY(x, y)) if isfinite(x + y) else QgsGeometry()

    def fix(self, feature: QgsFeature) -> QgsReferencedPointXY | None:
        """Where the feature is to be moved to, in the CRS that it is written in."""
        cells = [self.text(feature, name) for name in ("FIX_X", "FIX_Y", "FIX_CRS")]
        decimal_mark = self.description.text_form.decimal_mark if self.description else "."
        x, y, crs = fix_in(cells, self._projections.text_of(self.crs), self._projections, decimal_mark)
        return QgsReferencedPointXY(QgsPointXY(x, y), self._projections.crs(crs)) if isfinite(x + y) else None

    def typed_place(self, text: str) -> QgsReferencedPointXY | None:
        """From a latitude and a longitude, or from x and y in the layer's CRS. None if the text is neither."""
        projections = self._projections
        own = projections.text_of(self.crs)
        is_projected = self.described_crs.base and not self.described_crs.is_geographic
        for crs in [DEGREES, own] if is_projected else [own]:
            cells = typed_cells(text, in_degrees=projections.described(crs).is_geographic)
            place = fix_in([*cells, crs], own, projections, ".")
            if projections.is_on_the_globe(place):
                return QgsReferencedPointXY(QgsPointXY(place.x, place.y), projections.crs(crs))
        return None

    def fix_values(self, point: QgsPointXY, crs: QgsCoordinateReferenceSystem) -> dict[int, Any]:
        """The values that make this point a feature's fix, by field index. They are in the layer's CRS."""
        fix = QgsCoordinateTransform(crs, self.crs, QgsProject.instance()).transform(point)
        values = {"FIX_X": fix.x(), "FIX_Y": fix.y(), "FIX_CRS": crs_text(self.crs) or None}
        return {index: value for name, value in values.items() if (index := self.fields.index(name)) is not None}

    def named_place(self, feature: QgsFeature) -> QgsReferencedPointXY | None:
        """The place that the record names, if it lies far from there."""
        place = Origins.from_texts([self.text(feature, "OUT_ORIGIN")]).named_places.get(0)
        if self.description is None or place is None:
            return None
        crs = self._projections.crs(self.description.crs) if self.description.crs else self.crs
        return QgsReferencedPointXY(QgsPointXY(*place), crs)

    def ids_with(self, index: int, place: str) -> np.ndarray:
        """Of the records that name this place, in any spelling. The first use of a field reads the layer through."""
        if index not in self._ids_by_place:
            by_place = defaultdict(list)
            fold = cache(folded)
            for ids, (cells,) in self._table.blocks([index]):
                for each, text in zip(ids.tolist(), map(text_in, cells)):
                    by_place[fold(text)].append(each)
            self._ids_by_place[index] = {name: np.array(ids) for name, ids in by_place.items()}
        return self._ids_by_place[index].get(folded(place), np.empty(0, np.int64))

    def most_suspect(self, count: int, skipped: Sequence[int]) -> list[int]:
        """The ids of so many records, other than the skipped ones. A review without scores has ranks."""
        name, sign = ("OUT_SCORE", -1) if self.column_name("OUT_SCORE") else ("OUT_RANK", 1)
        best = np.empty((0, 2))
        for ids, (cells,) in self._table.blocks(self.fields.indices(name)[:1]) if self.column_name(name) else ():
            block = np.column_stack([sign * numbers_in(cells), ids])
            best = np.concatenate([best, block[~np.isnan(block[:, 0]) & ~np.isin(ids, skipped)]])
            best = best[best[:, 0].argsort(kind="stable")[:count]]
        return [int(each) for each in best[:, 1]]

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """The ids of all records, sorted, and the coordinates of each in `crs`. The first use reads the layer."""
        all_ids = [np.array([np.iinfo(np.int64).min])]  # so that they are never empty
        places = [np.full((1, 3 if self._use_z else 2), nan)]
        indices = [GEOMETRY] if self.is_spatial else self.locator.columns
        for ids, columns in self._table.blocks(indices) if indices else ():
            all_ids.append(ids)
            if self._has_shapes:
                places.append(inner_points(shapes_of(columns[0]), self.described_crs))
            else:
                places.append(self.locator.coordinates_in(columns)[0])
        order = np.concatenate(all_ids).argsort()
        return np.concatenate(all_ids)[order], np.concatenate(places)[order]
