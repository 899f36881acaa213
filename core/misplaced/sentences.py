"""The sentences of the causes that have more than one form."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...language import shortened, tr
from ..space.distance import Metric
from ..wording import distance_text


@dataclass(frozen=True, eq=False)
class Facts:
    """What is known of one record, for its sentence. `facts["name"]` is what its evidence added by that name."""

    xy: np.ndarray
    fix: np.ndarray  # NaN if it has none
    gap: float  # to the main body of its group; NaN off the globe
    is_grouped: bool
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
        text = tr("{gap} from the rest of its group") if self.is_grouped else tr("{gap} from the rest")
        return text.format(gap=distance_text(self.gap, self.metric))

    def axis(self, is_meant: np.ndarray) -> str:
        """The name of x or of y, whichever is flagged, as the start of a sentence."""
        names = (tr("The longitude"), tr("The latitude")) if self.metric.crs.is_geographic else ("X", "Y")
        return names[int(is_meant.argmax())]


def other_group(facts: Facts) -> str:
    return tr("{apart}, among the records of {other}.").format(apart=facts.apart, other=shortened(facts["other"]))


def zero(facts: Facts) -> str:
    text = tr("{apart}: {axis} is 0.") if facts.xy.any() else tr("{apart}: both coordinates are 0.")
    return text.format(apart=facts.apart, axis=facts.axis(facts.xy == 0).lower())


def sign(facts: Facts) -> str:
    return repaired(facts, tr("Both coordinates have the wrong sign"), of_one=tr("{axis} has the wrong sign"))


def decimal(facts: Facts) -> str:
    return repaired(facts, tr("Both decimal points are misplaced"), tr("{axis} has its decimal point misplaced"))


def repaired(facts: Facts, slip: str, of_one: str = "") -> str:
    """Names the slip and the fix. `of_one` names the slip where it concerns one coordinate alone."""
    if not facts.has_fix:
        text = tr("{apart}. More than one repair would put it among the others, so no place is proposed.")
        return text.format(apart=facts.apart)
    is_changed = facts.xy != facts.fix
    place = "({:.8g}, {:.8g})".format(*facts.fix)
    if of_one and not is_changed.all():
        slip = of_one.format(axis=facts.axis(is_changed))
        place = f"{facts.fix[is_changed][0]:.8g}"
    distance = distance_text(facts["distance"], facts.metric, 2)
    text = tr("{slip}: at {place} it lies {distance} from other records.")
    return text.format(slip=slip, place=place, distance=distance)
