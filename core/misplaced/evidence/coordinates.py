"""Evidence in the coordinates themselves."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..case import Case
from ..causes import Cause
from ..claims import Claim
from ..marks import has_copy, has_zero, is_origin, is_placeholder, is_too_large_for_degrees


def off_globe(case: Case) -> Iterator[Claim]:
    yield Claim(Cause.IMPOSSIBLE, np.flatnonzero(case.is_off_globe))


def zeros(case: Case) -> Iterator[Claim]:
    """0, 0 on the Earth is always wrong. A single 0 is only if it takes the record away, but not off the globe."""
    is_single_zero = has_zero(case.xy) & _is_out_of_place(case) & ~case.is_off_globe
    is_null_island = is_origin(case.xy) & case.records.usable & case.ground.has_ellipsoid
    yield Claim(Cause.ZERO, np.flatnonzero(is_single_zero | is_null_island))


def copies(case: Case) -> Iterator[Claim]:
    # A longitude that was copied into the latitude may be off the globe, but -5000 in both is no copy.
    is_possible = ~case.is_off_globe | (np.abs(case.xy[:, 0]) <= 180)
    yield Claim(Cause.EQUAL, np.flatnonzero(_is_out_of_place(case) & has_copy(case.xy) & is_possible))


def placeholders(case: Case) -> Iterator[Claim]:
    """A number such as 999.9, in a record that is out of place. 99.9 is also a real longitude."""
    rows = np.flatnonzero(_is_out_of_place(case))
    is_meant = is_placeholder(case.xy[rows])
    if case.ground.metric.crs.is_geographic:
        is_meant[:, 0] &= (np.abs(case.xy[rows, 0]) > 180) | (np.abs(case.xy[rows, 0]) == 99) | is_meant[:, 1]
    has_one = is_meant.any(axis=1)
    values = case.xy[rows, is_meant.argmax(axis=1)][has_one]
    findings = np.unique(values, return_inverse=True)[1]
    yield Claim(Cause.PLACEHOLDER, rows[has_one], findings=findings, facts={"axes": is_meant[has_one]})


def metres(case: Case) -> Iterator[Claim]:
    """Among degrees, two numbers of the size that a national grid gives."""
    rows = np.flatnonzero(case.is_off_globe & case.ground.metric.crs.is_geographic)
    rows = rows[is_too_large_for_degrees(case.xy[rows]) & (np.abs(case.xy[rows]) < 7e7).all(axis=1)]
    yield Claim(Cause.PROJECTED, rows, findings=np.zeros(len(rows), int))


def rounded(case: Case) -> Iterator[Claim]:
    rows = np.flatnonzero((case.rounding > 0) & case.records.usable & ~case.is_off_globe)
    facts = {"distance": case.ground.distances(case.rounding[rows] * case.ground.unit * np.sqrt(0.5))}
    yield Claim(Cause.ROUNDED, rows, findings=case.layer.spots.of_row[rows], facts=facts)


def _is_out_of_place(case: Case) -> np.ndarray:
    """Most marks can be real, so they only explain a record that other evidence has accused."""
    return np.asarray(case.is_detached_from_group | case.verdicts.is_error)


EVIDENCE = (off_globe, zeros, copies, placeholders, metres, rounded)
