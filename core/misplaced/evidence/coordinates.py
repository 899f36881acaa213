"""Evidence in the coordinates themselves."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..case import Case
from ..causes import Cause
from ..claims import Claim
from ..marks import has_copy, has_zero


def off_globe(case: Case) -> Iterator[Claim]:
    yield Claim(Cause.IMPOSSIBLE, np.flatnonzero(case.is_off_globe))


def zeros(case: Case) -> Iterator[Claim]:
    yield Claim(Cause.ZERO, np.flatnonzero(case.is_detached & has_zero(case.xy)))


def copies(case: Case) -> Iterator[Claim]:
    # A longitude that was copied into the latitude may be off the globe, but -9999 in both is no copy.
    is_possible = ~case.is_off_globe | (np.abs(case.xy[:, 0]) <= 180)
    yield Claim(Cause.EQUAL, np.flatnonzero(case.is_detached & has_copy(case.xy) & is_possible))


EVIDENCE = (off_globe, zeros, copies)
