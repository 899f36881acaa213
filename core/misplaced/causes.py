"""The table of causes. The fields, the notes, the report and the layer's style all follow it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Callable

from ...language import tr
from . import sentences
from .sentences import Facts


@dataclass(frozen=True)
class About:
    title: Callable[[], str]  # in the legend and the report
    sentence: Callable[[Facts], str]  # in OUT_NOTE
    marker: str = "circle"  # the name of one of QGIS's simple markers
    can_have_fix: bool = False


class Cause(IntEnum):
    """Why a record is misplaced. Where several causes apply to a record, the one that stands last here is given."""

    about: About

    NONE = About(str, lambda facts: "")
    FAR = About(
        lambda: tr("Far from the rest"),
        lambda facts: f"{facts.apart}.",
    )
    OTHER_GROUP = About(
        lambda: tr("Among another group"),
        sentences.other_group,
        marker="star",
    )
    IMPOSSIBLE = About(
        lambda: tr("Off the globe"),
        lambda facts: tr("{apart}, and no repair fits.").format(apart=facts.apart),
        marker="cross_fill",
    )
    EQUAL = About(
        lambda: tr("Both coordinates the same"),
        lambda facts: tr("{apart}: one coordinate is a copy of the other.").format(apart=facts.apart),
        marker="half_square",
    )
    ZERO = About(
        lambda: tr("A coordinate is 0"),
        sentences.zero,
        marker="square",
    )
    DEGREES = About(
        lambda: tr("Degrees in a projected layer"),
        lambda facts: sentences.repaired(facts, tr("The coordinates are degrees")),
        marker="hexagon",
        can_have_fix=True,
    )
    DECIMAL = About(
        lambda: tr("Decimal point misplaced"),
        sentences.decimal,
        marker="pentagon",
        can_have_fix=True,
    )
    SIGN = About(
        lambda: tr("Wrong sign"),
        sentences.sign,
        marker="triangle",
        can_have_fix=True,
    )
    SWAPPED = About(
        lambda: tr("Coordinates swapped"),
        lambda facts: sentences.repaired(facts, tr("The coordinates are swapped")),
        marker="diamond",
        can_have_fix=True,
    )

    def __new__(cls, about: About) -> Cause:
        """Numbers the causes in their order, so that an array can hold them and the greater takes precedence."""
        precedence = len(cls.__members__)
        cause = int.__new__(cls, precedence)
        cause._value_ = precedence
        cause.about = about
        return cause

    @property
    def code(self) -> str:
        """Its name in OUT_CAUSE, the same in every language."""
        return self.name.lower()


CAUSES = tuple(Cause)  # by their numbers
