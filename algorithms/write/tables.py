"""What the vector outputs hold: a source with added columns, or a summary."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, repeat
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsProcessingUtils,
    QgsWkbTypes,
)

from ...core import progress
from ...core.analysis import Analysis, Group
from ...core.points import Reason
from ...report.reasons import notes
from ..compat import field
from ..read.points import PointReader, as_text
from ..read.source import Source


@dataclass(frozen=True)
class Column:
    """A field to add, with a value for each row. It is NULL where `known` is false."""

    name: str
    kind: type[int | float | str]
    values: np.ndarray
    known: np.ndarray


@dataclass(frozen=True)
class Table:
    """A layer to be written."""

    fields: QgsFields
    wkb_type: Any
    crs: QgsCoordinateReferenceSystem
    batches: Iterable[list[QgsFeature]]
    source: Source | None  # of its first fields
    added: dict[str, str]  # the names that the added columns really got

    def rises(self, index: int, least: int) -> bool:
        """Whether this field holds whole numbers from `least` up, which rise from row to row."""
        if not self.source or index in self.source.id_fields:
            return bool(self.source)
        request = self.source.request().setSubsetOfAttributes([index]).setFlags(QgsFeatureRequest.Flag.NoGeometry)
        with progress.share(0.1):
            for batch in self.source.batches(request):
                for value in (feature[index] for feature in batch):
                    if type(value) is not int or value < least:
                        return False
                    least = value + 1
        return True


def joined(fields: Iterable[QgsField]) -> QgsFields:
    """A name that is taken, in any letter case, gets _2, _3 and so on."""
    result = QgsFields()
    for each in fields:
        one = QgsFields()
        one.append(each)
        result = QgsProcessingUtils.combineFields(result, one)
    return result


def free_name(wanted: str, fields: QgsFields) -> str:
    return joined([*fields.toList(), field(wanted, int)]).at(fields.count()).name()


def extended(reader: PointReader, columns: list[Column], wanted: np.ndarray | None = None) -> Table:
    """The features of a source, or those of the wanted rows, with further fields."""
    source, first = reader.source, reader.source.fields.count()

    def batches() -> Iterator[list[QgsFeature]]:
        # Each `map` loops in C, which saves a third of the time.
        for batch, rows in reader.features():
            if wanted is not None:
                batch, rows = list(compress(batch, wanted[rows].tolist())), rows[wanted[rows]]
            deque(map(QgsFeature.resizeAttributes, batch, repeat(first + len(columns))), 0)
            for index, column in enumerate(columns, start=first):
                known = column.known[rows]
                features, values = compress(batch, known.tolist()), column.values[rows[known]].tolist()
                deque(map(QgsFeature.setAttribute, features, repeat(index), values), 0)
            yield batch

    fields = joined([*source.fields.toList(), *(field(column.name, column.kind) for column in columns)])
    added = dict(zip((column.name for column in columns), fields.names()[first:]))
    return Table(fields, source.wkb_type, source.crs, batches(), source, added)


def measured(name: str, values: np.ndarray) -> Column:
    """NULL where they are NaN."""
    return Column(name, float, values, ~np.isnan(values))


def verdicts(analysis: Analysis, score_field: str) -> list[Column]:
    judged, wording = analysis.points.usable, np.array([notes().get(reason) for reason in Reason], object)
    return [
        Column(score_field, float, analysis.scores, judged),
        Column("OUTLIER", int, analysis.is_outlier.view("u1"), judged),
        Column("OUT_RANK", int, analysis.ranks, judged),
        Column("OUT_NOTE", str, wording[analysis.points.reasons], ~judged),
    ]


def summary(analysis: Analysis, reader: PointReader) -> Table:
    """A row for each group. The group's value keeps its type, for joins."""
    values, wording = reader.group_values, notes()
    key = [reader.source.fields.at(reader.source.fields.lookupField(reader.group_field))] if reader.group_field else []
    if any(isinstance(value, (list, dict)) for value in values.values()):  # which few formats can store
        key, values = [field(key[0].name(), str)], {label: as_text(value) for label, value in values.items()}
    counts = [field(name, int) for name in ("FEATURES", "OUTLIERS", "INLIERS", "SKIPPED", "NEIGHBORS")]
    fields = joined([*key, *counts, field("THRESHOLD", float), field("PERCENT", float), field("OUT_NOTE", str)])

    def row(group: Group) -> QgsFeature:
        counts, result, feature = group.counts, group.result, QgsFeature(fields)
        feature.setAttributes(
            [
                *([values[group.label]] if key else []),
                *(counts.features, counts.outliers, counts.inliers, counts.skipped),
                *([result.neighbors, result.threshold, counts.percent] if result else [None] * 3),
                wording.get(group.reason),
            ]
        )
        return feature

    rows = [list(map(row, analysis.groups))]
    return Table(fields, QgsWkbTypes.Type.NoGeometry, QgsCoordinateReferenceSystem(), rows, None, {})
