"""What the user has done in a review: decisions, typed fixes, comments, corrected labels, and `moves`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from math import isclose, isfinite
from typing import NamedTuple, TypeVar

import numpy as np

from ...core import progress
from ...core.records import Records
from ...core.space.metric import DEGREES
from ...language import number, shortened, tr
from ..attributes import text_in
from ..compat import QgsProcessingException
from ..tables.numbers import number_in, numbers_in
from . import earlier_versions
from .fields import SCORES, decision_in, find_fields
from .moves import Moves
from .places import ROUGHLY, Place, is_place, rounded_decimals, without_rounding
from .read import Review, Row, fix_in

FAR_FROM_ZERO = 10_000  # records this far out on a grid have no neighbour with coordinates as small as degrees
SAME_NUMBER = 1e-8  # as a share; a spreadsheet saves only the digits that it shows
MOST_NAMED = 5

Item = TypeVar("Item")


class Relabel(NamedTuple):
    """A value that the user has corrected."""

    name: str  # of its field in the delivery
    old: str
    new: str


@dataclass
class Entry:
    """What a review says of one record."""

    decision: str = ""
    comment: str = ""
    relabels: dict[int, Relabel] = field(default_factory=dict)  # by field
    fix: Place | None = None  # with NaN for a cell that holds no number
    is_typed: bool = False  # the user gave the fix, rather than the detector
    written_fix: str = ""  # for messages
    finding: str = ""

    @classmethod
    def of(cls, review: Review, cells: Row, decision_fields: list[int]) -> Entry:
        """With the user's words. Two decisions that differ are joined by a slash, which makes an unknown one."""
        decisions = [decision_in(text) or text for index in decision_fields if (text := text_in(cells[index]))]
        distinct = {decision.lower(): decision for decision in decisions}
        return cls(" / ".join(distinct.values()), review.fields.text("OUT_COMMENT", cells))


class RecordError(Exception):
    """What is wrong with one record, and the remedy. The text gets these values, and the name of the `{record}`."""

    def __init__(self, text: str, **values: str) -> None:
        self.message = partial(text.format, **values)


class Edits:
    """All that a review holds, by row."""

    def __init__(self, review: Review, records: Records) -> None:
        self.review = review
        self._projections = review.projections
        fields = review.fields
        noted = review.noted_rows()
        earlier_versions.forget_applied_moves(fields, noted.values())
        verdict = fields.indices("OUTLIER")[0]
        self.is_outlier = np.zeros(len(records), bool)
        self.is_outlier[list(noted)] = numbers_in([cells[verdict] or 0 for cells in noted.values()]) == 1
        joined = earlier_versions.joined_decision_fields(fields, noted.values(), len(records))
        decision_fields = fields.indices("DECISION") + joined
        self.entries: dict[int, Entry] = defaultdict(Entry)
        for row, cells in noted.items():
            progress.allow_cancel()
            entry = self.entries[row] = Entry.of(review, cells, decision_fields)
            if self.is_outlier[row] or entry.decision:
                entry.finding = fields.text("OUT_NOTE", cells) or self._finding_by_score(row, cells)

        to_move = {row for row, entry in self.entries.items() if entry.decision == "move"}
        self.moves = Moves(review, records, self.is_outlier, to_move)
        self.not_own = {*fields.ours, *joined, *self.moves.added_fields}  # the fields that the input did not have
        self.own_place_columns = [each for each in self.moves.place_columns if self.not_own.isdisjoint(each.indices)]
        for age, indices in enumerate(zip(fields.indices("FIX_X"), fields.indices("FIX_Y"))):
            self._read_fixes(noted, indices, is_newest=age == 0)
        self._read_relabels()
        entered = (row for row, entry in self.entries.items() if entry.decision or entry.is_typed)
        self.edited_rows = sorted({*entered, *self.moves.corrections, *self.moves.cleared})

    def _finding_by_score(self, row: int, cells: Row) -> str:
        index = max(self.review.fields.indices(*SCORES), default=None)
        if index is None or not self.is_outlier[row] or not isfinite(score := number_in(cells[index])):
            return ""
        finding = tr("An outlier, with {field} = {score}.")
        return finding.format(field=self.review.fields.names[index], score=number(score))

    def _read_fixes(self, noted: dict[int, Row], indices: tuple[int, int], is_newest: bool) -> None:
        """From one FIX_X and FIX_Y, of which 2.0.0 added a pair at each run. A typed fix goes before a proposal."""
        review, origins = self.review, self.moves.origins
        pairs = {row: [cells[index] for index in indices] for row, cells in noted.items()}
        rows = [row for row, pair in pairs.items() if any(map(text_in, pair))]
        mark = self.moves.description.text_form.decimal_mark
        crss = [review.fields.text("FIX_CRS", noted[row]) for row in rows]
        places = [fix_in([*pairs[row], crs], review.crs, self._projections, mark) for row, crs in zip(rows, crss)]
        as_written = np.array([place[:2] for place in places]).reshape(-1, 2)
        # A single fix that is the rounded proposal was typed so, unless the coordinates have been rounded too.
        own_decimals = rounded_decimals(origins.proposals[rows], as_written, fewest=2)
        decimals = [shown if own is None else own for own, shown in zip(own_decimals, self.moves.decimals_shown)]
        unrounded = without_rounding(origins.proposals[rows], as_written, decimals)

        for row, place, (x, y) in zip(rows, places, unrounded.tolist()):
            if review.description:
                is_typed = not all(map(partial(isclose, rel_tol=SAME_NUMBER), (x, y), origins.proposals[row]))
            else:
                notes = [text_in(noted[row][index]) for index in review.fields.indices("OUT_NOTE")]
                is_typed = not earlier_versions.is_quoted_in_notes(x, y, notes, origins.places[row].tolist())
            entry = self.entries[row]
            proposal_counts = not entry.fix and (is_newest or entry.decision == "move")
            if not entry.is_typed and (is_typed or proposal_counts):
                entry.fix, entry.is_typed = Place(x, y, place.crs), is_typed
                entry.written_fix = ", ".join(f"“{shortened(text_in(cell))}”" for cell in pairs[row])

    def _read_relabels(self) -> None:
        labels = self.moves.origins.labels
        names = sorted({name for each in labels.values() for name in each})
        fields = {name: find_fields(self.review.fields.names, [name])[0] for name in names}
        present = {name: index for name, index in fields.items() if index is not None}
        for row, values in self.review.rows(labels, list(present.values())):
            for (name, index), new in zip(present.items(), map(text_in, values)):
                old = labels[row].get(name, new)
                if old != new and not (old.isdecimal() and old.lstrip("0") == new):  # 007 in a workbook
                    self.entries[row].relabels[index] = Relabel(name, old, new)

    def for_each_row(self, rows: Iterable[int], work: Callable[[int], Item]) -> dict[int, Item]:
        """What the work gives, by row. If it raises a RecordError for any, the run stops and names the first few."""
        done = {}
        errors = {}
        for row in progress.steps(sorted(rows)):
            try:
                done[row] = work(row)
            except RecordError as error:
                errors[row] = error
        if not errors:
            return done
        lines = [tr("In “{layer}”:").format(layer=self.review.source.name)]
        lines += [error.message(record=name) for error, name in zip(errors.values(), self.first_names(list(errors)))]
        if len(errors) > MOST_NAMED:
            lines.append(tr("Further records with a problem: {count}.").format(count=number(len(errors) - MOST_NAMED)))
        raise QgsProcessingException("\n".join(lines))

    def first_names(self, rows: Sequence[int]) -> list[str]:
        """What a message calls the first few of these records, such as: site “Mill pond”."""
        heading, names = self.review.points.names(np.array(rows[:MOST_NAMED]))
        return [f"{heading} “{shortened(name)}”" for name in names]

    def to_carry(self, with_corrections: bool) -> dict[int, Entry]:
        """What a new review starts with. `with_corrections` makes a dragged point or edited columns a typed fix."""
        remarked = [row for row, entry in self.entries.items() if entry.comment or entry.relabels]
        found = self.for_each_row({*self.edited_rows, *remarked}, lambda row: self._carried(row, with_corrections))
        return {row: entry for row, entry in found.items() if entry != Entry()}

    def _carried(self, row: int, with_corrections: bool) -> Entry:
        entry = self.entries[row]
        words = Entry(entry.decision, entry.comment, entry.relabels)
        if with_corrections and entry.decision in ("", "keep", "move"):
            if row in self.moves.corrections:
                return replace(words, decision="move", fix=self.given_place(row), is_typed=True)
            if row in self.moves.cleared and entry.decision != "move" and not entry.is_typed:
                return replace(words, decision="blank")
        # A decision to move rests on the fix that the user saw, whatever the new run proposes.
        if not entry.fix or not (entry.is_typed or entry.decision == "move"):
            return words
        if not isfinite(entry.fix.x + entry.fix.y):
            message = tr("{record} has the fix {fix}, which is not two numbers. Correct or clear its FIX_X and FIX_Y.")
            raise RecordError(message, fix=entry.written_fix)
        return replace(words, fix=entry.fix, is_typed=entry.is_typed)

    def given_place(self, row: int) -> Place | None:
        """Where the user has put the record, if anywhere. Raises unless all the ways in which they did so agree."""
        given = self.moves.corrections.get(row, {})
        if self.entries[row].is_typed and self.entries[row].decision != "keep":
            given = {tr("in FIX_X and FIX_Y"): self.fix_place(row), **given}
        for where, place in given.items():
            if not self._can_be(place):
                message = tr("{record} has new coordinates {where} that cannot be a place. Correct them.")
                raise RecordError(message, where=where)
        for here, there in combinations(given, 2):
            first, second = (self._projections.xy(given[where], self.review.crs) for where in (here, there))
            if self._projections.gaps(first, second, self.review.crs) > ROUGHLY:
                message = tr("{record} has one new place {here} and another {there}. Make them agree, or undo one.")
                raise RecordError(message, here=here, there=there)
        return next(iter(given.values()), None)

    def fix_place(self, row: int) -> Place:
        """Raises if the record has no fix, or if that cannot be a place."""
        fix = self.entries[row].fix
        if not fix:
            raise RecordError(tr("{record} is to be moved, but has no place. Fill in its FIX_X and FIX_Y."))
        if fix.crs and not self._projections.crs(fix.crs).isValid():
            message = tr("{record} has the FIX_CRS “{crs}”, which QGIS does not know. Write one such as EPSG:4326.")
            raise RecordError(message, crs=shortened(fix.crs))
        if self._is_in_degrees_by_mistake(fix):
            if self._is_among_the_records(in_degrees := fix._replace(crs=DEGREES)):
                return in_degrees
        elif self._can_be(fix):
            return fix
        message = tr(
            "{record} has the fix {fix}, which cannot be its place in {crs}. "
            "Correct FIX_X and FIX_Y, or name their CRS in FIX_CRS."
        )
        raise RecordError(message, fix=self.entries[row].written_fix, crs=fix.crs or tr("no CRS"))

    def _can_be(self, place: Place) -> bool:
        """Whether it lies on the globe, and can be written in the layer and in all its coordinate columns."""
        targets = {self.review.crs, self.moves.description.crs, *(each.crs for each in self.moves.place_columns)}
        fits = (is_place(self._projections.xy(place, crs), self._projections.described(crs)) for crs in targets)
        return self._projections.is_on_the_globe(place) and all(fits)

    def _is_in_degrees_by_mistake(self, place: Place) -> bool:
        if not (self._projections.described(place.crs).base and abs(place.x) <= 180 and abs(place.y) <= 90):
            return False
        centre = self._projections.reproject(self._box.mean(axis=0, keepdims=True), self.review.crs, place.crs)
        return bool(np.abs(centre).max() > FAR_FROM_ZERO)

    def _is_among_the_records(self, place: Place) -> bool:
        low, high = self._box
        margin = (high - low).max()
        xy = self._projections.xy(place, self.review.crs)
        return bool(((low - margin <= xy) & (xy <= high + margin)).all())

    @cached_property
    def _box(self) -> np.ndarray:
        """The lower and the upper corner around the inliers; NaN if there are none."""
        places = self.moves.places[~self.is_outlier & np.isfinite(self.moves.places).all(axis=1)]
        return np.array([places.min(axis=0), places.max(axis=0)]) if len(places) else np.full((2, 2), np.nan)
