"""The sentences of the causes that have more than one form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...language import cut_to_bytes, number, tr
from ..space.metric import Metric, distance_text

MOST_RIVALS = 4
LONGEST_WORD = 50  # bytes


@dataclass(frozen=True, eq=False)
class Facts:
    """What is known of one record, for its sentence. `facts["name"]` is what its evidence added by that name."""

    xy: np.ndarray
    fix: np.ndarray  # NaN if it has none
    gap: float  # from where it should lie; NaN off the globe
    is_grouped: bool  # it is its group that it is detached from
    is_by_place: bool  # the gap is to a place that it names
    metric: Metric
    added: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.added[name]

    @property
    def has_fix(self) -> bool:
        return not np.isnan(self.fix[0])

    @property
    def apart(self) -> str:
        """How far it is from the other records, as the start of a sentence."""
        if np.isnan(self.gap):
            return tr("Off the globe")
        if self.is_by_place:
            text = tr("{gap} from the place that it names")
        elif self.is_grouped:
            text = tr("{gap} from the rest of its group")
        else:
            text = tr("{gap} from the rest")
        return text.format(gap=distance_text(self.gap, self.metric))

    def axis(self, is_meant: np.ndarray) -> str:
        """The name of x or of y, whichever is flagged, as the start of a sentence."""
        names = (tr("The longitude"), tr("The latitude")) if self.metric.crs.is_geographic else ("X", "Y")
        return names[int(is_meant.argmax())]


def other_group(facts: Facts) -> str:
    apart = replace(facts, is_by_place=False).apart  # the place is its group
    return tr("{apart}, among the records of {other}.").format(apart=apart, other=_brief(facts["host"]))


def elsewhere(facts: Facts) -> str:
    if not facts["fellows"]:
        text = tr("Its {column} is {value}, but on the map it lies {gap} from there")
    elif facts["fellows"] == 1:
        text = tr("Its {column} is {value}, but it lies {gap} from the other record there")
    else:
        text = tr("Its {column} is {value}, but it lies {gap} from the {count} other records there")
    claim = text.format(
        column=_brief(facts["column"]),
        value=_brief(facts["value"]),
        gap=distance_text(facts.gap, facts.metric),
        count=number(facts["fellows"]),
    )
    if facts["host"] is None:
        return f"{claim}."
    return tr("{claim}, among those of {other}.").format(claim=claim, other=_brief(facts["host"]))


def label(facts: Facts) -> str:
    text = tr("Its {other} confirms where it lies, so its {column} is probably wrong.")
    return f"{elsewhere(facts)} {text.format(other=_brief(facts['confirmer']), column=_brief(facts['column']))}"


def shared_spot(facts: Facts) -> str:
    text = tr(
        "Records with {count} different values of {column} lie on this very spot, which may be a geocoder's fallback."
    )
    return text.format(count=number(facts["count"]), column=_brief(facts["column"]))


def zero(facts: Facts) -> str:
    if not facts.xy.any() and not facts.gap > 0:
        return tr("Both coordinates are 0.")
    text = tr("{apart}: {axis} is 0.") if facts.xy.any() else tr("{apart}: both coordinates are 0.")
    return text.format(apart=facts.apart, axis=facts.axis(facts.xy == 0).lower())


def impossible(facts: Facts) -> str:
    is_too_large = np.abs(facts.xy) > [360, 90]
    if not facts.metric.crs.is_geographic or is_too_large.sum() != 1:
        return tr("Off the globe, and no repair fits.")
    text = tr("{axis} is {value}, which is off the globe, and no repair fits.")
    return text.format(axis=facts.axis(is_too_large), value=number(facts.xy[is_too_large][0], 8))


def placeholder(facts: Facts) -> str:
    is_meant = facts["axes"]
    text = tr("{axis} is {value}, which stands for “unknown”.")
    return text.format(axis=facts.axis(is_meant), value=number(facts.xy[is_meant][0], 8))


def rounded(facts: Facts) -> str:
    text = tr("Its coordinates are far coarser than the others, so it may be up to {distance} from its true place.")
    return text.format(distance=distance_text(facts["distance"], facts.metric, 2))


def series(facts: Facts) -> str:
    slip = tr("From row to row a coordinate rises by exactly 1, as when a cell is dragged down in a spreadsheet.")
    if not facts.has_fix:
        return slip
    start = tr("The series starts at {place}.").format(place=_pair(facts.fix))
    return f"{slip} {start}"


def sign(facts: Facts) -> str:
    return repaired(facts, tr("Both coordinates have the wrong sign"), of_one=tr("{axis} has the wrong sign"))


def decimal(facts: Facts) -> str:
    return repaired(facts, tr("Both decimal points are misplaced"), tr("{axis} has its decimal point misplaced"))


def repaired(facts: Facts, slip: str, of_one: str = "") -> str:
    """Names the slip and the fix. `of_one` names the slip where it concerns one coordinate alone."""
    if rivals := facts.added.get("rivals"):
        text = tr("More than one repair fits, so no place is proposed: {places}.")
        return text.format(places=", ".join(map(_pair, rivals[:MOST_RIVALS])))
    is_changed = facts.xy != facts["repaired"]
    if of_one and not is_changed.all():
        slip = of_one.format(axis=facts.axis(is_changed))
    if not facts.has_fix:
        return tr("{slip}, here or in the other records. Nothing tells which, so no place is proposed.").format(
            slip=slip
        )
    if np.isnan(facts.added.get("distance", np.nan)):
        return tr("{slip}: at {place} it fits the map.").format(slip=slip, place=_pair(facts.fix))
    text = tr("{slip}: at {place} it lies {distance} from other records.")
    return text.format(slip=slip, place=_pair(facts.fix), distance=distance_text(facts["distance"], facts.metric, 2))


def _pair(xy: Iterable[float]) -> str:
    return "({:.8g}, {:.8g})".format(*xy)


def _brief(text: object) -> str:
    """A word of the table, cut so that a note stays short."""
    whole = str(text)
    if len(whole.encode()) <= LONGEST_WORD:
        return whole
    return f"{cut_to_bytes(whole, LONGEST_WORD - 3)}…"
