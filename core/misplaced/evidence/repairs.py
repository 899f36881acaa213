"""Evidence that a record suffered a slip of the pen: undoing it puts the record back among the others."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..case import Case
from ..causes import CAUSES, Cause
from ..claims import Claim
from ..marks import has_copy, has_zero


def slips(case: Case) -> Iterator[Claim]:
    survey = case.survey
    spots = survey.spots
    if survey.repairer is None:
        return
    # A coordinate that is 0 or a copy is lost, and no repair brings it back.
    is_tried = survey.is_detached & ~has_zero(spots.xy) & ~has_copy(spots.xy)
    tried = np.flatnonzero(is_tried)
    repairs = survey.repairer.repair(tried)
    rows = spots.rows_on(is_tried)
    entries = tried.searchsorted(spots.of_row[rows])
    for number in np.unique(repairs.causes[repairs.causes != Cause.NONE]):
        has_cause = repairs.causes[entries] == number
        chosen = entries[has_cause]
        facts = {"distance": case.ground.distances(repairs.chords[chosen])}
        yield Claim(CAUSES[number], rows[has_cause], repairs.fixes[chosen], facts)


EVIDENCE = (slips,)
