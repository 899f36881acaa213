"""The summary table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsWkbTypes,
)

from ...core.wording import notes
from ..compat import field
from ..fields import joined
from ..output.table import Table
from ..read.labels import as_text
from ..read.points import PointReader


def summary(
    reader: PointReader, groups: Sequence[Any], own: dict[str, type[int | float]], values_of: Callable[[Any], list[Any]]
) -> Table:
    """A row for each group, with the detector's own columns. The group's values keep their type, for joins."""
    keys, wording = [reader.source.fields.at(index) for index in reader.group_fields], notes()
    values = reader.group_values
    if any(isinstance(value, (list, dict)) for row in values.values() for value in row):  # which few formats can store
        keys, values = (
            [field(key.name(), str) for key in keys],
            {k: list(map(as_text, row)) for k, row in values.items()},
        )
    kinds = {
        **dict.fromkeys(("FEATURES", "OUTLIERS", "INLIERS", "SKIPPED"), int),
        **own,
        "PERCENT": float,
        "OUT_NOTE": str,
    }
    fields = joined([*keys, *(field(*column) for column in kinds.items())])

    def row(group: Any) -> QgsFeature:
        counts, feature = group.counts, QgsFeature(fields)
        measures = [None] * (len(own) + 1) if group.reason else [*values_of(group), counts.percent]
        numbers = [counts.features, counts.outliers, counts.inliers, counts.skipped, *measures]
        feature.setAttributes([*values[group.label], *numbers, wording.get(group.reason)])
        return feature

    return Table(
        fields, QgsWkbTypes.Type.NoGeometry, QgsCoordinateReferenceSystem(), [list(map(row, groups))], None, {}
    )
