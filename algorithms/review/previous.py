"""Finding the records of an earlier review in a new delivery of the data."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ...core import progress
from ...language import number, shortened, tr
from ..compat import QgsProcessingException
from ..read.cell_text import text_in
from .cells import read_cells
from .entries import Entry, entries_from
from .own_fields import KEY, find_field
from .reader import ReviewReader
from .reading import read_work
from .work import Work

DISTINCT = 0.9  # a field names the records if this share of its first values differ
MEASURE = re.compile(r"-?\d*[.,]\d+")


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

    def __init__(self, earlier: ReviewReader, new: ReviewReader, label: str) -> None:
        earlier.require_review()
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
            work = read_work(self._earlier, records)
        earlier_entries = entries_from(work, with_corrections=True)
        if not earlier_entries:
            self.remarks.append(tr("“{layer}” holds no decisions to carry over.").format(layer=self._name))
            return {}

        with progress.share(0.5):
            match = self._best_match(work, list(earlier_entries), places, crs)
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
        in_earlier = find_field(self._earlier.source, label)
        if in_earlier is None:
            in_earlier = self._earlier.source.field_index(label)  # which says what fields it has
        return NameField(label, self._new.source.field_index(label), in_earlier)

    def _likely_fields(self) -> list[NameField]:
        """The fields that may name the records. A key such as fid does not: the next delivery may renumber it."""
        found = []
        columns = zip(self._new.source.fields.names(), zip(*self._new.source.sample))
        for index, (name, values) in enumerate(columns):
            in_earlier = find_field(self._earlier.source, name)
            if in_earlier is None or in_earlier in self._earlier.fields.ours or KEY.fullmatch(name):
                continue
            texts = set(map(text_in, values)) - {""}
            if len(texts) >= DISTINCT * len(values) and not any(map(MEASURE.fullmatch, texts)):
                found.append(NameField(name, index, in_earlier))
        return found

    def _best_match(self, work: Work, rows: list[int], places: np.ndarray, crs: str) -> Match:
        """By the field that finds most of these earlier rows again."""
        coordinate_columns = {index for pair in work.history.pairs for index in pair.indices}
        fields = [each for each in self._name_fields if self._is_chosen or each.in_earlier not in coordinate_columns]
        earlier_cells = read_cells(self._earlier.points, (each.in_earlier for each in fields))
        new_cells = read_cells(self._new.points, (each.in_new for each in fields))
        earlier_places = work.projections.reproject(work.history.origins.places, work.history.traits.crs, crs)
        matches = []
        shared_name = None
        for field in fields:
            try:
                namesakes = _namesakes(earlier_cells[field.in_earlier], new_cells[field.in_new], rows)
            except SharedNameError as error:
                shared_name = shared_name or (field.name, str(error))
                continue
            gaps = work.projections.gaps(earlier_places[list(namesakes)], places[list(namesakes.values())], crs)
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
