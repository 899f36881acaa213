"""The one shape of every rule, and the cutoff that it gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Protocol

import numpy as np

from .model import Model

if TYPE_CHECKING:
    from .search import SearchTable


class Origin(Enum):
    """Where a threshold came from."""

    FIXED = auto()
    PERCENT = auto()  # given or searched
    SENSITIVITY = auto()
    NOTHING_STOOD_OUT = auto()
    BLATANT = auto()  # searched, where most scores are blatant and so no percent can flag them all
    CAPPED = auto()  # searched, and then lowered to judge new points


@dataclass(frozen=True)
class Cutoff:
    k: int
    threshold: float
    origin: Origin
    inclusive: bool = False  # whether a score that equals the threshold is an outlier
    percent: float | None = None
    can_flag: bool = True  # false where the scores are too few for the rule to flag any
    search: SearchTable | None = None
    for_new_points: Cutoff | None = None  # where this one would not suit them

    def flags(self, scores: np.ndarray, slack: np.ndarray | float) -> np.ndarray:
        """`slack` is the rounding error of the scores."""
        return scores + slack >= self.threshold if self.inclusive else scores - slack > self.threshold


class Rule(Protocol):
    """Hashable, so that groups with the same rule can be fitted together."""

    @property
    def ks(self) -> tuple[int, ...]:
        """The values of k that it needs scores at."""

    def decide(self, models: Mapping[int, Model]) -> Cutoff: ...
