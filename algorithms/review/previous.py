"""Carrying the edits of last month's review over to a new delivery, whose records need have no id.

Two records are the same if they were delivered on the same spot and have the same name, or, in a table without names,
mostly the same values. Where several fit, the one with the most equal values is taken, if there is just one.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from qgis.core import QgsField

from ...core import progress
from ...core.neighbors.kdtree import Tree
from ...language import number, tr
from ..attributes import plain_form, text_in, value_for
from .edits import Edits, Entry, Relabel
from .fields import KEY, find_fields
from .read import Review

SAMPLED_SPOTS = 500  # enough to see how the fields behave from one delivery to the next
STEADY = 0.8  # a field that stays the same less often is a reading or a time stamp, or a format has changed it
DISTINCT = 0.5  # a field may name the records if this share of its values differ
MEASURE = re.compile(r"-?\d*\.\d+")
MOST_COMPARISONS = 5_000_000  # on one spot, among the records that have changed
NOWHERE = 1e15  # stands for the coordinates of a record that has none

Values = tuple[str, ...]  # of the compared fields, in their plain form


class Record(NamedTuple):
    row: int
    values: Values  # as delivered
    corrected: Values  # as the user left them, which the owner may have taken over since


Spot = tuple[list[Record], list[Record]]  # its earlier records, and its new ones


class Previous:
    """An earlier review. Made on the main thread. `label` is the field that names the records, if the user gave it."""

    def __init__(self, earlier: Review, new: Review, label: int | None) -> None:
        earlier.require_verdicts()
        self._earlier = earlier
        self._new = new
        self._label = label
        self.remarks: list[str] = []
        # By each field of the new delivery, the same field in the earlier review.
        self._shared: dict[int, int] = {}
        for index, other in enumerate(find_fields(earlier.fields.names, new.fields.names)):
            if other is not None and other not in earlier.fields.ours and index not in new.fields.ours:
                self._shared[index] = other
        if label is not None and label not in self._shared:
            self._shared[label] = earlier.source.field_index(new.fields.names[label])  # which says what fields it has

    def entries(self, places: np.ndarray, crs: str) -> dict[int, Entry]:
        """By row of the new records, which were delivered at these places."""
        with progress.share(0.3):
            records = self._earlier.points.read()
        with progress.share(0.6):
            edits = Edits(self._earlier, records)
        entries = edits.to_carry(with_corrections=True)
        if not entries:
            remark = tr("“{layer}” holds no decisions to carry over.")
            self.remarks.append(remark.format(layer=self._earlier.source.name))
            return {}
        with progress.share(0.2):
            spots = self._spots(edits.moves.origins_in(crs), places, crs)
        rows = self._match(edits, entries, *spots)

        carried = {new_row: replace(entries[row], relabels={}) for new_row, row in rows.items()}
        relabelled = [new_row for new_row, row in rows.items() if entries[row].relabels]
        for new_row, values in self._new.rows(relabelled, list(self._shared)):
            for (index, other), value in zip(self._shared.items(), values):
                relabel = entries[rows[new_row]].relabels.get(other)
                if relabel and _applies(relabel, value, self._new.source.fields.at(index)):
                    name = self._new.fields.names[index]
                    carried[new_row].relabels[index] = Relabel(name, text_in(value), relabel.new)
        return carried

    def _spots(self, earlier: np.ndarray, new: np.ndarray, crs: str) -> tuple[np.ndarray, np.ndarray]:
        """For the places of each delivery, the number of their spot in the new one; -1 if that has none there."""
        old_xy, new_xy = (np.nan_to_num(each, nan=NOWHERE).clip(-NOWHERE, NOWHERE) for each in (earlier, new))
        _, firsts, new_spots = np.unique(new_xy[:, 0] + 1j * new_xy[:, 1], return_index=True, return_inverse=True)
        _, nearest = Tree(new_xy[firsts]).closest(old_xy)
        gaps = self._new.projections.gaps(old_xy, new_xy[firsts[nearest]], crs)
        return np.where(gaps <= 1, nearest, -1), new_spots

    def _match(
        self, edits: Edits, work: dict[int, Entry], old_spots: np.ndarray, new_spots: np.ndarray
    ) -> dict[int, int]:
        """The earlier rows that have work, by their new row. The remarks say how many were found."""
        shared = np.unique(old_spots[old_spots >= 0])
        sampled = shared[:: len(shared) // SAMPLED_SPOTS + 1]
        wanted = set(old_spots[list(work)].tolist()) - {-1}
        spots: dict[int, Spot] = {spot: ([], []) for spot in {*wanted, *sampled.tolist()}}
        fields = self._compared_fields(edits)
        for record in _records(self._earlier, np.isin(old_spots, list(spots)), [*fields.values()], work):
            spots[old_spots[record.row]][0].append(record)
        for record in _records(self._new, np.isin(new_spots, list(spots)), [*fields], {}):
            spots[new_spots[record.row]][1].append(record)

        label = None if self._label is None else list(fields).index(self._label)
        is_same_table = 2 * int(np.count_nonzero(old_spots >= 0)) > len(old_spots)
        roles = _roles(list(spots.values()), len(fields), max(len(old_spots), len(new_spots)), label, is_same_table)
        rows = {}
        alike = 0  # the earlier records that cannot be told from another
        for spot in progress.steps(sorted(wanted)):
            for olds, news in _pairs(*spots[spot], roles):
                # Records that are alike need not be told apart if the same was done to them all.
                if 0 < len(news) <= len(olds) and all(work.get(old.row) == work.get(olds[0].row) for old in olds):
                    rows.update({new.row: old.row for old, new in zip(olds, news) if old.row in work})
                else:
                    alike += sum(old.row in work for old in olds)

        remark = tr(
            "Decisions carried over from “{layer}”, by {means}: {carried}. "
            "Not carried over, because the record has other coordinates or is gone: {left}."
        )
        names = [self._new.fields.names[index] for index in fields]
        means = f"“{names[roles.naming[0]]}”" if roles.naming else tr("coordinates and values")
        carried, left = number(len(rows)), number(len(work) - len(rows) - alike)
        self.remarks.append(remark.format(layer=self._earlier.source.name, means=means, carried=carried, left=left))
        if alike:
            remark = tr("Not carried over, because the record cannot be told from another on its spot: {count}.")
            self.remarks.append(remark.format(count=number(alike)))
        return rows

    def _compared_fields(self, edits: Edits) -> dict[int, int]:
        """Some of the shared ones. A key such as fid is none of them: the next delivery may renumber it."""
        coordinates = {index for each in edits.moves.place_columns for index in each.indices}
        skipped = {*coordinates, *edits.not_own, *self._earlier.shape_fields}
        return {
            index: other
            for index, other in self._shared.items()
            if index == self._label or not (other in skipped or KEY.fullmatch(self._new.fields.names[index]))
        }


def _applies(relabel: Relabel, value: object, field: QgsField) -> bool:
    """A corrected label holds only where the delivery still has the old value."""
    try:
        value_for(field, relabel.new)
    except ValueError:  # the field has another type in this delivery
        return False
    return text_in(value) != relabel.new and plain_form(value) == plain_form(relabel.old)


def _records(review: Review, is_wanted: np.ndarray, fields: list[int], entries: dict[int, Entry]) -> Iterator[Record]:
    for row, cells in review.rows(np.flatnonzero(is_wanted), fields):
        progress.allow_cancel()
        values = corrected = tuple(map(plain_form, cells))
        if row in entries and (relabels := entries[row].relabels):
            by_field = zip(fields, corrected)
            values = tuple(plain_form(relabels[index].old) if index in relabels else value for index, value in by_field)
        yield Record(row, values, corrected)


class _Roles(NamedTuple):
    """What the compared fields are good for, by their positions."""

    naming: list[int]  # the one that names the records, if any does
    steady: list[int]  # these tell the records of a spot apart
    varied: list[int]  # without a name, most of these must be equal


def _roles(spots: list[Spot], field_count: int, row_count: int, label: int | None, is_same_table: bool) -> _Roles:
    """From how the fields behave on the spots that both deliveries have. `row_count` is that of the larger one."""
    merits = {}  # as a name: the number of values, and then how steady they are
    steady, varied = [], []
    for field in progress.steps(range(field_count)):
        shares = [_unchanged_share(spot, field) for spot in spots]
        values = [record.values[field] for _, news in spots for record in news]
        distinct = set(values) - {""}
        are_row_numbers = len(distinct) == len(values) and all(_is_at_most(each, row_count) for each in distinct)
        if are_row_numbers and sum(share < 1 for share in shares) > 1:  # a new row has shifted them
            continue
        if sum(shares) >= STEADY * len(shares):
            steady.append(field)
            if len(set(values)) > 1:
                varied.append(field)
            if len(distinct) > DISTINCT * len(values) and not any(map(MEASURE.fullmatch, distinct)):
                merits[field] = len(distinct), sum(shares)
        elif not is_same_table:  # then a field that changes on most spots may show that other records lie there
            varied.append(field)
    best = sorted(merits, key=merits.__getitem__, reverse=True)[:1]
    return _Roles(best if label is None else [label], steady, varied)


def _pairs(olds: list[Record], news: list[Record], roles: _Roles) -> Iterator[Spot]:
    """The records of a spot that are the same: first the unchanged ones, and then namesakes among the rest."""
    compared = [*roles.naming, *roles.steady, *roles.varied]
    groups = _grouped(olds, news, lambda record: _only(record.values, compared)).values()
    yield from (group for group in groups if all(group))

    changed_olds = [record for earlier, later in groups if not later for record in earlier]
    changed_news = [record for earlier, later in groups if not earlier for record in later]
    new_names = {_only(record.values, roles.naming) for record in changed_news}

    def name_now(record: Record) -> Values:
        """The owner may have taken over a name that the user corrected."""
        delivered = _only(record.values, roles.naming)
        return delivered if delivered in new_names else _only(record.corrected, roles.naming)

    for name, namesakes in _grouped(changed_olds, changed_news, name_now).items():
        if all(namesakes):
            yield from _closest(*namesakes, roles, have_name=any(name))


def _only(values: Values, fields: list[int]) -> Values:
    return tuple(values[field] for field in fields)


def _grouped(olds: list[Record], news: list[Record], key: Callable[[Record], Values]) -> dict[Values, Spot]:
    groups: dict[Values, Spot] = defaultdict(lambda: ([], []))
    for side, records in enumerate((olds, news)):
        for record in records:
            groups[key(record)][side].append(record)
    return groups


def _closest(olds: list[Record], news: list[Record], roles: _Roles, have_name: bool) -> Iterator[Spot]:
    """Those that are closer to each other than to any third. An earlier one that fits several comes alone."""
    if len(olds) * len(news) > MOST_COMPARISONS:
        yield olds, []
        return
    scores = 1 + _equal_values(olds, news, roles.steady)
    if not have_name:
        varied = [field for field in roles.varied if any(record.values[field] for record in olds + news)]
        scores[2 * _equal_values(olds, news, varied) <= len(varied)] = 0
    for old, own in zip(olds, scores):
        best = own.argmax()
        is_sole = np.count_nonzero(own == own[best]) == np.count_nonzero(scores[:, best] >= own[best]) == 1
        if own[best]:
            yield [old], [news[best]] if is_sole else []


def _equal_values(olds: list[Record], news: list[Record], fields: Sequence[int]) -> np.ndarray:
    """For each earlier record and each new one, in how many of these fields they agree."""
    counts = np.zeros((len(olds), len(news)), np.int32)
    for field in fields:
        progress.allow_cancel()
        codes = {record.values[field]: code for code, record in enumerate(news)}
        now = np.array([codes[record.values[field]] for record in news])
        then = np.array([[codes.get(values[field], -1) for values in record[1:]] for record in olds])
        counts += (then[:, :1] == now) | (then[:, 1:] == now)
    return counts


def _unchanged_share(spot: Spot, field: int) -> float:
    """Of the records that may be the same."""
    olds, news = (Counter(record.values[field] for record in records) for records in spot)
    return sum((olds & news).values()) / min(map(len, spot))


def _is_at_most(text: str, count: int) -> bool:
    return text.isdecimal() and len(text) <= len(str(count + 1)) and int(text) <= count + 1
