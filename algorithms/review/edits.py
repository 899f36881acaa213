"""What the user has done in a review: decisions, typed fixes, comments, corrected labels, and `moves`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from math import isfinite
from typing import Any, Callable, NamedTuple, TypeVar

import numpy as np

from ...core import progress
from ...core.origins import Labels
from ...core.records import Records
from ...core.space.geometry import inner_points
from ...core.space.metric import DEGREES
from ...language import number, shortened, tr
from ..attributes import text_in
from ..compat import QgsProcessingException
from ..read.record_reader import RecordReader
from ..tables.numbers import number_in, numbers_in
from . import earlier_versions
from .fields import SCORES, ReviewFields, decision_in, find_fields
from .moves import Moves, moves_from_origins, moves_without_origins
from .place_columns import PlaceColumns
from .places import ROUGHLY, Correction, Place, Projections, is_place, rounded_decimals, without_rounding
from .read import Review, filled, fix_in

NEEDED = ("OUTLIER", "OUT_NOTE", "FIX_X", "FIX_Y", "FIX_CRS", "OUT_COMMENT", *SCORES)
FAR_FROM_ZERO = 10_000  # records this far out on a grid have no neighbour with coordinates as small as degrees
MOST_NAMED = 5

Item = TypeVar("Item")
FieldValues = dict[int, list[Any]]  # by field, the value of each record


class Fix(NamedTuple):
    place: Place  # with NaN for a cell that holds no number
    is_typed: bool  # rather than proposed by the detector
    written: str  # for messages


class Relabel(NamedTuple):
    """A value that the user has corrected."""

    name: str  # of its field in the delivery
    old: str
    new: str


@dataclass(frozen=True)
class Edits:
    """What a review holds. Its arrays and dictionaries are by row."""

    review: Review
    projections: Projections
    crs: str  # of the review
    places: np.ndarray  # where the records lie now
    moves: Moves
    not_own: set[int]  # the fields that the input did not have
    is_outlier: np.ndarray
    findings: dict[int, str]  # of the outliers, and of the other records with a decision
    decisions: dict[int, str]
    fixes: dict[int, Fix]
    comments: dict[int, str]
    relabels: dict[int, dict[int, Relabel]]  # by row, and then by field

    @cached_property
    def edited_rows(self) -> list[int]:
        typed = (row for row, fix in self.fixes.items() if fix.is_typed)
        return sorted({*self.decisions, *self.moves.corrections, *self.moves.cleared, *typed})

    @property
    def own_place_columns(self) -> list[PlaceColumns]:
        """The input's own columns that hold the places."""
        return [each for each in self.moves.place_columns if self.not_own.isdisjoint(each.indices)]

    def has_typed_fix(self, row: int) -> bool:
        return row in self.fixes and self.fixes[row].is_typed

    def given_place(self, row: int, with_typed_fix: bool = True) -> Place | None:
        """Where the user has put the record, if anywhere. Raises unless all the ways in which they did so agree."""
        corrections = self.moves.corrections.get(row, [])
        if with_typed_fix and self.has_typed_fix(row):
            corrections = [Correction(self.fix_place(row), tr("in FIX_X and FIX_Y")), *corrections]
        for correction in corrections:
            if not self._can_be(correction.place):
                message = tr("{record} has new coordinates {where} that cannot be a place. Correct them.")
                raise RecordError(message, where=correction.where)
        for first, second in combinations(corrections, 2):
            first_xy, second_xy = (self.projections.xy(each.place, self.crs) for each in (first, second))
            if self.projections.gaps(first_xy, second_xy, self.crs) > ROUGHLY:
                message = tr("{record} has one new place {here} and another {there}. Make them agree, or undo one.")
                raise RecordError(message, here=first.where, there=second.where)
        return corrections[0].place if corrections else None

    def fix_place(self, row: int) -> Place:
        """Raises if the record's fix cannot be a place."""
        place, _, written = self.fixes[row]
        if place.crs and not self.projections.crs(place.crs).isValid():
            message = tr("{record} has the FIX_CRS “{crs}”, which QGIS does not know. Write one such as EPSG:4326.")
            raise RecordError(message, crs=shortened(place.crs))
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
            raise RecordError(message, fix=written, crs=crs)
        return place

    def _can_be(self, place: Place) -> bool:
        """Whether it lies on the globe, and can be written in the layer and in all its coordinate columns."""
        if not self.projections.is_on_the_globe(place):
            return False
        targets = {self.crs, self.moves.description.crs, *(each.crs for each in self.moves.place_columns)}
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
    """What is wrong with one record, and the remedy. The text gets these values, and the name of the `{record}`."""

    def __init__(self, text: str, **values: str) -> None:
        self.message = partial(text.format, **values)


def for_each_row(rows: Iterable[int], work: Callable[[int], Item], reader: RecordReader) -> dict[int, Item]:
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
    first = list(errors)[:MOST_NAMED]
    names = names_for_message(first, reader)
    lines = [errors[row].message(record=name) for row, name in zip(first, names)]
    if len(errors) > len(first):
        lines.append(tr("Further records with a problem: {count}.").format(count=number(len(errors) - len(first))))
    raise QgsProcessingException("\n".join([tr("In “{layer}”:").format(layer=reader.source.name), *lines]))


def names_for_message(rows: Sequence[int], reader: RecordReader) -> list[str]:
    """What to call these records, such as: site “Mill pond”."""
    heading, names = reader.names(np.array(rows))
    return [f"{heading} “{shortened(name)}”" for name in names]


def read_edits(review: Review, records: Records) -> Edits:
    fields = review.fields
    places = _places(review, records)
    former_place = earlier_versions.former_place_field(fields)
    indices = [index for name in NEEDED for index in fields.indices(name)] + fields.named("DECISION")
    cells = review.cells_of_findings(indices if former_place is None else [*indices, former_place])
    if former_place is not None:
        earlier_versions.forget_applied_moves(fields, cells, former_place)

    verdicts = cells[fields.indices("OUTLIER")[0]]
    is_outlier = numbers_in([verdict or 0 for verdict in verdicts]) == 1
    decision_fields = fields.indices("DECISION") + earlier_versions.joined_decision_fields(fields, cells)
    decisions = decisions_in(cells[index] for index in decision_fields)
    if review.description:
        moves = moves_from_origins(review, review.description, places, is_outlier)
    else:
        to_move = {row for row, decision in decisions.items() if decision == "move"}
        moves = moves_without_origins(review, places, is_outlier, to_move)

    noted_rows = {*np.flatnonzero(is_outlier).tolist(), *decisions}
    return Edits(
        review=review,
        projections=review.projections,
        crs=review.crs,
        places=places,
        moves=moves,
        not_own=fields.ours | set(decision_fields) | moves.added_fields,
        is_outlier=is_outlier,
        findings={row: _finding(fields, cells, row, is_outlier[row]) for row in noted_rows},
        decisions=decisions,
        fixes=_fixes(review, cells, moves, decisions),
        comments=filled(next((cells[index] for index in fields.indices("OUT_COMMENT")), [])),
        relabels=_relabels(review, moves.origins.labels),
    )


def _relabels(review: Review, labels: dict[int, Labels]) -> dict[int, dict[int, Relabel]]:
    names = sorted({name for each in labels.values() for name in each})
    fields = {name: find_fields(review.fields.names, [name])[0] for name in names}
    present = {name: index for name, index in fields.items() if index is not None}
    found: dict[int, dict[int, Relabel]] = {}
    for row, values in review.rows(labels, list(present.values())):
        for (name, index), value in zip(present.items(), values):
            old, new = labels[row].get(name), text_in(value)
            if old is not None and old != new and not (old.isdecimal() and old.lstrip("0") == new):  # 007 in a workbook
                found.setdefault(row, {})[index] = Relabel(name, old, new)
    return found


def decisions_in(columns: Iterable[list[Any]]) -> dict[int, str]:
    """By row. Two columns that differ are joined by a slash, which makes an unknown decision of them."""
    by_row: dict[int, dict[str, str]] = {}
    for column in columns:
        for row, text in filled(column).items():
            decision = decision_in(text) or text
            by_row.setdefault(row, {})[decision.lower()] = decision
    return {row: " / ".join(texts.values()) for row, texts in by_row.items()}


def _places(review: Review, records: Records) -> np.ndarray:
    """The point that stands for a shape depends on the CRS, so it is found in the one in which the shape was judged."""
    if not (review.points.has_shapes and review.description and review.description.crs != review.crs):
        return records.coordinates[:, :2]
    projections = review.projections
    as_judged = review.description.crs
    shapes = review.points.read_shapes().only_rows(records.usable)
    shapes = replace(shapes, vertices=projections.reproject(shapes.vertices, review.crs, as_judged))
    return projections.reproject(inner_points(shapes, projections.described(as_judged)), as_judged, review.crs)


def _fixes(review: Review, cells: FieldValues, moves: Moves, decisions: dict[int, str]) -> dict[int, Fix]:
    """Release 2.0.0 added a pair of fields at each run. A typed fix goes before a proposal, and then the newest."""
    fixes: dict[int, Fix] = {}
    for age, fields in enumerate(zip(review.fields.indices("FIX_X"), review.fields.indices("FIX_Y"))):
        for row, fix in _fixes_in(review, cells, moves, fields).items():
            if row in fixes and (fixes[row].is_typed or not fix.is_typed):
                continue
            if fix.is_typed or age == 0 or decisions.get(row) == "move":
                fixes[row] = fix
    return fixes


def _fixes_in(review: Review, cells: FieldValues, moves: Moves, fields: tuple[int, int]) -> dict[int, Fix]:
    """By row, those in one FIX_X and FIX_Y."""
    xs, ys = (cells[index] for index in fields)
    rows = sorted(filled(xs).keys() | filled(ys).keys())
    crs_field = review.fields.index("FIX_CRS")
    crss = [None] * len(xs) if crs_field is None else cells[crs_field]
    decimal_mark = moves.description.text_form.decimal_mark
    places = [fix_in((xs[row], ys[row], crss[row]), review.crs, review.projections, decimal_mark) for row in rows]
    as_written = np.array([place[:2] for place in places]).reshape(-1, 2)
    proposals = moves.origins.proposals[rows]
    # A single fix that is the rounded proposal was typed so, unless the coordinates have been rounded too.
    own_decimals = rounded_decimals(proposals, as_written, fewest=2)
    decimals = [shown if own is None else own for own, shown in zip(own_decimals, moves.decimals_shown)]
    unrounded = without_rounding(proposals, as_written, decimals)

    fixes = {}
    for row, place, (x, y) in zip(rows, places, unrounded.tolist()):
        if review.description:
            is_proposed = moves.origins.is_proposed(row, x, y)
        else:
            notes = [text_in(cells[index][row]) for index in review.fields.indices("OUT_NOTE")]
            is_proposed = earlier_versions.is_quoted_in_notes(x, y, notes, moves.origins.places[row].tolist())
        written = ", ".join(f"“{shortened(text_in(column[row]))}”" for column in (xs, ys))
        fixes[row] = Fix(Place(x, y, place.crs), not is_proposed, written)
    return fixes


def _finding(fields: ReviewFields, cells: FieldValues, row: int, is_outlier: bool) -> str:
    """Its note, or else the score that made it an outlier."""
    note = fields.index("OUT_NOTE")
    if note is not None and (text := text_in(cells[note][row])):
        return text
    score_field = max((index for name in SCORES for index in fields.indices(name)), default=None)
    if score_field is None or not is_outlier:
        return ""
    score = number_in(cells[score_field][row])
    if not isfinite(score):
        return ""
    return tr("An outlier, with {field} = {score}.").format(field=fields.names[score_field], score=number(score))
