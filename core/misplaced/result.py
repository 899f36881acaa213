"""The detection of misplaced records."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...language import number, tr
from .. import progress
from ..columns import Column, counted, measured, repeated, texts
from ..detection import Detection
from ..origins import InputDescription, Labels, Origins, review_columns
from ..sorting import rank
from .bodies.parts import Parts
from .causes import CAUSES, Cause
from .claims import Verdicts
from .places.place_column import PlaceColumn
from .places.words import TextColumn, text_of
from .sentences import Facts


class UsedColumn(NamedTuple):
    """A column that was found to name places."""

    name: str
    is_start: bool  # only the first characters of its codes were used
    map_title: str  # of the gazetteer that it was held against, if any

    @classmethod
    def of(cls, place: PlaceColumn) -> UsedColumn:
        return cls(place.column.name, place.column.is_start, place.match.gazetteer.title if place.match else "")


@dataclass(frozen=True, eq=False)
class Misplaced(Detection):
    """A score is the distance to the place that accuses a record, or else to the main body. It is NaN off the globe.

    A threshold is the widest gap that does not detach a record.
    """

    sensitivity: str
    causes: np.ndarray  # a Cause
    verdicts: Verdicts
    map_fixes: np.ndarray  # the fixes of the rows that have one, in the coordinates of the metric
    finding_ids: np.ndarray  # from 0, the worst first; -1 for a row without a cause
    finding_sizes: np.ndarray  # the records in its finding
    stack_sizes: np.ndarray  # the records of its group on its very spot
    is_by_group: np.ndarray  # it is the body of its group that the row is detached from
    is_by_place: np.ndarray  # its score is the distance to a place that it names
    used_columns: list[UsedColumn]
    labels: dict[int, Labels]  # by row, what those columns say of each record that has a cause
    vouched: int  # the records that are far from the rest, but in a real remote place
    parts: Parts | None  # if the body falls into two, and no column says why

    @cached_property
    def fixes(self) -> np.ndarray:
        """x and y in the layer's CRS; NaN unless just one repair fits."""
        return self.verdicts.detail("fix")

    @property
    def homes(self) -> np.ndarray:
        """x and y of a record in the place that a row names, if it lies elsewhere; else NaN."""
        return self.verdicts.detail("home")

    def columns(self) -> list[Column]:
        crs = self.records.crs
        code = crs.name if re.fullmatch(r"\w+:\w+", crs.name) else crs.wkt
        origins = Origins.of(self.records.coordinates[:, :2], self.fixes).with_named_places(self.homes)
        origins = replace(origins, spare_labels=self.labels)
        fix_crss = repeated(code or None, len(self.records))
        return self.finding_columns() + review_columns(InputDescription(code, knows_fields=False), origins, fix_crss)

    def finding_columns(self) -> list[Column]:
        """The fields, but for those with which a review describes itself."""
        return [
            measured("OUT_DIST", self.scores),
            *self._verdict_columns(),
            texts("OUT_CAUSE", self.cause_codes()),
            measured("FIX_X", self.fixes[:, 0]),
            measured("FIX_Y", self.fixes[:, 1]),
            texts("OUT_NOTE", self.notes()),
            counted("FINDING", self.finding_ids + 1, self.finding_ids >= 0),
            texts("DECISION", np.full(len(self.records), None)),
        ]

    def cause_codes(self) -> np.ndarray:
        """For each row the code of its cause, or None."""
        return np.array([cause.code if cause else None for cause in Cause], object)[self.causes]

    def present_causes(self) -> list[Cause]:
        """Those that some record has, in their order of precedence."""
        return [CAUSES[number] for number in np.unique(self.causes)[::-1] if number != Cause.NONE]

    def notes(self) -> np.ndarray:
        notes = super().notes()
        for row in progress.steps(np.flatnonzero(self.causes).tolist()):
            notes[row] = sentence(self, row)
        return notes

    def _ranks_in(self, group: int, rows: np.ndarray) -> np.ndarray:
        """Outliers come first, and then the farthest. Off the globe is farther than anywhere on it."""
        scores = np.nan_to_num(self.scores[rows], nan=np.inf)
        is_outlier = self.is_outlier[rows]
        ranks = np.empty(len(rows), np.int32)
        ranks[is_outlier] = rank(scores[is_outlier])
        ranks[~is_outlier] = np.count_nonzero(is_outlier) + rank(scores[~is_outlier])
        return ranks


def labels_in(columns: Sequence[TextColumn], names: Collection[str], rows: np.ndarray) -> dict[int, Labels]:
    """By row, its values in the columns with these names."""
    labels: dict[int, Labels] = {}
    for column in (each for each in columns if each.name in names):
        progress.allow_cancel()
        for row, code in zip(rows.tolist(), column.codes[rows].tolist()):
            labels.setdefault(row, {})[column.name] = "" if code < 0 else text_of(column.values[code])
    return labels


def sentence(found: Misplaced, row: int) -> str:
    """The note on a row that has a cause."""
    facts = Facts(
        xy=found.records.coordinates[row],
        fix=found.fixes[row],
        gap=float(found.scores[row]),
        is_grouped=bool(found.is_by_group[row]),
        is_by_place=bool(found.is_by_place[row]),
        metric=found.metric,
        added=found.verdicts.facts(row),
    )
    parts = [CAUSES[found.causes[row]].about.sentence(facts)]
    if CAUSES[found.causes[row]].about.can_have_fix or not found.is_outlier[row]:
        return parts[0]
    if found.finding_sizes[row] > found.stack_sizes[row]:
        parts.append(tr("It is one of {count} that lie together.").format(count=number(found.finding_sizes[row])))
    elif found.stack_sizes[row] > 1:
        parts.append(tr("This spot has {count} records.").format(count=number(found.stack_sizes[row])))
    return " ".join(parts)
