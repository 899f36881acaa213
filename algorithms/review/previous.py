"""Carrying edits over to a new review: from the review that is run again, or from last month's."""

from __future__ import annotations

import re
from collections import Counter
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from ...core import progress
from ...language import number, shortened, tr
from ..compat import QgsProcessingException
from ..fields import text_in
from .edits import Edits, RecordError, read_edits, stop_for
from .fields import KEY, find_fields
from .places import Place
from .read import Review

DISTINCT = 0.9  # a field names the records if this share of its first values differ
MEASURE = re.compile(r"-?\d*[.,]\d+")


class Entry(NamedTuple):
    """What a record of the new review starts with."""

    decision: str
    fix: Place | None = None
    is_typed: bool = False


def entries_from(edits: Edits, with_corrections: bool) -> dict[int, Entry]:
    """By row. `with_corrections` makes a dragged point or edited columns a typed fix, as the new review lacks them."""
    found = {}
    errors = {}
    for row in edits.edited_rows:
        try:
            found[row] = _entry(edits, row, with_corrections)
        except RecordError as error:
            errors[row] = error
    stop_for(errors, edits.review.points)
    return {row: entry for row, entry in found.items() if entry.decision or entry.fix}


def _entry(edits: Edits, row: int, with_corrections: bool) -> Entry:
    decision = edits.decisions.get(row, "")
    if with_corrections and decision in ("", "keep", "move"):
        if row in edits.moves.corrections:
            return Entry("move", edits.given_place(row, with_typed_fix=decision != "keep"), True)
        if row in edits.moves.cleared and decision != "move" and not edits.has_typed_fix(row):
            return Entry("blank")
    fix = edits.fixes.get(row)
    # A decision to move rests on the fix that the user saw, whatever the new run proposes.
    if fix is None or not (fix.is_typed or decision == "move"):
        return Entry(decision)
    if not isfinite(fix.place.x + fix.place.y):
        message = tr("{record} has the fix {fix}, which is not two numbers. Correct or clear its FIX_X and FIX_Y.")
        raise RecordError(message.format(record="{record}", fix=fix.written))
    return Entry(decision, fix.place, fix.is_typed)


class NameField(NamedTuple):
    """A field that may name the records, with its position in both layers."""

    name: str
    in_new: int
    in_earlier: int


class Match(NamedTuple):
    field: NameField
    rows: dict[int, int]  # of the unchanged records: the new row, by the earlier one


class Previous:
    """An earlier review. Made on the main thread. `label` is the field that names the records, if the user gave it."""

    def __init__(self, earlier: Review, new: Review, label: str) -> None:
        earlier.require_verdicts()
        self._earlier = earlier
        self._new = new
        self._is_chosen = bool(label)
        self._name_fields = [self._chosen_field(label)] if label else self._likely_fields()
        self.remarks: list[str] = []

    def entries(self, places: np.ndarray, crs: str) -> dict[int, Entry]:
        """By row of the new records, which were delivered at these places."""
        with progress.share(0.3):
            records = self._earlier.points.read()
        with progress.share(0.6):
            edits = read_edits(self._earlier, records)
        earlier_entries = entries_from(edits, with_corrections=True)
        if not earlier_entries:
            self.remarks.append(tr("“{layer}” holds no decisions to carry over.").format(layer=self._name))
            return {}

        with progress.share(0.5):
            match = self._best_match(edits, list(earlier_entries), places, crs)
        remark = tr(
            "Decisions carried over from “{layer}”, by “{field}”: {carried}. "
            "Not carried over, because the record has other coordinates or is gone: {left}."
        )
        left = number(len(earlier_entries) - len(match.rows))
        carried = number(len(match.rows))
        self.remarks.append(remark.format(layer=self._name, field=match.field.name, carried=carried, left=left))
        return {new_row: earlier_entries[row] for row, new_row in match.rows.items()}

    @property
    def _name(self) -> str:
        return self._earlier.source.name

    def _chosen_field(self, label: str) -> NameField:
        (in_earlier,) = find_fields(self._earlier.fields.names, [label])
        if in_earlier is None:
            in_earlier = self._earlier.source.field_index(label)  # which says what fields it has
        return NameField(label, self._new.source.field_index(label), in_earlier)

    def _likely_fields(self) -> list[NameField]:
        """The fields that may name the records. A key such as fid does not: the next delivery may renumber it."""
        found = []
        names = self._new.source.fields.names()
        columns = zip(names, find_fields(self._earlier.fields.names, names), zip(*self._new.source.sample))
        for index, (name, in_earlier, values) in enumerate(columns):
            if in_earlier is None or in_earlier in self._earlier.fields.ours or KEY.fullmatch(name):
                continue
            texts = set(map(text_in, values)) - {""}
            if len(texts) >= DISTINCT * len(values) and not any(map(MEASURE.fullmatch, texts)):
                found.append(NameField(name, index, in_earlier))
        return found

    def _best_match(self, edits: Edits, rows: list[int], places: np.ndarray, crs: str) -> Match:
        """By the field that finds most of these earlier rows again."""
        coordinate_columns = {index for each in edits.moves.place_columns for index in each.indices}
        fields = [each for each in self._name_fields if self._is_chosen or each.in_earlier not in coordinate_columns]
        earlier_cells = self._earlier.cells(each.in_earlier for each in fields)
        new_cells = self._new.cells(each.in_new for each in fields)
        earlier_places = edits.projections.reproject(edits.moves.origins.places, edits.moves.description.crs, crs)
        matches = []
        shared_name = None
        for field in fields:
            try:
                namesakes = _namesakes(earlier_cells[field.in_earlier], new_cells[field.in_new], rows)
            except SharedNameError as error:
                shared_name = shared_name or (field.name, str(error))
                continue
            gaps = edits.projections.gaps(earlier_places[list(namesakes)], places[list(namesakes.values())], crs)
            matches.append(Match(field, {row: namesakes[row] for row, gap in zip(namesakes, gaps) if gap <= 1}))
        if not matches:
            raise self._cannot_tell_apart(shared_name)
        return max(matches, key=lambda match: len(match.rows))

    def _cannot_tell_apart(self, shared_name: tuple[str, str] | None) -> QgsProcessingException:
        if shared_name:
            field, name = shared_name
            cause = tr("“{field}” does not tell the records apart: more than one has “{name}”, or it is empty.")
            cause = cause.format(field=field, name=shortened(name))
        else:
            cause = tr("No field tells the records apart.")
        remedy = tr(
            "To carry the decisions of “{layer}” over, set “Name features by” (LABEL_FIELD) to a field "
            "that is different for every record, such as an id."
        )
        return QgsProcessingException(f"{cause} {remedy.format(layer=self._name)}")


class SharedNameError(Exception):
    """A name that is empty, or that several records have."""


def _namesakes(earlier_values: list[Any], new_values: list[Any], rows: list[int]) -> dict[int, int]:
    """For each of these earlier rows, the new row with its name, if there is one."""
    earlier_names = list(map(text_in, earlier_values))
    new_names = list(map(text_in, new_values))
    wanted = {earlier_names[row] for row in rows}
    for names in (earlier_names, new_names):
        for name, count in Counter(filter(wanted.__contains__, names)).items():
            if count > 1 or not name:
                raise SharedNameError(name)
    new_rows = {name: row for row, name in enumerate(new_names) if name in wanted}
    return {row: new_rows[earlier_names[row]] for row in rows if earlier_names[row] in new_rows}
