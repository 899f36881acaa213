"""What every kind of evidence is given."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..records import Records
from .claims import Verdicts
from .ground import Ground
from .survey import Survey


@dataclass(frozen=True, eq=False)
class Case:
    """Its arrays have an entry for each row of the records."""

    records: Records
    ground: Ground
    survey: Survey
    verdicts: Verdicts  # from the evidence that has been heard so far

    @property
    def xy(self) -> np.ndarray:
        return self.records.coordinates

    @property
    def is_off_globe(self) -> np.ndarray:
        return self.survey.spots.by_row(~self.survey.spots.on_globe, False)

    @property
    def is_detached(self) -> np.ndarray:
        """From the main body of its group."""
        return self.survey.spots.by_row(self.survey.is_detached, False)
