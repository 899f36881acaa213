"""The input of an analysis: a row for every record, usable or not."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np

from .errors import NotDegreesError, NoUsablePointsError
from .limits import MAX_COORDINATE
from .space.crs import Crs
from .space.geodesy import is_on_globe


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
    TOO_FEW_LOCATIONS = 10  # the group has enough points, but on too few spots
    REFERENCE_TOO_SMALL = 11
    UNREADABLE = 12  # in the coordinate columns of a table


class Frozen:
    """Makes a frozen dataclass's arrays read-only too."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                view = vars(self)[name] = value.view()
                view.flags.writeable = False


@dataclass(frozen=True, eq=False)
class Records(Frozen):
    coordinates: np.ndarray  # x, y and, if it counts, z
    reasons: np.ndarray
    groups: np.ndarray  # indices into `labels`
    labels: tuple[Hashable, ...] = (None,)  # in the order that groups are listed in
    grouped_by: str | None = None
    crs: Crs = field(default_factory=Crs)
    name: str = ""

    @classmethod
    def of(cls, coordinates: np.ndarray, **facts: Any) -> Records:
        """Points whose invalid coordinates are NaN, which unlike infinity passes through arithmetic quietly."""
        valid = np.abs(coordinates) < MAX_COORDINATE
        blank = {"reasons": np.zeros(len(valid), np.uint8), "groups": np.zeros(len(valid), np.int32)}
        points = cls(np.where(valid, coordinates, np.nan), **{**blank, **facts})
        points = points.excluding(~(valid[:, 0] & valid[:, 1]), Reason.INVALID_COORDINATES)
        return points.excluding(~valid[:, -1], Reason.NO_Z)

    @property
    def usable(self) -> np.ndarray:
        return self.reasons == Reason.NONE

    def excluding(self, rows: np.ndarray, reason: Reason) -> Records:
        """Give the rows this reason, unless they have one already."""
        return replace(self, reasons=np.where(rows & self.usable, np.uint8(reason), self.reasons))

    def on_globe(self) -> Records:
        """A minority of impossible degrees are bad records, and are excluded; more mean that the CRS is wrong."""
        if not self.crs.is_geographic:
            return self
        usable = self.usable
        off_globe = usable & ~is_on_globe(self.coordinates[:, :2] * self.crs.unit)
        # Distinct values, because one placeholder such as -9999 may stand in many rows.
        strange = self.coordinates[off_globe]
        distinct = max(len(np.unique(strange[:, 0])), len(np.unique(strange[:, 1])))
        if distinct > max(2, usable.sum() / 2) or (distinct and len(strange) == usable.sum()):
            raise NotDegreesError(self.name, len(strange), *strange[0, :2].tolist())
        return self.excluding(off_globe, Reason.OFF_GLOBE)

    def grouped_like(self, other: Records) -> Records:
        """With the same group numbers as `other` for the same labels, and further ones for the rest."""
        numbers = {label: number for number, label in enumerate(dict.fromkeys(other.labels + self.labels))}
        groups = np.array([numbers[label] for label in self.labels], np.int32)[self.groups]
        return replace(self, groups=groups, labels=tuple(numbers))

    def rows_by_group(self, wanted: np.ndarray) -> dict[int, np.ndarray]:
        """The usable rows of each group that `wanted` has a true flag for."""
        rows = np.flatnonzero(self.usable & wanted[self.groups])
        return {group: rows[members] for group, members in rows_by_label(self.groups[rows]).items()}

    def check_any_usable(self) -> None:
        if not self.usable.any():
            raise NoUsablePointsError(self.name, tally(self.reasons))


def tally(reasons: np.ndarray) -> dict[int, int]:
    """How many rows have each reason."""
    return {reason: count for reason, count in enumerate(np.bincount(reasons).tolist()) if reason and count}


def rows_by_label(labels: np.ndarray) -> dict[Any, np.ndarray]:
    """The rows that carry each label, in their original order."""
    order = labels.argsort(kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:])))
