"""The rule itself: set aside the suspects, find the body of the rest, and explain what lies away from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import progress
from ..space.crs import Transform
from ..space.distance import Metric
from .body import main_body, majority
from .causes import Cause
from .linkage import Linkage
from .repairs import Repairer
from .sites import Sites
from .territories import Territories

# What stands in for the scale of a body that is a single spot.
SPOT_METRES = 1000.0
METRES_PER_DEGREE = 111_000.0
# Of a score of repairs, one may fit by chance; so a slip must lie this much farther out than other suspects.
SLIP_DOUBT = 2


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A row for each site, and a limit for each group. Chords are infinite where there is nothing to measure."""

    causes: np.ndarray
    chords: np.ndarray
    fixes: np.ndarray
    fix_chords: np.ndarray
    hosts: np.ndarray
    findings: np.ndarray
    limits: np.ndarray

    @classmethod
    def off_globe(cls, sites: Sites) -> Verdicts:
        """What can be said without a body."""
        count = len(sites.groups)
        causes = np.where(sites.on_globe, Cause.NONE, Cause.IMPOSSIBLE).astype(np.uint8)
        chords, fix_chords = np.full((2, count), np.inf)
        fixes, limits = np.full((count, 2), np.nan), np.full(len(sites.labels), np.nan)
        return cls(causes, chords, fixes, fix_chords, np.full(count, -1, np.int32), np.arange(count), limits)


def judge(
    sites: Sites, judged: np.ndarray, factor: float, spared: float, metric: Metric, transform: Transform
) -> Verdicts:
    """Judge the groups with a true flag in `judged`. `factor` scales the limits; nothing within `spared` is flagged."""
    verdicts, groups = Verdicts.off_globe(sites), sites.groups
    if not judged.any():
        return verdicts
    spot = SPOT_METRES / (METRES_PER_DEGREE if metric.crs.is_geographic and not metric.on_ellipsoid else 1)
    marks = _marks(sites)
    plain = sites.on_globe & judged[groups] & ~_is_telling(sites, marks, metric)
    with progress.share(0.25):
        linkage = Linkage.of(sites, plain)
        first_body, is_core = majority(sites, linkage, spot)
    with progress.share(0.3):
        territories = Territories(sites)
        trusted = plain & ~territories.strangers(is_core)
    with progress.share(0.3):
        is_slip, outside = np.zeros(len(groups), bool), np.flatnonzero(trusted & ~first_body.holds)
        is_slip[outside] = Repairer(sites, first_body, outside, metric, transform).repair(outside).causes != Cause.NONE
        trusted &= ~is_slip

    with progress.share(0.4):
        body = main_body(sites, linkage if (trusted == plain).all() else Linkage.of(sites, trusted), spot, factor)
    outside = np.flatnonzero(judged[groups] & ~body.holds)
    repairer = Repairer(sites, body, outside, metric, transform)
    chords = repairer.chords[outside]
    suspect_limits = np.maximum(factor * body.near, spot * (body.near == spot))[groups[outside]]
    is_detached = trusted[outside] | (chords > suspect_limits * np.where(is_slip[outside], SLIP_DOUBT, 1))
    flagged = outside[is_detached & (chords >= spared)]
    verdicts.chords[:], verdicts.limits[:] = repairer.chords, np.maximum(body.limits, spared)

    causes, placed = verdicts.causes, flagged[sites.on_globe[flagged]]
    causes[placed] = Cause.FAR
    causes[flagged] = np.where(marks[flagged] != Cause.NONE, marks[flagged], causes[flagged])
    tried = flagged[(marks[flagged] == Cause.NONE) & (sites.xy[flagged, 0] != sites.xy[flagged, 1])]
    repairs = repairer.repair(tried)
    causes[tried] = np.where(repairs.causes != Cause.NONE, repairs.causes, causes[tried])
    verdicts.fixes[tried], verdicts.fix_chords[tried] = repairs.fixes, repairs.chords
    far = np.flatnonzero(causes == Cause.FAR)
    verdicts.hosts[far] = territories.hosts(far, body)
    causes[verdicts.hosts >= 0] = Cause.OTHER_GROUP
    kinds = groups[placed] * len(Cause) + causes[placed]
    verdicts.findings[placed] = len(groups) + sites.huddles(placed, kinds, body.near)
    return verdicts


def _marks(sites: Sites) -> np.ndarray:
    """The causes that show in the coordinates themselves."""
    x, y = sites.xy.T
    marks = np.zeros(len(x), np.uint8)
    # A longitude that was copied into the latitude may be off the globe, but -9999 in both is a no-data value.
    marks[(x == y) & (sites.on_globe | (np.abs(x) <= 180))] = Cause.EQUAL
    marks[(x == 0) | (y == 0)] = Cause.ZERO
    return marks


def _is_telling(sites: Sites, marks: np.ndarray, metric: Metric) -> np.ndarray:
    """Marks are no evidence in a local grid, which starts at 0, nor where most of a group has them; but 0, 0 is."""
    is_marked = (marks != Cause.NONE) & sites.on_globe & (metric.crs.ellipsoid is not None)
    marked, placed = sites.total(is_marked), sites.total(sites.on_globe)
    is_origin = (sites.xy[:, 0] == 0) & (sites.xy[:, 1] == 0)
    return is_marked & ((2 * marked < placed)[sites.groups] | (is_origin & (placed > 1)[sites.groups]))
