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
    """How a cause is shown and treated. Its texts are functions, so that they follow the user's language."""

    title: Callable[[], str]  # in the legend and the report
    sentence: Callable[[Facts], str]  # in OUT_NOTE
    marker: str = "circle"  # the name of one of QGIS's simple markers
    can_have_fix: bool = False
    is_error: bool = True  # false if the record is worth a look, but no outlier


class Cause(IntEnum):
    """Why a record is misplaced. Where several causes apply to a record, the one that stands last here is given."""

    about: About

    # `str` gives the causes that are never shown an empty title.
    NONE = About(str, str, is_error=False)
    ROUNDED = About(
        lambda: tr("Rounded coordinates"),
        sentences.rounded,
        is_error=False,
    )
    FAR = About(
        lambda: tr("Far from the rest"),
        lambda facts: f"{facts.apart}.",
    )
    # Far from the rest, but in a real place. It overrules FAR, and is never shown.
    VOUCHED = About(str, str, is_error=False)
    LABEL = About(
        lambda: tr("Right place, wrong label"),
        sentences.label,
        is_error=False,
    )
    ELSEWHERE = About(
        lambda: tr("Far from the place it names"),
        sentences.elsewhere,
        marker="star",
    )
    OTHER_GROUP = About(
        lambda: tr("Among another group"),
        sentences.other_group,
        marker="star",
    )
    SHARED_SPOT = About(
        lambda: tr("On a shared fallback spot"),
        sentences.shared_spot,
        marker="octagon",
    )
    IMPOSSIBLE = About(
        lambda: tr("Off the globe"),
        sentences.impossible,
        marker="cross_fill",
    )
    PROJECTED = About(
        lambda: tr("Metres or feet among degrees"),
        lambda facts: tr("These are not degrees, but probably metres or feet in a projected CRS."),
        marker="cross_fill",
    )
    EQUAL = About(
        lambda: tr("Both coordinates the same"),
        lambda facts: tr("{apart}: one coordinate is a copy of the other.").format(apart=facts.apart),
        marker="half_square",
    )
    PLACEHOLDER = About(
        lambda: tr("A stand-in for “unknown”"),
        sentences.placeholder,
        marker="square",
    )
    ZERO = About(
        lambda: tr("A coordinate is 0"),
        sentences.zero,
        marker="square",
    )
    MINUTES = About(
        lambda: tr("Degrees and minutes as a decimal"),
        lambda facts: sentences.repaired(facts, tr("Degrees and minutes were written as a decimal")),
        marker="equilateral_triangle",
        can_have_fix=True,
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
    SERIES = About(
        lambda: tr("A series dragged down"),
        sentences.series,
        marker="arrow",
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
