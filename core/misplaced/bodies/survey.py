"""Where the records of each group lie: its main body, found without the spots that are suspect."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ... import progress
from ..arrays import thinned
from ..ground import Ground
from ..homes import BLOCK, GAIN, MOST_ANCHORS, Homes, Repairs, is_backed_by_huddle
from ..marks import has_copy, has_zero, is_origin, is_placeholder
from ..spots import FEWEST, Spots, huddles
from .body import Body, main_body, majority
from .linkage import Linkage

# Off the globe a record counts towards the fewest, but it takes so many on it to make a body.
FEWEST_ON_GLOBE = 3
# Of a score of repairs, one may fit by chance; so a slip must lie this much farther out than other suspects.
SLIP_FACTOR = 2
# A few records cover little of their ground, so for a repair, what is near n of them is wider by SPARSE / n.
SPARSE = 10
# So many spots of a huddle suffice to tell whether most of it has a repair.
VOTERS = 50


@dataclass(frozen=True, eq=False)
class Survey:
    spots: Spots
    body: Body  # its limit is NaN for a group that is too small to have one
    chords: np.ndarray  # from each spot to the body: 0 within it, and infinite if there is nothing to measure
    is_detached: np.ndarray

    @property
    def has_body(self) -> np.ndarray:
        """A flag for each group."""
        return ~np.isnan(self.body.limits)


def survey(spots: Spots, is_stranger: np.ndarray | bool, ground: Ground, factor: float) -> Survey:
    """Find the body of each group. `factor` scales its limit.

    Suspects have no say in the body, and are detached as soon as they are not near it. They are the spots with a
    telling mark, the strangers among other groups, and those that a repair puts among the majority of their group.
    """
    is_marked = _has_telling_mark(spots, ground)
    is_plain = spots.on_globe & ~is_marked
    has_body = (spots.total(spots.sizes) >= FEWEST) & (spots.total(spots.sizes * is_plain) >= FEWEST_ON_GLOBE)
    if not has_body.any():
        nowhere = np.zeros(len(spots), bool)
        unknown = np.full(spots.group_count, np.nan)
        return Survey(spots, Body(nowhere, unknown, unknown), np.full(len(spots), np.inf), nowhere)

    is_plain &= has_body[spots.groups]
    with progress.share(0.35):
        linkage = Linkage.of(spots, is_plain)
        first_body, is_core = majority(spots, linkage, ground.kilometre)
    is_trusted = is_plain & (is_core | ~np.asarray(is_stranger))
    with progress.share(0.3):
        is_slip = _has_repair(spots, first_body, is_trusted & ~first_body.holds, ground)
        is_trusted &= ~is_slip
    with progress.share(0.6):
        if (is_trusted != is_plain).any():
            linkage = Linkage.of(spots, is_trusted)
        body = main_body(spots, linkage, ground.kilometre, factor)

    is_outside = has_body[spots.groups] & ~body.holds
    outside = np.flatnonzero(is_outside)
    chords = np.where(body.holds, 0, np.inf)
    homes = homes_of(spots, body, body.holds & spots.in_groups_of(outside), most=len(spots) + 1)
    chords[outside] = homes.chords(spots.positions[outside], spots.groups[outside])
    # A body of one spot keeps its kilometre at any sensitivity.
    suspect_limits = np.maximum(factor * body.near, ground.kilometre * (body.near == ground.kilometre))
    is_beyond = chords > suspect_limits[spots.groups] * np.where(is_slip, SLIP_FACTOR, 1)
    return Survey(spots, body, chords, is_outside & (is_trusted | is_beyond))


def homes_of(spots: Spots, body: Body, is_home: np.ndarray, most: int = MOST_ANCHORS) -> Homes:
    """These spots, or about `most` of each group, as the places where its repaired records should land."""
    home = np.flatnonzero(is_home)
    home = home[thinned(spots.groups[home], most)]
    near = body.near * (1 + SPARSE / np.maximum(spots.total(spots.sizes * body.holds), 1))
    return Homes(spots.xy.take(home, axis=0), spots.positions.take(home, axis=0), spots.groups[home], near)


def _has_telling_mark(spots: Spots, ground: Ground) -> np.ndarray:
    """Flags the spots that a zero, a copied coordinate or a placeholder makes suspect.

    None is suspect in a local grid, which starts at 0. Only 0, 0 is where half of a group's spots have such a mark.
    """
    is_marked = has_zero(spots.xy) | has_copy(spots.xy) | is_placeholder(spots.xy).any(axis=1)
    is_marked &= spots.on_globe & ground.has_ellipsoid
    is_rare = 2 * spots.total(is_marked) < spots.total(spots.on_globe)
    return is_marked & (is_rare[spots.groups] | is_origin(spots.xy))


def _has_repair(spots: Spots, body: Body, is_tried: np.ndarray, ground: Ground) -> np.ndarray:
    """Flags those of the tried spots that a repair puts into the body."""
    tried = np.flatnonzero(is_tried)
    homes = homes_of(spots, body, body.holds & spots.in_groups_of(tried))

    def fit(chosen: np.ndarray) -> np.ndarray:
        fits = np.zeros(len(chosen), bool)
        for block in progress.steps(progress.slices(len(chosen), BLOCK)):
            groups = spots.groups[chosen[block]]
            repairs = Repairs.of(spots.xy[chosen[block]], homes.largest(groups), ground)
            after = homes.chords_if_near(repairs.positions, groups[repairs.entries])
            entries = repairs.entries[np.isfinite(after)]
            before = homes.chords(spots.positions[chosen[block][entries]], groups[entries])
            fits[block.start + entries[after[np.isfinite(after)] <= before / GAIN]] = True
        return fits

    groups = spots.groups[tried]
    huddle_of = huddles(spots.positions[tried], groups, body.limits[groups])
    order = huddle_of.argsort(kind="stable")
    voters = order[thinned(huddle_of[order], VOTERS)]
    with progress.share(0.5):
        backed = tried[is_backed_by_huddle(huddle_of, voters, fit(tried[voters]))]
    has_repair = np.zeros(len(spots), bool)
    has_repair[backed] = fit(backed)
    return has_repair
