"""What the user has done in a review: decisions, typed fixes, dragged points and edited coordinate columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...core.space.metric import DEGREES
from ...language import number, shortened, tr
from ..compat import QgsProcessingException
from ..read.records import RecordReader
from .history import Correction, History
from .pairs import ColumnPair
from .projections import LOOSELY, Place, Projections, is_place
from .reader import ReviewReader

FAR_FROM_ZERO = 10_000  # records this far out on a grid have no neighbour with coordinates as small as degrees
MOST_NAMED = 5


class Fix(NamedTuple):
    place: Place  # with NaN for a cell that holds no number
    is_typed: bool  # rather than proposed by the detector
    written: str  # for messages


@dataclass(frozen=True)
class Work:
    """What a review holds. Its arrays and dictionaries are by row."""

    review: ReviewReader
    places: np.ndarray  # where the records lie now
    history: History
    not_own: set[int]  # the fields that the input did not have
    is_outlier: np.ndarray
    findings: dict[int, str]  # of the outliers, and of the other records with a decision
    decisions: dict[int, str]
    fixes: dict[int, Fix]

    @property
    def projections(self) -> Projections:
        return self.review.projections

    @property
    def crs(self) -> str:
        return self.review.crs

    @cached_property
    def rows_worked_on(self) -> list[int]:
        typed = (row for row, fix in self.fixes.items() if fix.is_typed)
        return sorted({*self.decisions, *self.history.corrections, *self.history.cleared, *typed})

    @property
    def own_pairs(self) -> list[ColumnPair]:
        """The input's own columns that hold the places."""
        return [pair for pair in self.history.pairs if self.not_own.isdisjoint(pair.indices)]

    def has_typed_fix(self, row: int) -> bool:
        return row in self.fixes and self.fixes[row].is_typed

    def given_place(self, row: int, with_typed_fix: bool = True) -> Place | None:
        """Where the user has put the record, if anywhere. Raises unless all the ways in which they did so agree."""
        corrections = self.history.corrections.get(row, [])
        if with_typed_fix and self.has_typed_fix(row):
            corrections = [Correction(self.fix_place(row), tr("in FIX_X and FIX_Y")), *corrections]
        for correction in corrections:
            self._check(correction)
        for first, second in combinations(corrections, 2):
            first_xy, second_xy = (self.projections.xy(each.place, self.crs) for each in (first, second))
            if self.projections.gaps(first_xy, second_xy, self.crs) > LOOSELY:
                message = tr("{record} has one new place {here} and another {there}. Make them agree, or undo one.")
                raise RecordError(message.format(record="{record}", here=first.where, there=second.where))
        return corrections[0].place if corrections else None

    def fix_place(self, row: int) -> Place:
        """Raises if the record's fix cannot be a place."""
        place, _, written = self.fixes[row]
        if place.crs and not self.projections.crs(place.crs).isValid():
            message = tr("{record} has the FIX_CRS “{crs}”, which QGIS does not know. Write one such as EPSG:4326.")
            raise RecordError(message.format(record="{record}", crs=shortened(place.crs)))
        if self._is_in_degrees_by_mistake(place):
            place = Place(place.x, place.y, DEGREES)
            is_good = self._is_among_the_records(place)
        else:
            is_good = self._can_be(place)
        if not is_good:
            message = tr(
                "{record} has the fix {fix}, which cannot be its place in {crs}. "
                "Correct FIX_X and FIX_Y, or name their CRS in FIX_CRS."
            )
            crs = self.fixes[row].place.crs or tr("no CRS")
            raise RecordError(message.format(record="{record}", fix=written, crs=crs))
        return place

    def _check(self, correction: Correction) -> None:
        if not self._can_be(correction.place):
            message = tr("{record} has new coordinates {where} that cannot be a place. Correct them.")
            raise RecordError(message.format(record="{record}", where=correction.where))

    def _can_be(self, place: Place) -> bool:
        """Whether it lies on the globe, and can be written in the layer and in each pair of columns."""
        if not self.projections.is_on_the_globe(place):
            return False
        targets = {self.crs, self.history.traits.crs, *(pair.crs for pair in self.history.pairs)}
        return all(is_place(self.projections.xy(place, crs), self.projections.described(crs)) for crs in targets)

    def _is_in_degrees_by_mistake(self, place: Place) -> bool:
        if not (self.projections.described(place.crs).base and abs(place.x) <= 180 and abs(place.y) <= 90):
            return False
        centre = self.projections.reproject(self._box.mean(axis=0, keepdims=True), self.crs, place.crs)
        return bool(np.abs(centre).max() > FAR_FROM_ZERO)

    def _is_among_the_records(self, place: Place) -> bool:
        low, high = self._box
        margin = (high - low).max()
        xy = self.projections.xy(place, self.crs)
        return bool(((low - margin <= xy) & (xy <= high + margin)).all())

    @cached_property
    def _box(self) -> np.ndarray:
        """The lower and the upper corner around the inliers; NaN if there are none."""
        places = self.places[~self.is_outlier & np.isfinite(self.places).all(axis=1)]
        return np.array([places.min(axis=0), places.max(axis=0)]) if len(places) else np.full((2, 2), np.nan)


class RecordError(Exception):
    """What is wrong with one record, and the remedy. `{record}` in its text stands for the record's name."""


def stop_for(errors: dict[int, RecordError], reader: RecordReader) -> None:
    """Stop the run if there are any errors, naming the first few records. The errors are by row."""
    if not errors:
        return
    rows = sorted(errors)[:MOST_NAMED]
    lines = [str(errors[row]).replace("{record}", name, 1) for row, name in zip(rows, names_for_message(rows, reader))]
    if len(errors) > len(rows):
        lines.append(tr("Further records with a problem: {count}.").format(count=number(len(errors) - len(rows))))
    raise QgsProcessingException("\n".join([tr("In “{layer}”:").format(layer=reader.source.name), *lines]))


def names_for_message(rows: Sequence[int], reader: RecordReader) -> list[str]:
    """What to call these records, such as: site “Mill pond”."""
    heading, names = reader.names(np.array(rows))
    return [f"{heading} “{shortened(name)}”" for name in names]
