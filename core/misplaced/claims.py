"""What evidence says of records, and the verdict that follows for each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .causes import CAUSES, Cause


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


class Verdicts:
    """For each row, the claim whose cause takes precedence. Of equals, the first stands.

    A claim that gives no chords or homes keeps those of the one that it overrules.
    """

    def __init__(self, slack: np.ndarray) -> None:
        """`slack` is how far each row may lie from where it should, and be spared."""
        count = len(slack)
        self.slack = slack
        self.causes = np.zeros(count, np.uint8)
        self.chords = np.full(count, np.nan)
        self.fixes = np.full((count, 2), np.nan)
        self.homes = np.full((count, 2), np.nan)
        self.findings = np.full(count, -1, np.int64)
        self._claims: list[Claim] = []
        self._claim_of = np.zeros(count, np.int32)
        self._entry_of = np.zeros(count, np.int32)

    @property
    def is_error(self) -> np.ndarray:
        return np.array([cause.about.is_error for cause in CAUSES])[self.causes]

    def weigh(self, claim: Claim) -> None:
        stands = self.causes[claim.rows] < claim.cause
        if claim.chords is not None:
            stands &= claim.chords >= self.slack[claim.rows]
        entries = np.flatnonzero(stands)
        rows = claim.rows[entries]
        self.causes[rows] = claim.cause
        if claim.chords is not None:
            self.chords[rows] = claim.chords[entries]
        self.fixes[rows] = np.nan if claim.fixes is None else claim.fixes[entries]
        if claim.homes is not None:
            self.homes[rows] = claim.homes[entries]
        self.findings[rows] = -1
        if claim.findings is not None:
            _, numbers = np.unique(claim.findings[entries], return_inverse=True)
            self.findings[rows] = len(self._claims) * len(self.causes) + numbers.astype(np.int64)
        self._claim_of[rows] = len(self._claims)
        self._entry_of[rows] = entries
        self._claims.append(claim)

    def overrule(self, claim: Claim) -> None:
        """Let this claim stand, whatever was said of its rows."""
        self.causes[claim.rows] = Cause.NONE
        self.weigh(claim)

    def facts(self, row: int) -> dict[str, Any]:
        """What the claim that stands says of this row."""
        claim = self._claims[self._claim_of[row]]
        return {name: values[self._entry_of[row]] for name, values in claim.facts.items()}
