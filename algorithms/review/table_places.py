"""Where the records of a review lie once it has been saved without geometry."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsWkbTypes

from ...core.origins import Origins, Traits
from ...core.records import Reason
from ...language import tr
from ..compat import NO_GEOMETRY
from ..read.coordinate_columns import CoordinateColumns
from ..read.crs import Transformer
from ..read.source import Source
from .fields import ReviewFields
from .own_fields import find_field
from .pairs import first_values, remembered_pairs
from .projections import Projections


def traits_of(source: Source) -> Traits | None:
    """What the source remembers, if it is a review that does. For the main thread."""
    index = ReviewFields(source.fields.names()).index("OUT_ORIGIN")
    origins = () if index is None else (str(row[index]) for row in source.sample)
    return next(filter(None, map(Traits.from_text, origins)), None)


def places_of_review(
    source: Source, named: list[str], crs: QgsCoordinateReferenceSystem, transform: Transformer
) -> TablePlaces | None:
    """None unless the source is such a table, or if the user names other columns than it remembers."""
    traits = traits_of(source) if QgsWkbTypes.geometryType(source.wkb_type) == NO_GEOMETRY else None
    if traits is None:
        return None
    remembered = {find_field(source, name) for pair in traits.coordinate_columns for name in pair[:2] if name}
    if not remembered.issuperset(map(source.field_index, named)):
        return None
    return TablePlaces(source, traits, crs, Projections(transform))


class TablePlaces(CoordinateColumns):
    """Each record lies where it stood when it was judged, unless its coordinate columns have been edited since."""

    def __init__(
        self, source: Source, traits: Traits, given_crs: QgsCoordinateReferenceSystem, projections: Projections
    ) -> None:
        self._traits = traits
        self._projections = projections
        self._remembered = remembered_pairs(source, traits, projections)
        self.wkb_type = QgsWkbTypes.Type.Point
        self.crs = projections.crs(traits.crs) if traits.crs else given_crs
        self._origin = ReviewFields(source.fields.names()).indices("OUT_ORIGIN")[0]
        self.columns = [self._origin, *(index for pair in self._remembered if pair for index in pair.indices)]
        remark = tr("Coordinates of “{layer}”: as the review remembers them, in {crs}.")
        self.remarks = [remark.format(layer=source.name, crs=self.crs.authid() or traits.crs or tr("no CRS"))]

    def coordinates_in(self, columns: Sequence[Sequence[Any]]) -> tuple[np.ndarray, np.ndarray]:
        cells = dict(zip(self.columns, map(list, columns)))
        origins = Origins.from_texts(cells[self._origin])
        crs = self._traits.crs
        places = origins.places.copy()
        for number, pair in enumerate(self._remembered):
            if pair:
                written = pair.places(cells)
                first = first_values(number, pair.crs, origins, crs, self._projections)
                is_edited = self._projections.gaps(first, written, pair.crs) > 1
                places[is_edited] = self._projections.reproject(written[is_edited], pair.crs, crs)
        return places, np.isnan(places).any(axis=1) * np.uint8(Reason.UNREADABLE)

    def conclude(self, xy: np.ndarray) -> list[str]:
        return []
