"""The rule: hear each kind of evidence, and give each record the cause that takes precedence.

A kind of evidence is a function that takes a `Case` and yields `Claim`s. To add one, write it in a file of
evidence/, name it in that file's EVIDENCE, and give its cause a row in causes.py.
"""

from __future__ import annotations

from .. import progress
from .case import Case
from .evidence import coordinates, distance, places, repairs, series, shared_spots

EVIDENCE = (
    *places.EVIDENCE,
    *distance.EVIDENCE,
    *shared_spots.EVIDENCE,
    # These look at the records that the others have accused.
    *coordinates.EVIDENCE,
    *series.EVIDENCE,
    *repairs.EVIDENCE,
)


def hear_evidence(case: Case) -> None:
    """Fill in the verdicts of the case."""
    for evidence in progress.steps(EVIDENCE):
        for claim in evidence(case):
            case.verdicts.weigh(claim)
