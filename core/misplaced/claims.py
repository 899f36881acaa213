"""What evidence says of records, and the verdict that follows for each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .causes import CAUSES, Cause

EVERY_ROW = slice(None)
DETAILS = np.dtype(
    [("chord", float), ("fix", float, 2), ("home", float, 2), ("finding", np.int64), ("claim", int), ("entry", int)]
)


@dataclass(frozen=True, eq=False)
class Claim:
    """That this cause applies to these rows. The arrays have an entry for each of them."""

    cause: Cause
    rows: np.ndarray
    chords: np.ndarray | None = None  # from where they should lie, if the claim rests on that
    fixes: np.ndarray | None = None  # x and y in the layer's CRS; NaN where there is none
    homes: np.ndarray | None = None  # likewise, a location in the place that each row names
    findings: np.ndarray | None = None  # equal for rows that went wrong together; by default, those that huddle
    facts: Mapping[str, np.ndarray] = field(default_factory=dict)  # for the cause's sentence


class Slack(NamedTuple):
    """How far a row may lie from where it should, and be spared. Rounding moves a record by less than a step."""

    least: float  # a chord
    rounding: np.ndarray  # the step of each row
    unit: float  # of those steps, as a chord

    def of(self, rows: np.ndarray) -> np.ndarray:
        return np.maximum(self.least, self.rounding[rows] * self.unit)


class Verdicts:
    """For each row, the claim whose cause takes precedence. Of equals, the first stands.

    A claim that gives no chords or homes keeps those of the one that it overrules.
    """

    def __init__(self, count: int, slack: Slack) -> None:
        self.slack = slack
        self.causes = np.zeros(count, np.uint8)
        self._claims: list[Claim] = []
        # Few rows are ever claimed, so the others share the first of the details.
        self._details = np.array([(np.nan, np.nan, np.nan, -1, 0, 0)], DETAILS)
        self._detail_of = np.zeros(count, np.int32)

    @property
    def is_error(self) -> np.ndarray:
        return np.array([cause.about.is_error for cause in CAUSES])[self.causes]

    def detail(self, name: str, rows: np.ndarray | slice = EVERY_ROW) -> np.ndarray:
        """The "chord", "fix" or "home" of these rows, or NaN; or their "finding", or -1."""
        return self._details[name].take(self._detail_of[rows], axis=0)

    def weigh(self, claim: Claim) -> None:
        stands = self.causes[claim.rows] < claim.cause
        if claim.chords is not None:
            stands &= claim.chords >= self.slack.of(claim.rows)
        entries = np.flatnonzero(stands)
        rows = claim.rows[entries]
        details = self._details[self._detail_of[rows]]
        if claim.chords is not None:
            details["chord"] = claim.chords[entries]
        details["fix"] = np.nan if claim.fixes is None else claim.fixes[entries]
        if claim.homes is not None:
            details["home"] = claim.homes[entries]
        details["finding"] = -1
        if claim.findings is not None:
            _, numbers = np.unique(claim.findings[entries], return_inverse=True)
            details["finding"] = len(self._claims) * len(self.causes) + numbers.astype(np.int64)
        details["claim"] = len(self._claims)
        details["entry"] = entries
        self.causes[rows] = claim.cause
        self._detail_of[rows] = len(self._details) + np.arange(len(rows))
        self._details = np.concatenate([self._details, details])
        self._claims.append(claim)

    def overrule(self, claim: Claim) -> None:
        """Let this claim stand, whatever was said of its rows."""
        self.causes[claim.rows] = Cause.NONE
        self.weigh(claim)

    def facts(self, row: int) -> dict[str, Any]:
        """What the claim that stands says of this row."""
        details = self._details[self._detail_of[row]]
        return {name: values[details["entry"]] for name, values in self._claims[details["claim"]].facts.items()}
