"""Finding the records of an earlier review again in a new delivery, which need have no id.

Two records are the same if they were delivered on the same spot and have the same name, or, in a table without names,
mostly the same values. Where several fit, the one with the most equal values is taken, if there is just one.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Callable, NamedTuple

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
    habits = [_habit(field, list(spots.values()), count) for field in progress.steps(range(len(new.fields)))]
    roles = _roles([each for each in habits if each], label, is_same_table)
    rows = {}
    alike = 0
    for spot in progress.steps(sorted(wanted)):
        for olds, news in _pairs(*spots[spot], roles):
            # Records that are alike need not be told apart if the same was done to them all.
            if 0 < len(news) <= len(olds) and len({work.get(old.row) for old in olds}) == 1:
                rows.update({new.row: old.row for old, new in zip(olds, news) if old.row in work})
            else:
                alike += sum(old.row in work for old in olds)
    return Match(rows, alike, roles.name)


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


class _Habit(NamedTuple):
    """How a field behaves on the spots that both deliveries have."""

    field: int
    is_steady: bool
    is_constant: bool
    merit_as_name: tuple[int, float] | None  # its number of values, and then how steady it is


def _habit(field: int, spots: list[Spot], count: int) -> _Habit | None:
    """None for row numbers that a new row has shifted. `count` is the number of records in the larger delivery."""
    shares = [_unchanged_share(spot, field) for spot in spots]
    values = [record.values[field] for _, news in spots for record in news]
    distinct = set(values) - {""}
    are_row_numbers = len(distinct) == len(values) and all(_is_at_most(each, count) for each in distinct)
    if are_row_numbers and sum(share < 1 for share in shares) > 1:
        return None
    is_steady = sum(shares) >= STEADY * len(shares)
    may_name = is_steady and len(distinct) > DISTINCT * len(values) and not any(map(MEASURE.fullmatch, distinct))
    return _Habit(field, is_steady, len(set(values)) < 2, (len(distinct), sum(shares)) if may_name else None)


class _Roles(NamedTuple):
    """What the fields are good for, by their positions."""

    name: int | None
    steady: list[int]  # these tell the records of a spot apart
    varied: list[int]  # without a name, most of these must be equal


def _roles(habits: list[_Habit], label: int | None, is_same_table: bool) -> _Roles:
    merits = {each.field: each.merit_as_name for each in habits if each.merit_as_name}
    name = max(merits, key=merits.__getitem__, default=None) if label is None else label
    steady = [each.field for each in habits if each.is_steady]
    varied = [each.field for each in habits if each.is_steady and not each.is_constant]
    if not is_same_table:  # then a field that changes on most spots may show that other records lie there
        varied += [each.field for each in habits if not each.is_steady]
    return _Roles(name, steady, varied)


def _pairs(olds: list[Record], news: list[Record], roles: _Roles) -> Iterator[Spot]:
    """The records of a spot that are the same: first the unchanged ones, and then namesakes among the rest."""
    naming = [] if roles.name is None else [roles.name]
    compared = [*naming, *roles.steady, *roles.varied]
    groups = _grouped(olds, news, lambda record: _only(record.values, compared)).values()
    yield from (group for group in groups if all(group))

    changed_olds = [record for earlier, later in groups if not later for record in earlier]
    changed_news = [record for earlier, later in groups if not earlier for record in later]
    new_names = {_only(record.values, naming) for record in changed_news}

    def name_now(record: Record) -> Values:
        """The owner may have taken over a name that the user corrected."""
        delivered = _only(record.values, naming)
        return delivered if delivered in new_names else _only(record.corrected, naming)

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
