"""What evidence says of records, and the verdict that follows for each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .causes import Cause


@dataclass(frozen=True, eq=False)
class Claim:
    """That this cause applies to these rows. The arrays have an entry for each of them."""

    cause: Cause
    rows: np.ndarray
    fixes: np.ndarray | None = None  # x and y in the layer's CRS; NaN where there is none
    facts: Mapping[str, np.ndarray] = field(default_factory=dict)  # for the cause's sentence


class Verdicts:
    """For each row, the claim whose cause takes precedence. Of equals, the first stands."""

    def __init__(self, count: int) -> None:
        self.causes = np.zeros(count, np.uint8)
        self.fixes = np.full((count, 2), np.nan)
        self._claims: list[Claim] = []
        self._claim_of = np.zeros(count, np.int32)
        self._entry_of = np.zeros(count, np.int32)

    def weigh(self, claim: Claim) -> None:
        entries = np.flatnonzero(self.causes[claim.rows] < claim.cause)
        rows = claim.rows[entries]
        self.causes[rows] = claim.cause
        self.fixes[rows] = np.nan if claim.fixes is None else claim.fixes[entries]
        self._claim_of[rows] = len(self._claims)
        self._entry_of[rows] = entries
        self._claims.append(claim)

    def facts(self, row: int) -> dict[str, Any]:
        """What the claim that stands says of this row."""
        claim = self._claims[self._claim_of[row]]
        return {name: values[self._entry_of[row]] for name, values in claim.facts.items()}
