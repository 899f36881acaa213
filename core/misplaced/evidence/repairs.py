"""Evidence that a record suffered a slip: undoing it puts the record where it belongs.

People apply fixes unseen, so a repair counts only where it could hardly fit by chance.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..arrays import spread
from ..case import Case
from ..causes import CAUSES, Cause
from ..claims import Claim
from ..places.fellows import Standing
from ..repairs.trial import Trial, try_repairs
from ..slips import from_minutes
from ..spots import FEWEST

# A repair is no accident if it carries a record this many radii of its home,
LONG_LEAP = 20
# or if this share of the accused records have one.
COMMON = 0.2
FEWEST_ALIKE = 3
# A whole remote place is flagged if a repair carries it this many radii of the main body.
LONG_LEAP_OF_PLACE = 5
# If more than this share of a group is a mirror image of the rest, either part could be the right one.
LARGE_PART = 0.2
MIRRORS = (Cause.SIGN, Cause.SWAPPED)


def slips(case: Case) -> Iterator[Claim]:
    """The accused records are tried, and so are those that lie away from their place without being accused."""
    causes = case.verdicts.causes
    # The causes that take precedence over PROJECTED, such as a 0, leave nothing to repair.
    is_accused = case.verdicts.is_error & (causes <= Cause.PROJECTED)
    is_loose = np.any([place.standings == Standing.LOOSE for place in case.places], axis=0) & (causes == Cause.NONE)
    if trial := try_repairs(case, np.flatnonzero(is_accused | is_loose)):
        is_accused = is_accused[trial.rows]
        yield from _claims(case, trial, _is_no_accident(case, trial, is_accused) & (is_accused | ~trial.has_rivals))


def slips_of_whole_places(case: Case) -> Iterator[Claim]:
    """All the records of a town may have suffered one slip, and then vouch for each other. Or the town is real."""
    trial = try_repairs(case, np.flatnonzero(case.verdicts.causes == Cause.VOUCHED))
    if trial is None:
        return
    is_claimed = trial.fits & trial.is_backed & (trial.leaps >= LONG_LEAP_OF_PLACE)
    is_sure = trial.is_on_map | (trial.leaps >= LONG_LEAP)
    is_sure[is_claimed] |= _comes_ashore(case, case.xy[trial.rows[is_claimed]], trial.xy[is_claimed])
    yield from _claims(case, trial, is_claimed, is_sure)


def _is_no_accident(case: Case, trial: Trial, is_accused: np.ndarray) -> np.ndarray:
    fits = trial.fits & (trial.is_backed | trial.is_named)
    fits &= (trial.causes != Cause.MINUTES) | (trial.leaps >= 1)  # within a large place, so small a move shows nothing
    accused = np.count_nonzero(is_accused)
    alike = np.bincount(trial.causes, fits)[trial.causes]
    are_slips_common = np.count_nonzero(fits & is_accused) >= COMMON * accused
    is_common = is_accused & are_slips_common & (alike >= COMMON / 4 * accused)
    is_common |= alike >= max(COMMON * len(fits), FEWEST_ALIKE)
    # The more records are tried, the more will fit by chance.
    is_long_leap = trial.leaps >= LONG_LEAP * max(1, np.sqrt(len(fits)) / 4)
    is_sure = fits & (is_common | is_long_leap)
    # A geocoder's namesake lies on land, so a mirror image at sea is not one.
    is_plausible = is_accused | (trial.is_on_map & (trial.leaps >= 1))
    others = np.flatnonzero(fits & ~is_sure & np.isin(trial.causes, MIRRORS) & is_plausible)
    is_sure[others] = _comes_ashore(case, case.xy[trial.rows[others]], trial.xy[others])
    return np.asarray(is_sure)


def _may_be_the_right_way_round(case: Case, trial: Trial, is_claimed: np.ndarray) -> np.ndarray:
    """Flags the mirror images where nothing tells whether they or the other records are the wrong ones."""
    rows = trial.rows
    is_mirrored = is_claimed & np.isin(trial.causes, MIRRORS) & ~case.is_off_globe[rows] & ~trial.is_on_map
    groups = case.records.groups
    counts = np.bincount(groups[rows], is_mirrored, len(case.records.labels))
    is_large = (counts >= FEWEST) & (counts > LARGE_PART * np.bincount(groups, case.records.usable, len(counts)))
    is_in_doubt = is_mirrored & is_large[groups[rows]]
    sample = spread(np.flatnonzero(is_in_doubt), 200)
    if len(sample) and np.mean(_comes_ashore(case, case.xy[rows[sample]], trial.xy[sample])) > COMMON:
        is_in_doubt[:] = False
    # However few they are, no swap is trusted that takes records from the land out to sea.
    swapped = np.flatnonzero(is_mirrored & (trial.causes == Cause.SWAPPED))
    is_in_doubt[swapped] |= _comes_ashore(case, trial.xy[swapped], case.xy[rows[swapped]])
    return np.asarray(is_in_doubt)


def _comes_ashore(case: Case, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    world = case.background.world
    if world is None:
        return np.zeros(len(before), bool)
    return ~world.is_on_land(before, case.ground) & world.is_on_land(after, case.ground)


def _claims(case: Case, trial: Trial, is_claimed: np.ndarray, is_sure: np.ndarray | bool = True) -> Iterator[Claim]:
    has_fix = is_sure & ~trial.has_rivals & ~_may_be_the_right_way_round(case, trial, is_claimed)
    for number in np.unique(trial.causes[is_claimed]):
        entries = np.flatnonzero(is_claimed & (trial.causes == number))
        rows = trial.rows[entries]
        xy = from_minutes(case.xy[rows]) if number == Cause.MINUTES else trial.xy[entries]
        chords = np.where(case.is_detached[rows], case.body_chords[rows], case.verdicts.detail("chord", rows))
        chords = np.where(np.isnan(chords), case.ground.chords(case.xy[rows], xy), chords)
        is_by_map = trial.is_on_map[entries] & (trial.chords[entries] == 0)
        facts = {
            "repaired": xy,
            "distance": np.where(is_by_map, np.nan, case.ground.distances(trial.chords[entries])),
            "rivals": trial.rivals[entries],
        }
        yield Claim(CAUSES[number], rows, chords, np.where(has_fix[entries, None], xy, np.nan), facts=facts)


EVIDENCE = (slips, slips_of_whole_places)
