"""Where the records of each group lie: its main body, found without the spots that are suspect."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import progress
from .body import main_body, majority
from .causes import Cause
from .ground import Ground
from .linkage import Linkage
from .marks import has_copy, has_zero, is_origin
from .repairs import Repairer
from .spots import FEWEST, Spots
from .territories import Territories

# Off the globe a record counts towards the fewest, but it takes so many on it to make a body.
FEWEST_ON_GLOBE = 3
# Of a score of repairs, one may fit by chance; so a slip must lie this much farther out than other suspects.
SLIP_DOUBT = 2


@dataclass(frozen=True, eq=False)
class Survey:
    spots: Spots
    limits: np.ndarray  # for each group, the widest gap that does not detach; NaN if it is too small to have a body
    near: np.ndarray  # for each group, the distance within which a location is among its records
    chords: np.ndarray  # from each spot to the body: 0 within it, and infinite if there is nothing to measure
    is_detached: np.ndarray
    hosts: np.ndarray  # for a detached spot, the other group in whose body it lies; else -1
    repairer: Repairer | None  # tries detached spots against the body


def survey(spots: Spots, ground: Ground, factor: float, spared: float) -> Survey:
    """Find the body of each group. `factor` scales its limit, and nothing within `spared` of it is detached."""
    is_large = spots.total(spots.sizes) >= FEWEST
    has_body = is_large & (spots.total(spots.sizes * spots.on_globe) >= FEWEST_ON_GLOBE)
    hosts = np.full(len(spots), -1)
    if not has_body.any():
        unknown = np.full(spots.group_count, np.nan)
        return Survey(spots, unknown, unknown, np.full(len(spots), np.inf), np.zeros(len(spots), bool), hosts, None)

    is_plain = spots.on_globe & has_body[spots.groups] & ~_has_telling_mark(spots, ground)
    with progress.share(0.25):
        linkage = Linkage.of(spots, is_plain)
        first_body, is_core = majority(spots, linkage, ground.kilometre)
    with progress.share(0.3):
        territories = Territories(spots)
        is_trusted = is_plain & ~territories.strangers(is_core)
    with progress.share(0.3):
        doubtful = np.flatnonzero(is_trusted & ~first_body.holds)
        is_slip = np.zeros(len(spots), bool)
        is_slip[doubtful] = Repairer(spots, first_body, doubtful, ground).repair(doubtful).causes != Cause.NONE
        is_trusted &= ~is_slip
    with progress.share(0.5):
        if (is_trusted != is_plain).any():
            linkage = Linkage.of(spots, is_trusted)
        body = main_body(spots, linkage, ground.kilometre, factor)

    is_outside = has_body[spots.groups] & ~body.holds
    repairer = Repairer(spots, body, np.flatnonzero(is_outside), ground)
    chords = repairer.chords
    # A suspect is detached as soon as it is not near the body. A body of one spot keeps its kilometre.
    suspect_limits = np.maximum(factor * body.near, ground.kilometre * (body.near == ground.kilometre))
    is_beyond = chords > suspect_limits[spots.groups] * np.where(is_slip, SLIP_DOUBT, 1)
    is_detached = is_outside & (is_trusted | is_beyond) & (chords >= spared)
    placed = np.flatnonzero(is_detached & spots.on_globe)
    hosts[placed] = territories.hosts(placed, body)
    return Survey(spots, np.maximum(body.limits, spared), body.near, chords, is_detached, hosts, repairer)


def _has_telling_mark(spots: Spots, ground: Ground) -> np.ndarray:
    """Flags the spots that a zero or a copied coordinate makes suspect.

    Neither is suspect in a local grid, which starts at 0, or in a group where half of the spots have one.
    Only 0, 0 is suspect there too, unless the group has no other spot.
    """
    is_marked = (has_zero(spots.xy) | has_copy(spots.xy)) & spots.on_globe & ground.is_earth
    placed = spots.total(spots.on_globe)
    is_rare = 2 * spots.total(is_marked) < placed
    return is_marked & (is_rare[spots.groups] | (is_origin(spots.xy) & (placed > 1)[spots.groups]))
