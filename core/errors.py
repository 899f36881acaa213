"""What the core refuses, and the checks on settings. QGIS and Python show the same message."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any

from ..language import number, tr

MAX_NEIGHBORS = 5_000


class OutlierError(ValueError):
    """Base of every refusal; the message names the cause and the remedy."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickle without calling `__init__`, whose arguments are not the `args` that are kept."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class InvalidArgumentError(OutlierError):
    """Points or settings that make no sense."""


class TooLargeError(OutlierError):
    """A job that is refused at once, because it would exhaust memory or patience."""


@dataclass(eq=False)
class TooFewError(OutlierError):
    found: int
    needed: int
    locations: bool  # it is distinct locations that are too few, not points
    layer: str = "points"
    most_neighbors: int = 0  # the largest k that would run on these points; 0 if none would

    def __str__(self) -> str:
        if self.locations:
            cause = tr("“{layer}” has too few distinct locations: {found}. These settings need at least {needed}.")
        else:
            cause = tr("“{layer}” has too few usable points: {found}. These settings need at least {needed}.")
        if self.most_neighbors:
            remedy = tr("Set the number of neighbours to {most_neighbors} or less, or use a layer with more points.")
        else:
            remedy = tr("Use a layer with more points, and check its filter and selection.")
        counts = {name: number(getattr(self, name)) for name in ("found", "needed", "most_neighbors")}
        return f"{cause} {remedy}".format(layer=self.layer, **counts)


@dataclass(eq=False)
class SettingError(InvalidArgumentError):
    name: str
    value: object
    remedy: str

    def __str__(self) -> str:
        value = f"{self.value:g}" if isinstance(self.value, float) else self.value
        cause = tr("{parameter} cannot be “{value}”.").format(parameter=self.name, value=value)
        return f"{cause} {self.remedy}"


class NotDegreesError(InvalidArgumentError):
    def __init__(self, layer: str, count: int, x: float, y: float) -> None:
        self.layer = layer
        self.count = count
        text = tr(
            "The CRS of “{layer}” is in degrees, but {count} of its points, such as ({x}, {y}), cannot be a longitude "
            "and a latitude. If they are metres or feet, set the right CRS; if the columns are swapped, swap them back."
        )
        super().__init__(text.format(layer=layer, count=number(count), x=x, y=y))


class LostPointsError(InvalidArgumentError):
    def __init__(self, layer: str, count: int, x: str, y: str) -> None:
        text = tr(
            "The coordinates of {count} records in “{layer}”, such as ({x}, {y}), are whole numbers that cannot be "
            "degrees. They may have lost their decimal point, as happens in a spreadsheet that expects a decimal "
            "comma: export the table again from its source. If they are metres or feet, set the right CRS."
        )
        super().__init__(text.format(layer=layer, count=number(count), x=x, y=y))


class NoEllipsoidError(OutlierError):
    def __init__(self, layer: str, compared: bool) -> None:
        if compared:  # it is the other layer that calls for one, not the setting
            text = tr("“{layer}” has no CRS that places it on the Earth, as the other layer has. Set its CRS.")
        else:
            text = tr("“{layer}” has no CRS that places it on the Earth. Set its CRS, or choose planar distances.")
        super().__init__(text.format(layer=layer))


def is_whole_between(value: object, least: int, most: int) -> bool:
    return isinstance(value, Real) and least <= float(value) <= most and float(value).is_integer()


def check_neighbors(neighbors: object, least: int) -> None:
    if not is_whole_between(neighbors, least, MAX_NEIGHBORS):
        remedy = tr("Give a whole number of at least {least}. The limit is {limit}.")
        raise SettingError("neighbors", neighbors, remedy.format(least=number(least), limit=number(MAX_NEIGHBORS)))


def check_threshold(percent: float | None, threshold: float | None) -> None:
    if percent is not None and threshold is not None:
        raise SettingError("threshold", threshold, tr("The percent sets the threshold too. Clear one of them."))
    if percent is not None and not (isinstance(percent, Real) and 0 < percent <= 50):
        raise SettingError("percent", percent, tr("Give a value above 0 and at most 50, or leave it empty."))
    if threshold is not None:
        check_not_negative("threshold", threshold)


def check_not_negative(name: str, value: float) -> None:
    if not (isinstance(value, Real) and 0 <= value < inf):
        raise SettingError(name, value, tr("Give a value of at least 0, or leave it empty."))


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:  # only Python can get here, so the remedy is not translated
        raise SettingError(name, value, f"Give one of {', '.join(map(repr, choices))}.")
