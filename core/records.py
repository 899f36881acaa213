"""What every algorithm takes: a row for each record of the input, usable or not.

Records with the same label form a group, which is judged on its own. A label is a value of the field that they are
grouped by, or a tuple of values if there are several fields.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np

from ..language import number, tr
from .errors import InvalidArgumentError, NotDegreesError
from .sorting import rows_by_label
from .space.geodesy import is_on_globe
from .space.geometry import MAX_COORDINATE, Geometries, Shapes, inner_points
from .space.metric import Crs


class Reason(IntEnum):
    """Why a row could not be judged."""

    NONE = 0
    NO_GEOMETRY = 1
    NOT_A_POINT = 2
    SEVERAL_PARTS = 3
    INVALID_COORDINATES = 4
    NO_Z = 5
    OFF_GLOBE = 6
    UNTRANSFORMABLE = 7
    GROUP_TOO_SMALL = 8
    NO_REFERENCE = 9
    TOO_FEW_LOCATIONS = 10  # the group has enough points, but many of them coincide
    REFERENCE_TOO_SMALL = 11
    UNREADABLE = 12  # in the coordinate columns of a table


# These say that nothing is wrong with the row itself.
REASONS_OF_GROUPS = (Reason.GROUP_TOO_SMALL, Reason.NO_REFERENCE, Reason.TOO_FEW_LOCATIONS, Reason.REFERENCE_TOO_SMALL)


class Frozen:
    """Makes a frozen dataclass's arrays read-only too."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                view = value.view()
                view.flags.writeable = False
                vars(self)[name] = view


@dataclass(frozen=True, eq=False)
class Records(Frozen):
    """The rows of a layer or a table. Each array has an entry for every row, in the order of the input."""

    coordinates: np.ndarray  # x, y and, if heights count, z; for a line or a polygon, those of a point on it
    reasons: np.ndarray  # a Reason
    groups: np.ndarray  # the number of the row's group, which is an index into `labels`
    labels: tuple[Hashable, ...] = (None,)  # of the groups; without grouping there is one group
    grouped_by: str | None = None  # the name of the field, or of the fields
    crs: Crs = field(default_factory=Crs)
    name: str = ""
    shapes: Shapes | None = None  # if any row is a line or a polygon that is to be measured from its edge

    @classmethod
    def of(cls, coordinates: np.ndarray, **members: Any) -> Records:
        """Records at these coordinates. An invalid one becomes NaN, and its row unusable."""
        is_valid = np.abs(coordinates) < MAX_COORDINATE
        members.setdefault("reasons", np.zeros(len(coordinates), np.uint8))
        members.setdefault("groups", np.zeros(len(coordinates), np.int32))
        records = cls(np.where(is_valid, coordinates, np.nan), **members)
        records = records.excluding(~(is_valid[:, 0] & is_valid[:, 1]), Reason.INVALID_COORDINATES)
        return records.excluding(~is_valid[:, -1], Reason.NO_Z)

    def __len__(self) -> int:
        return len(self.reasons)

    def __bool__(self) -> bool:
        """True even without rows, so that `if reference` asks whether there is one."""
        return True

    @property
    def usable(self) -> np.ndarray:
        return self.reasons == Reason.NONE

    def geometries(self, rows: np.ndarray) -> Geometries:
        """The shapes of these rows if there are any, and else their coordinates."""
        return self.shapes.take(rows) if self.shapes else self.coordinates.take(rows, axis=0)

    def vertices(self, is_wanted: np.ndarray | bool = True) -> tuple[np.ndarray, np.ndarray]:
        """x and y of all the vertices of the usable rows, and the row of each. A point is its own vertex."""
        is_wanted = self.usable & is_wanted
        if not self.shapes:
            return self.coordinates[:, :2].compress(is_wanted, axis=0), np.flatnonzero(is_wanted)
        shapes = self.shapes.only_rows(is_wanted)
        return shapes.vertices, shapes.vertex_rows

    def excluding(self, rows: np.ndarray, reason: Reason) -> Records:
        """Give the rows this reason, unless they have one already."""
        return replace(self, reasons=np.where(rows & self.usable, np.uint8(reason), self.reasons))

    def check_any_usable(self) -> None:
        if not self.usable.any():
            text = tr("“{layer}” has no usable points: {reasons}. Check its coordinates and its CRS.")
            raise InvalidArgumentError(text.format(layer=self.name, reasons=tally_text(self.reasons)))

    def on_globe(self) -> Records:
        """Exclude the rows that are impossible as degrees.

        Refuses the CRS if most rows, and most locations, are off the globe: they must be metres or feet.
        Locations count too, because one placeholder such as -9999 may stand in most rows.
        """
        if not self.crs.is_geographic:
            return self
        xy = self.coordinates[:, :2]
        is_on = self.usable & is_on_globe(xy * self.crs.unit)
        is_off = self.usable & ~is_on
        if is_off.sum() > is_on.sum() and len(np.unique(xy[is_off], axis=0)) > len(np.unique(xy[is_on], axis=0)):
            raise NotDegreesError(self.name, int(is_off.sum()), *xy[is_off][0].tolist())
        return self.excluding(is_off, Reason.OFF_GLOBE)

    def grouped(self, by: str, values: Sequence[Hashable], value_of_row: np.ndarray) -> Records:
        """Group the rows by a field, given its distinct values and, for each row, an index into those."""
        labels = list(map(plain_value, values))
        distinct = {_label_key(label): label for label in reversed(labels)}
        ordered = tuple(sorted(distinct.values(), key=_label_order))
        return replace(self, groups=_numbers(labels, ordered)[value_of_row], labels=ordered, grouped_by=by)

    def ungrouped(self) -> Records:
        """All the rows as one group."""
        return replace(self, groups=np.zeros_like(self.groups), labels=(None,), grouped_by=None)

    def grouped_like(self, other: Records) -> Records:
        """Number the groups as `other` does. Those that it lacks come after its own."""
        known = set(map(_label_key, other.labels))
        labels = other.labels + tuple(label for label in self.labels if _label_key(label) not in known)
        return replace(self, groups=_numbers(self.labels, labels)[self.groups], labels=labels)

    def rows_by_group(self, wanted: np.ndarray | None = None) -> dict[int, np.ndarray]:
        """The usable rows of each group, or of each for which `wanted` is true."""
        rows = np.flatnonzero(self.usable if wanted is None else self.usable & wanted[self.groups])
        if len(self.labels) == 1 and len(rows):  # nothing to sort
            return {0: rows}
        return {group: rows[members] for group, members in rows_by_label(self.groups[rows]).items()}


def located(shapes: Shapes, crs: Crs) -> tuple[np.ndarray, np.ndarray]:
    """A point on each shape, and the Reason where a row has none."""
    paths = shapes.path_counts
    is_multipoint = (paths > 1) & (shapes.dimensions == 0)
    reasons = np.select([paths == 0, is_multipoint], [Reason.NO_GEOMETRY, Reason.SEVERAL_PARTS])
    return inner_points(shapes.only_rows(~is_multipoint), crs), reasons.astype(np.uint8)


def _numbers(labels: Sequence[Hashable], among: Sequence[Hashable]) -> np.ndarray:
    """Where each of the labels stands among the others."""
    number_of = {_label_key(label): number for number, label in enumerate(among)}
    return np.array([number_of[_label_key(label)] for label in labels], np.int32)


def tally_text(reasons: np.ndarray) -> str:
    """Each Reason that occurs, in words, with its number of rows."""
    present, counts = np.unique(reasons[reasons != Reason.NONE], return_counts=True)
    return "; ".join(f"{text} ({number(count)})" for text, count in zip(reason_texts(present), counts))


def reason_texts(reasons: np.ndarray) -> np.ndarray:
    """Each Reason in words, and None where there is none."""
    wording = {
        Reason.NO_GEOMETRY: tr("No geometry"),
        Reason.NOT_A_POINT: tr("Not a point"),
        Reason.SEVERAL_PARTS: tr("Several parts; run Multipart to singleparts first"),
        Reason.INVALID_COORDINATES: tr("Empty geometry or invalid coordinates"),
        Reason.NO_Z: tr("No Z value"),
        Reason.OFF_GLOBE: tr("Latitude or longitude out of range"),
        Reason.UNTRANSFORMABLE: tr("Coordinates cannot be transformed"),
        Reason.GROUP_TOO_SMALL: tr("Group too small to judge"),
        Reason.NO_REFERENCE: tr("Group has no reference points"),
        Reason.TOO_FEW_LOCATIONS: tr("Group has too few distinct locations"),
        Reason.REFERENCE_TOO_SMALL: tr("Group has too few reference points"),
        Reason.UNREADABLE: tr("Coordinates missing or not readable"),
    }
    return np.array([wording.get(reason) for reason in Reason], object)[reasons]


def plain_value(value: Any) -> Hashable:
    """The value as plain Python. Every kind of missing value becomes None, and 7.0 becomes 7."""
    if isinstance(value, tuple):
        return tuple(map(plain_value, value))
    if isinstance(value, np.generic):
        value = value.item()
    if (value == value) is not True:  # NaN, NaT, or the NA of pandas
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _label_key(label: Hashable) -> Hashable:
    """Equal for labels that mean the same group: one table may hold 7 where another holds "7"."""
    if isinstance(label, tuple):
        return tuple(map(_label_key, label))
    return None if label is None else str(label)


def _label_order(label: Hashable) -> list[tuple[bool, float, str]]:
    """Sorts numbers by size and texts by letter, with missing values last."""
    parts = label if isinstance(label, tuple) else (label,)
    return [(part is None, part if isinstance(part, (int, float)) else 0, str(part)) for part in parts]


def label_text(label: Hashable) -> str:
    """The label as users read it."""
    if isinstance(label, tuple):
        return ", ".join(map(label_text, label))
    return tr("(no value)") if label is None else str(label)
