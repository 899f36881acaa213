"""The causes and their sentences. The fields, the notes, the report and the layer's style all follow this table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ...language import cut_to_bytes, number, tr
from ..space.metric import Metric, distance_text

MOST_RIVALS = 4
LONGEST_WORD = 50  # bytes


@dataclass(frozen=True, eq=False)
class Note:
    """What is known of one record, and a method for the sentence of each cause."""

    cause: Cause
    xy: np.ndarray
    fix: np.ndarray  # NaN if it has none
    gap: float  # from where it should lie; NaN off the globe
    metric: Metric
    facts: Mapping[str, Any]  # what `Findings` noted of it
    decimal_mark: str  # in the places that it quotes

    def far(self) -> str:
        return f"{self._apart()}."

    def other_group(self) -> str:
        return tr("{apart}, among the records of {other}.").format(apart=self._apart(), **self.facts)

    def elsewhere(self) -> str:
        if "namesake" in self.facts:
            column, name, town = self.facts["namesake"]
            text = tr("Its {column} is {value}, but it lies in {town}.")
            return text.format(column=brief(column), value=brief(f"{name}, {self.facts['value']}"), town=town)
        others = self.facts.get("others", 0)
        if not others:
            text = tr("Its {column} is {value}, but on the map it lies {gap} from there")
        elif others == 1:
            text = tr("Its {column} is {value}, but it lies {gap} from the other record there")
        else:
            text = tr("Its {column} is {value}, but it lies {gap} from the {count} other records there")
        claim = text.format(gap=distance_text(self.gap, self.metric), count=number(others), **self.facts)
        text = tr("{claim}, among those of {other}.") if "other" in self.facts else "{claim}."
        return text.format(claim=claim, **self.facts)

    def label(self) -> str:
        text = tr("Its {other} confirms where it lies, so its {column} is probably wrong.")
        return f"{self.elsewhere()} {text.format(other=self.facts['confirmer'], column=self.facts['column'])}"

    def shared_spot(self) -> str:
        spot = tr(
            "Records with {count} different values of {column} lie on this very spot, "
            "which may be a geocoder's fallback."
        ).format(count=number(self.facts["on_spot"]), column=self.facts["spot_column"])
        return f"{self.elsewhere()} {spot}" if "value" in self.facts else spot

    def at_sea(self) -> str:
        text = tr("It lies in the sea, {gap} from land, while the other records are on land.")
        return text.format(gap=distance_text(self.facts["from_land"], self.metric, 2))

    def zero(self) -> str:
        if not self.xy.any() and not self.gap > 0:
            return tr("Both coordinates are 0.")
        text = tr("{apart}: {axis} is 0.") if self.xy.any() else tr("{apart}: both coordinates are 0.")
        return text.format(apart=self._apart(), axis=self._axis(self.xy == 0).lower())

    def equal(self) -> str:
        return tr("{apart}: one coordinate is a copy of the other.").format(apart=self._apart())

    def projected(self) -> str:
        return tr("These are not degrees, but probably metres or feet in a projected CRS.")

    def impossible(self) -> str:
        is_too_large = np.abs(self.xy) > [360, 90]
        if not self.metric.crs.is_geographic or is_too_large.sum() != 1:
            return tr("Off the globe, and no repair fits.")
        text = tr("{axis} is {value}, which is off the globe, and no repair fits.")
        return text.format(axis=self._axis(is_too_large), value=number(self.xy[is_too_large][0], 8))

    def placeholder(self) -> str:
        text = tr("{axis} is {value}, which stands for “unknown”.")
        return text.format(axis=self._axis(self.facts["axes"]), value=number(self.xy[self.facts["axes"]][0], 8))

    def rounded(self) -> str:
        text = tr("Its coordinates are far coarser than the others, so it may be up to {distance} from its true place.")
        return text.format(distance=distance_text(self.facts["distance"], self.metric, 2))

    def series(self) -> str:
        slip = tr("From row to row a coordinate rises by exactly 1, as when a cell is dragged down in a spreadsheet.")
        start = tr("The series starts at {place}.").format(place=self._place(self.fix))
        return slip if np.isnan(self.fix[0]) else f"{slip} {start}"

    def repaired(self) -> str:
        """Names the slip and the fix."""
        if (rivals := self.facts.get("rivals")) is not None:
            text = tr("More than one repair fits, so no place is proposed: {places}.")
            return text.format(places="; ".join(map(self._place, rivals[:MOST_RIVALS])))
        slips = {
            Cause.SIGN: [tr("Both coordinates have the wrong sign"), tr("{axis} has the wrong sign")],
            Cause.DECIMAL: [tr("Both decimal points are misplaced"), tr("{axis} has its decimal point misplaced")],
            Cause.MINUTES: [tr("Degrees and minutes were written as a decimal")],
            Cause.DEGREES: [tr("The coordinates are degrees")],
            Cause.SWAPPED: [tr("The coordinates are swapped")],
        }[self.cause]
        is_changed = self.xy != self.facts["repaired"]
        slip = slips[0] if is_changed.all() else slips[-1].format(axis=self._axis(is_changed))
        if np.isnan(self.fix[0]):
            text = tr("{slip}, here or in the other records. Nothing tells which, so no place is proposed.")
            return text.format(slip=slip)
        if np.isnan(distance := self.facts["distance"]):
            return tr("{slip}: at {place} it fits the map.").format(slip=slip, place=self._place(self.fix))
        text = tr("{slip}: at {place} it lies {distance} from other records.")
        return text.format(slip=slip, place=self._place(self.fix), distance=distance_text(distance, self.metric, 2))

    def _apart(self) -> str:
        """How far it is from the other records, as the start of a sentence."""
        if np.isnan(self.gap):
            return tr("Off the globe")
        texts = {"place": tr("{gap} from the place that it names"), "group": tr("{gap} from the rest of its group")}
        text = texts.get(self.facts["apart_from"], tr("{gap} from the rest"))
        return text.format(gap=distance_text(self.gap, self.metric))

    def _place(self, xy: np.ndarray) -> str:
        """Degrees get their letters, since web maps and the panel put the latitude first, and QGIS the longitude."""
        x, y = xy
        text = f"({x:.8g}, {y:.8g})"
        if self.metric.crs.is_geographic:
            text = f"{abs(y):.8g} {'NS'[int(y < 0)]}, {abs(x):.8g} {'EW'[int(x < 0)]}"
        return text if self.decimal_mark == "." else text.replace(",", ";").replace(".", self.decimal_mark)

    def _axis(self, is_meant: np.ndarray) -> str:
        """The name of x or of y, whichever is flagged, as the start of a sentence."""
        names = (tr("The longitude"), tr("The latitude")) if self.metric.crs.is_geographic else ("X", "Y")
        return names[int(is_meant.argmax())]


def brief(word: str) -> str:
    """A word of the table, cut so that a note stays short."""
    return word if len(word.encode()) <= LONGEST_WORD else f"{cut_to_bytes(word, LONGEST_WORD - 3)}…"


@dataclass(frozen=True)
class About:
    """How a cause is shown and treated. Its texts are functions, so that they follow the user's language."""

    title: Callable[[], str]  # in the legend and the report
    sentence: Callable[[Note], str]  # in OUT_NOTE
    marker: str = "circle"  # the name of one of QGIS's simple markers
    is_error: bool = True  # false if the record is worth a look, but no outlier


class Cause(IntEnum):
    """Why a record is misplaced. Where several causes apply to a record, the one that stands last here is given."""

    about: About

    NONE = About(str, str, is_error=False)
    ROUNDED = About(lambda: tr("Rounded coordinates"), Note.rounded, is_error=False)
    LABEL = About(lambda: tr("Right place, wrong label"), Note.label, is_error=False)
    FAR = About(lambda: tr("Far from the rest"), Note.far)
    ELSEWHERE = About(lambda: tr("Far from the place it names"), Note.elsewhere, "star")
    OTHER_GROUP = About(lambda: tr("Among another group"), Note.other_group, "star")
    AT_SEA = About(lambda: tr("In the sea"), Note.at_sea, "semi_circle")
    SHARED_SPOT = About(lambda: tr("On a shared fallback spot"), Note.shared_spot, "octagon")
    IMPOSSIBLE = About(lambda: tr("Off the globe"), Note.impossible, "cross_fill")
    PROJECTED = About(lambda: tr("Metres or feet among degrees"), Note.projected, "cross_fill")
    EQUAL = About(lambda: tr("Both coordinates the same"), Note.equal, "half_square")
    PLACEHOLDER = About(lambda: tr("A stand-in for “unknown”"), Note.placeholder, "square")
    ZERO = About(lambda: tr("A coordinate is 0"), Note.zero, "square")
    # From here on, a record can have a fix.
    MINUTES = About(lambda: tr("Degrees and minutes as a decimal"), Note.repaired, "equilateral_triangle")
    DEGREES = About(lambda: tr("Degrees in a projected layer"), Note.repaired, "hexagon")
    DECIMAL = About(lambda: tr("Decimal point misplaced"), Note.repaired, "pentagon")
    SIGN = About(lambda: tr("Wrong sign"), Note.repaired, "triangle")
    SWAPPED = About(lambda: tr("Coordinates swapped"), Note.repaired, "diamond")
    SERIES = About(lambda: tr("A series dragged down"), Note.series, "arrow")

    def __new__(cls, about: About) -> Cause:
        """Numbers the causes in their order, so that an array can hold them and the greater takes precedence."""
        cause = int.__new__(cls, len(cls.__members__))
        cause._value_ = int(cause)
        cause.about = about
        return cause

    @property
    def code(self) -> str:
        """Its name in OUT_CAUSE, the same in every language."""
        return self.name.lower()
