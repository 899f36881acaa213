"""The causes and their sentences. The fields, the notes, the report and the layer's style all follow this table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ...language import cut_to_bytes, number, tr
from ..space.metric import Metric, distance_text

MOST_RIVALS = 4
LONGEST_WORD = 50  # bytes


@dataclass(frozen=True, eq=False)
class Facts:
    """What is known of one record, for its sentence. `facts["name"]` is what the detector added by that name."""

    cause: Cause
    xy: np.ndarray
    fix: np.ndarray  # NaN if it has none
    gap: float  # from where it should lie; NaN off the globe
    metric: Metric
    added: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.added[name]

    @property
    def apart(self) -> str:
        """How far it is from the other records, as the start of a sentence."""
        if np.isnan(self.gap):
            return tr("Off the globe")
        if self.added.get("from") == "place":
            text = tr("{gap} from the place that it names")
        elif self.added.get("from") == "group":
            text = tr("{gap} from the rest of its group")
        else:
            text = tr("{gap} from the rest")
        return text.format(gap=distance_text(self.gap, self.metric))

    def place(self, xy: Iterable[float]) -> str:
        """Degrees get their letters, since web maps and the panel put the latitude first, and QGIS the longitude."""
        x, y = xy
        if self.metric.crs.is_geographic:
            return f"{abs(y):.8g} {'NS'[int(y < 0)]}, {abs(x):.8g} {'EW'[int(x < 0)]}"
        return f"({x:.8g}, {y:.8g})"

    def axis(self, is_meant: np.ndarray) -> str:
        """The name of x or of y, whichever is flagged, as the start of a sentence."""
        names = (tr("The longitude"), tr("The latitude")) if self.metric.crs.is_geographic else ("X", "Y")
        return names[int(is_meant.argmax())]


def _other_group(facts: Facts) -> str:
    return tr("{apart}, among the records of {other}.").format(apart=facts.apart, other=_brief(facts["host"]))


def _elsewhere(facts: Facts) -> str:
    if "named_town" in facts.added:
        column, value = map(_brief, facts["named_town"])
        text = tr("Its {column} is {value}, but it lies in {town}.")
        return text.format(column=column, value=value, town=facts["town"])
    if not facts["others"]:
        text = tr("Its {column} is {value}, but on the map it lies {gap} from there")
    elif facts["others"] == 1:
        text = tr("Its {column} is {value}, but it lies {gap} from the other record there")
    else:
        text = tr("Its {column} is {value}, but it lies {gap} from the {count} other records there")
    claim = text.format(
        column=_brief(facts["column"]),
        value=_brief(facts["value"]),
        gap=distance_text(facts.gap, facts.metric),
        count=number(facts["others"]),
    )
    if "host" not in facts.added:
        return f"{claim}."
    return tr("{claim}, among those of {other}.").format(claim=claim, other=_brief(facts["host"]))


def _label(facts: Facts) -> str:
    text = tr("Its {other} confirms where it lies, so its {column} is probably wrong.")
    return f"{_elsewhere(facts)} {text.format(other=_brief(facts['confirmer']), column=_brief(facts['column']))}"


def _shared_spot(facts: Facts) -> str:
    text = tr(
        "Records with {count} different values of {column} lie on this very spot, which may be a geocoder's fallback."
    )
    spot = text.format(count=number(facts["count"]), column=_brief(facts["spot_column"]))
    return f"{_elsewhere(facts)} {spot}" if "value" in facts.added else spot


def _at_sea(facts: Facts) -> str:
    text = tr("It lies in the sea, {gap} from land, while the other records are on land.")
    return text.format(gap=distance_text(facts["from_land"], facts.metric, 2))


def _zero(facts: Facts) -> str:
    if not facts.xy.any() and not facts.gap > 0:
        return tr("Both coordinates are 0.")
    text = tr("{apart}: {axis} is 0.") if facts.xy.any() else tr("{apart}: both coordinates are 0.")
    return text.format(apart=facts.apart, axis=facts.axis(facts.xy == 0).lower())


def _impossible(facts: Facts) -> str:
    is_too_large = np.abs(facts.xy) > [360, 90]
    if not facts.metric.crs.is_geographic or is_too_large.sum() != 1:
        return tr("Off the globe, and no repair fits.")
    text = tr("{axis} is {value}, which is off the globe, and no repair fits.")
    return text.format(axis=facts.axis(is_too_large), value=number(facts.xy[is_too_large][0], 8))


def _placeholder(facts: Facts) -> str:
    is_meant = facts["axes"]
    text = tr("{axis} is {value}, which stands for “unknown”.")
    return text.format(axis=facts.axis(is_meant), value=number(facts.xy[is_meant][0], 8))


def _rounded(facts: Facts) -> str:
    text = tr("Its coordinates are far coarser than the others, so it may be up to {distance} from its true place.")
    return text.format(distance=distance_text(facts["distance"], facts.metric, 2))


def _series(facts: Facts) -> str:
    slip = tr("From row to row a coordinate rises by exactly 1, as when a cell is dragged down in a spreadsheet.")
    if np.isnan(facts.fix[0]):
        return slip
    start = tr("The series starts at {place}.").format(place=facts.place(facts.fix))
    return f"{slip} {start}"


def _repaired(facts: Facts) -> str:
    """Names the slip and the fix."""
    if rivals := facts.added.get("rivals"):
        text = tr("More than one repair fits, so no place is proposed: {places}.")
        return text.format(places="; ".join(map(facts.place, rivals[:MOST_RIVALS])))
    slips = {
        Cause.SIGN: [tr("Both coordinates have the wrong sign"), tr("{axis} has the wrong sign")],
        Cause.DECIMAL: [tr("Both decimal points are misplaced"), tr("{axis} has its decimal point misplaced")],
        Cause.MINUTES: [tr("Degrees and minutes were written as a decimal")],
        Cause.DEGREES: [tr("The coordinates are degrees")],
        Cause.SWAPPED: [tr("The coordinates are swapped")],
    }[facts.cause]
    is_changed = facts.xy != facts["repaired"]
    slip = slips[0] if is_changed.all() else slips[-1].format(axis=facts.axis(is_changed))
    if np.isnan(facts.fix[0]):
        text = tr("{slip}, here or in the other records. Nothing tells which, so no place is proposed.")
        return text.format(slip=slip)
    if np.isnan(facts.added.get("distance", np.nan)):
        return tr("{slip}: at {place} it fits the map.").format(slip=slip, place=facts.place(facts.fix))
    text = tr("{slip}: at {place} it lies {distance} from other records.")
    return text.format(
        slip=slip, place=facts.place(facts.fix), distance=distance_text(facts["distance"], facts.metric, 2)
    )


def _brief(text: object) -> str:
    """A word of the table, cut so that a note stays short."""
    whole = str(text)
    return whole if len(whole.encode()) <= LONGEST_WORD else f"{cut_to_bytes(whole, LONGEST_WORD - 3)}…"


def _projected(facts: Facts) -> str:
    return tr("These are not degrees, but probably metres or feet in a projected CRS.")


def _equal(facts: Facts) -> str:
    return tr("{apart}: one coordinate is a copy of the other.").format(apart=facts.apart)


@dataclass(frozen=True)
class About:
    """How a cause is shown and treated. Its texts are functions, so that they follow the user's language."""

    title: Callable[[], str]  # in the legend and the report
    sentence: Callable[[Facts], str]  # in OUT_NOTE
    marker: str = "circle"  # the name of one of QGIS's simple markers
    is_error: bool = True  # false if the record is worth a look, but no outlier


class Cause(IntEnum):
    """Why a record is misplaced. Where several causes apply to a record, the one that stands last here is given."""

    about: About

    NONE = About(str, str, is_error=False)
    ROUNDED = About(lambda: tr("Rounded coordinates"), _rounded, is_error=False)
    LABEL = About(lambda: tr("Right place, wrong label"), _label, is_error=False)
    FAR = About(lambda: tr("Far from the rest"), lambda facts: f"{facts.apart}.")
    ELSEWHERE = About(lambda: tr("Far from the place it names"), _elsewhere, "star")
    OTHER_GROUP = About(lambda: tr("Among another group"), _other_group, "star")
    AT_SEA = About(lambda: tr("In the sea"), _at_sea, "semi_circle")
    SHARED_SPOT = About(lambda: tr("On a shared fallback spot"), _shared_spot, "octagon")
    IMPOSSIBLE = About(lambda: tr("Off the globe"), _impossible, "cross_fill")
    PROJECTED = About(lambda: tr("Metres or feet among degrees"), _projected, "cross_fill")
    EQUAL = About(lambda: tr("Both coordinates the same"), _equal, "half_square")
    PLACEHOLDER = About(lambda: tr("A stand-in for “unknown”"), _placeholder, "square")
    ZERO = About(lambda: tr("A coordinate is 0"), _zero, "square")
    # From here on, a record can have a fix.
    MINUTES = About(lambda: tr("Degrees and minutes as a decimal"), _repaired, "equilateral_triangle")
    DEGREES = About(lambda: tr("Degrees in a projected layer"), _repaired, "hexagon")
    DECIMAL = About(lambda: tr("Decimal point misplaced"), _repaired, "pentagon")
    SIGN = About(lambda: tr("Wrong sign"), _repaired, "triangle")
    SWAPPED = About(lambda: tr("Coordinates swapped"), _repaired, "diamond")
    SERIES = About(lambda: tr("A series dragged down"), _series, "arrow")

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
