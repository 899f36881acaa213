"""Finding the records of an earlier review again in a new delivery, which need have no id.

Two records are the same if they were delivered on the same spot and have the same name, or, in a table without names,
mostly the same values. Where several fit, the one with the most equal values is taken, if there is just one.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ...core import progress
from ..attributes import plain_form
from .edits import Relabel
from .read import Review

SAMPLED_SPOTS = 500  # enough to see how the fields behave from one delivery to the next
STEADY = 0.8  # a field that stays the same less often is a reading or a time stamp, or a format has changed it
DISTINCT = 0.5  # a field may name the records if this share of its values differ
MEASURE = re.compile(r"-?\d*\.\d+")
MOST_COMPARISONS = 5_000_000  # on one spot, among the records that have changed
NOWHERE = 1e15  # stands for the coordinates of a record that has none

Values = tuple[str, ...]  # of the compared fields, in their plain form


class Delivery(NamedTuple):
    review: Review
    places: np.ndarray  # where its records were delivered
    fields: list[int]  # those to compare, in the same order in both deliveries
    relabels: Mapping[int, Mapping[int, Relabel]]  # by row and field


class Match(NamedTuple):
    rows: dict[int, int]  # the earlier row, by the new one
    alike: int  # the earlier records that cannot be told from another
    name: int | None  # the position of the field that named the records


class Record(NamedTuple):
    row: int
    values: Values  # as delivered
    corrected: Values  # as the user left them, which the owner may have taken over since


Spot = tuple[list[Record], list[Record]]  # its earlier records, and its new ones


def match(earlier: Delivery, new: Delivery, work: Mapping[int, Hashable], crs: str, label: int | None) -> Match:
    """For the earlier rows that have `work`. `label` is the position of the field of names, if the user chose one."""
    earlier_spots, new_spots = _spots(earlier, new, crs)
    shared = np.unique(earlier_spots[earlier_spots >= 0])
    sampled = shared[:: len(shared) // SAMPLED_SPOTS + 1]
    wanted = set(earlier_spots[list(work)].tolist()) - {-1}
    spots: dict[int, Spot] = {spot: ([], []) for spot in {*wanted, *sampled.tolist()}}
    for side, (delivery, spot_of) in enumerate(((earlier, earlier_spots), (new, new_spots))):
        for record in _records(delivery, np.flatnonzero(np.isin(spot_of, list(spots)))):
            spots[spot_of[record.row]][side].append(record)

    count = max(len(earlier_spots), len(new_spots))
    is_same_table = 2 * int(np.count_nonzero(earlier_spots >= 0)) > len(earlier_spots)
    rule = _Rule.of(list(spots.values()), len(new.fields), count, label, is_same_table)
    rows = {}
    alike = 0
    for spot in progress.steps(sorted(wanted)):
        for olds, news in rule.pairs(*spots[spot]):
            # Records that are alike need not be told apart if the same was done to them all.
            if 0 < len(news) <= len(olds) and len({work.get(old.row) for old in olds}) == 1:
                rows.update({new.row: old.row for old, new in zip(olds, news) if old.row in work})
            else:
                alike += sum(old.row in work for old in olds)
    return Match(rows, alike, rule.name)


def _spots(earlier: Delivery, new: Delivery, crs: str) -> tuple[np.ndarray, np.ndarray]:
    """For the records of each, the number of their spot in the new delivery; -1 if that has none there."""
    old_xy, new_xy = (np.nan_to_num(each.places, nan=NOWHERE).clip(-NOWHERE, NOWHERE) for each in (earlier, new))
    _, firsts, new_spots = np.unique(new_xy[:, 0] + 1j * new_xy[:, 1], return_index=True, return_inverse=True)
    progress.allow_cancel()
    tree = cKDTree(new_xy[firsts], balanced_tree=False, compact_nodes=False)
    nearest = np.empty(len(old_xy), np.intp)
    for block in progress.slices(len(old_xy), 100_000):
        progress.allow_cancel()
        nearest[block] = tree.query(old_xy[block])[1]
    gaps = new.review.projections.gaps(old_xy, new_xy[firsts[nearest]], crs)
    return np.where(gaps <= 1, nearest, -1), new_spots


def _records(delivery: Delivery, rows: np.ndarray) -> list[Record]:
    records: list[Record] = []
    for row, cells in delivery.review.rows(rows, delivery.fields):
        if not len(records) % 1000:
            progress.allow_cancel()
        values = corrected = tuple(map(plain_form, cells))
        if relabels := delivery.relabels.get(row):
            by_field = zip(delivery.fields, corrected)
            values = tuple(plain_form(relabels[index].old) if index in relabels else value for index, value in by_field)
        records.append(Record(row, values, corrected))
    return records


@dataclass(frozen=True)
class _Rule:
    """What the fields are good for, by their positions."""

    name: int | None
    steady: list[int]  # these tell the records of a spot apart
    varied: list[int]  # without a name, most of these must be equal

    @classmethod
    def of(cls, spots: list[Spot], width: int, count: int, label: int | None, is_same_table: bool) -> _Rule:
        """From some spots that both deliveries have. `count` is the number of records in the larger one.

        Unless they are the same table, a field that changes on most of those spots may show other records there.
        """
        steady = []
        varied = []
        names = {}
        for field in range(width):
            progress.allow_cancel()
            shares = [_unchanged_share(spot, field) for spot in spots]
            values = [record.values[field] for _, news in spots for record in news]
            distinct = set(values) - {""}
            are_row_numbers = len(distinct) == len(values) and all(_is_at_most(each, count) for each in distinct)
            if are_row_numbers and sum(share < 1 for share in shares) > 1:  # a new row has shifted them
                continue
            is_steady = sum(shares) >= STEADY * len(shares)
            if len(set(values)) > 1 if is_steady else not is_same_table:
                varied.append(field)
            if is_steady:
                steady.append(field)
                if len(distinct) > DISTINCT * len(values) and not any(map(MEASURE.fullmatch, distinct)):
                    names[field] = (len(distinct), sum(shares))
        name = max(names, key=names.__getitem__, default=None) if label is None else label
        return cls(name, steady, varied)

    def pairs(self, olds: list[Record], news: list[Record]) -> list[Spot]:
        """The records of a spot that are the same. Earlier ones that fit several come with no new one."""
        fields = sorted({*self.steady, *self.varied, *([] if self.name is None else [self.name])})
        equal: dict[Values, Spot] = defaultdict(lambda: ([], []))
        for side, records in enumerate((olds, news)):
            for record in records:
                equal[tuple(record.values[field] for field in fields)][side].append(record)
        found = [each for each in equal.values() if all(each)]
        olds = [record for theirs, others in equal.values() if not others for record in theirs]
        news = [record for others, theirs in equal.values() if not others for record in theirs]

        changed: dict[str, Spot] = defaultdict(lambda: ([], []))  # by name
        new_names = {self._name_in(record.values) for record in news}
        for record in olds:
            name = self._name_in(record.values)
            changed[name if name in new_names else self._name_in(record.corrected)][0].append(record)
        for record in news:
            changed[self._name_in(record.values)][1].append(record)
        for name, (olds, news) in changed.items():
            found += self._closest(olds, news, bool(name)) if olds and news else []
        return found

    def _name_in(self, values: Values) -> str:
        return "" if self.name is None else values[self.name]

    def _closest(self, olds: list[Record], news: list[Record], have_name: bool) -> list[Spot]:
        """Of namesakes whose values have changed, those that are closer to each other than to any third."""
        if len(olds) * len(news) > MOST_COMPARISONS:
            return [(olds, [])]
        scores = 1 + _equal_values(olds, news, self.steady)
        if not have_name:
            varied = [field for field in self.varied if any(record.values[field] for record in olds + news)]
            scores[2 * _equal_values(olds, news, varied) <= len(varied)] = 0
        pairs: list[Spot] = []
        for old, own in zip(olds, scores):
            best = own.argmax()
            is_sole = np.count_nonzero(own == own[best]) == np.count_nonzero(scores[:, best] >= own[best]) == 1
            if own[best]:
                pairs.append(([old], [news[best]] if is_sole else []))
        return pairs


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
