"""What the core refuses: the errors, and the checks on settings that raise them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import astuple, dataclass
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    pass


MAX_NEIGHBORS = 5_000


class OutlierError(ValueError):
    """Base of every refusal; the message names the cause and the remedy."""


class InvalidArgumentError(OutlierError):
    """Points or settings that make no sense."""


class _TemplatedError(OutlierError):
    """Its dataclass fields fill in its message."""

    template: ClassVar[str]

    def __str__(self) -> str:
        return self.template.format(**vars(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), astuple(self)  # type: ignore[call-overload]


@dataclass(eq=False)
class SettingError(_TemplatedError, InvalidArgumentError):
    name: str
    value: object
    requirement: str
    template = "{name} must be {requirement}, not {value!r}."


@dataclass(eq=False)
class TwoThresholdsError(_TemplatedError, InvalidArgumentError):
    template = "Give a percent or a threshold, not both."


@dataclass(eq=False)
class TooFewError(_TemplatedError):
    found: int
    needed: int
    locations: bool  # it is distinct locations that are too few, not points
    layer: str = ""
    most_neighbors: int = 0  # the largest k that would run on these points; 0 if none would

    def __str__(self) -> str:
        alternative = f", or at most {self.most_neighbors} neighbors" if self.most_neighbors else ""
        return (
            f"Too few {'distinct locations' if self.locations else 'points'}: found {self.found}, "
            f"but these settings need {self.needed}. Use more data{alternative}."
        )


@dataclass(eq=False)
class TooLargeError(_TemplatedError):
    points: int
    neighbors: int
    limit: int
    template = (
        "{points:,} points times {neighbors:,} neighbors is above the limit of {limit:,}. "
        "Use fewer neighbors or split the data."
    )


@dataclass(eq=False)
class TooManyCellsError(_TemplatedError):
    columns: int
    rows: int
    limit: int
    template = "{columns:,} by {rows:,} cells is above the limit of {limit:,}. Use larger cells."


@dataclass(eq=False)
class NoUsablePointsError(_TemplatedError, InvalidArgumentError):
    layer: str
    reasons: dict[int, int]  # how many rows have each Reason
    template = "“{layer}” has no usable points. Check its geometries and its CRS."


@dataclass(eq=False)
class NotDegreesError(_TemplatedError, InvalidArgumentError):
    layer: str
    count: int
    x: float
    y: float
    template = "{count} points of “{layer}”, such as ({x}, {y}), cannot be degrees. Check its CRS and its axis order."


@dataclass(eq=False)
class LostPointsError(_TemplatedError, InvalidArgumentError):
    layer: str
    count: int
    x: str
    y: str
    template = (
        "{count} points of “{layer}”, such as ({x}, {y}), are whole numbers that cannot be degrees. "
        "They have lost their decimal points, or the CRS is wrong."
    )


@dataclass(eq=False)
class UnmatchedPlacesError(_TemplatedError, InvalidArgumentError):
    layer: str
    are_far: bool  # a column holds their names, but its records lie elsewhere

    def __str__(self) -> str:
        if self.are_far:
            return f"Few records lie at the places of “{self.layer}” that they name. Check the CRS of both."
        return f"No column holds the names of the places in “{self.layer}”. Check that both spell them alike."


@dataclass(eq=False)
class NoEllipsoidError(_TemplatedError):
    layer: str
    compared: bool  # it is the other layer that calls for one, not the setting
    template = "“{layer}” has no CRS that places it on the Earth. Give it one."


@dataclass(eq=False)
class HeightsInDegreesError(_TemplatedError):
    layer: str
    template = "Planar distances in “{layer}” are degrees, which do not mix with heights. Choose automatic distances."


@dataclass(eq=False)
class EmptyAreaError(_TemplatedError):
    layer: str
    is_hull: bool  # no area was given, and the points enclose none

    def __str__(self) -> str:
        remedy = "Give an area." if self.is_hull else "Check its polygons and its CRS."
        return f"“{self.layer}” encloses no area. {remedy}"


@dataclass(eq=False)
class WeightsError(_TemplatedError):
    layer: str
    impossible: int  # how many are negative or infinite
    template = "The weights of “{layer}” must be finite and not negative, and at least one must be above 0."


def check_whole(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Real) or not least <= float(value) <= most or float(value) % 1:
        raise SettingError(name, value, f"a whole number from {least} to {most}")


def check_neighbors(neighbors: object, least: int) -> None:
    check_whole("neighbors", neighbors, least, MAX_NEIGHBORS)


def check_threshold(percent: float | None, threshold: float | None) -> None:
    if percent is not None and threshold is not None:
        raise TwoThresholdsError
    if percent is not None and not (isinstance(percent, Real) and 0 < percent <= 50):
        raise SettingError("percent", percent, "above 0 and at most 50")
    if threshold is not None:
        check_not_negative("threshold", threshold)


def check_not_negative(name: str, value: float) -> None:
    if not (isinstance(value, Real) and 0 <= value < inf):
        raise SettingError(name, value, "a finite number of at least 0")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise SettingError(name, value, f"one of {', '.join(map(repr, choices))}")
