"""Evidence that a record suffered a slip: undoing it puts the record where it belongs.

People apply fixes unseen, so a repair counts only where it could hardly fit by chance.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ... import progress
from ...records import rows_by_label
from ..case import Case
from ..causes import CAUSES, Cause
from ..claims import Claim
from ..marks import has_copy, has_zero, is_too_large_for_degrees
from ..places.fellows import Standing
from ..places.maps import WORLD_NEAR_KM
from ..repairs import BLOCK, Repairs, is_backed_by_huddle
from ..runs import lengths, spread
from ..slips import could_be_utm, from_minutes
from ..spots import FEWEST, huddles
from ..witnesses import Witnesses

# A repair is no accident if it carries a record this many radii of its target,
LONG_SHOT = 20
# or if this share of the accused records have one.
COMMON = 0.2
# A whole place must be carried this many radii of the main body, for it could be a real remote one.
LONG_SHOT_OF_PLACE = 5
# If more than this share of a group is a mirror image of the rest, either part could be the right one.
LARGE_PART = 0.2
SHORTEST_SERIES = 3


@dataclass(frozen=True, eq=False)
class _Trial:
    """The best repair of each record that was tried."""

    rows: np.ndarray
    causes: np.ndarray  # NONE where nothing fits
    xy: np.ndarray
    chords: np.ndarray  # from there to its home
    rivals: np.ndarray  # the coordinates of all its repairs, if there is no telling which is right; else None
    shots: np.ndarray  # how many radii of its target the repair carries it; infinite from off the globe
    is_named: np.ndarray
    is_on_map: np.ndarray

    @property
    def fits(self) -> np.ndarray:
        return self.causes != Cause.NONE


def series(case: Case) -> Iterator[Claim]:
    """Dragging a cell down in a spreadsheet adds 1 to each row. A grid of round numbers is no such series."""
    if not case.ground.metric.crs.is_geographic:
        return
    steps = np.diff(case.xy, axis=0)
    is_one = np.abs(steps - 1) < 1e-9
    follows = np.flatnonzero(is_one[:, 0] | is_one[:, 1])
    twentieths = 20 * case.xy[follows]
    is_round = np.abs(twentieths - np.round(twentieths)) < 1e-6
    is_eighth = 8 * case.xy[follows] % 1 == 0
    is_step = is_one[follows] & ~is_round & ~is_eighth
    rows = 1 + follows[(is_step | (steps[follows] == 0)).all(axis=1)]
    starts = np.flatnonzero(np.diff(rows, prepend=-1) > 1)
    sizes = np.diff(starts, append=len(rows))
    firsts = (rows[starts] - 1).repeat(sizes)
    is_long = sizes.repeat(sizes) + 1 >= SHORTEST_SERIES
    rows = rows[is_long]
    firsts = firsts[is_long]
    if not len(rows) or 2 * len(rows) > len(case.records):
        return
    copied = Repairs(np.arange(len(rows)), np.full(len(rows), Cause.SERIES), case.xy[firsts], case.positions(firsts))
    accepted, _ = Witnesses(case, rows).accept(copied.taken(~case.verdicts.is_error[firsts]))
    fixes = np.full((len(rows), 2), np.nan)
    fixes[accepted.entries] = accepted.xy
    chords = np.nan_to_num(lengths(case.positions(rows) - case.positions(firsts)), nan=np.inf)
    yield Claim(Cause.SERIES, rows, chords, fixes, findings=firsts, facts={"steps": rows - firsts})


def slips_of_whole_places(case: Case) -> Iterator[Claim]:
    """All the records of a town may have suffered one slip, and then vouch for each other."""
    rows = np.flatnonzero(case.verdicts.causes == Cause.VOUCHED)
    if len(rows := rows[_can_be_repaired(case, rows)]):
        trial = _try(case, rows)
        yield from _claims(case, trial, trial.fits & (trial.is_named | (trial.shots >= LONG_SHOT_OF_PLACE)))


def slips(case: Case) -> Iterator[Claim]:
    """The accused records are tried, and so are those that lie away from their fellows without being accused."""
    causes = case.verdicts.causes
    is_accused = case.verdicts.is_error & (causes <= Cause.PROJECTED)
    is_loose = np.any([place.standings == Standing.LOOSE for place in case.places], axis=0) & (causes == Cause.NONE)
    rows = np.flatnonzero(is_accused | is_loose)
    if not len(rows := rows[_can_be_repaired(case, rows)]):
        return
    trial = _try(case, rows)
    is_accused = is_accused[rows]
    accused = np.count_nonzero(is_accused)
    alike = np.bincount(trial.causes)[trial.causes]
    are_slips_common = np.count_nonzero(trial.fits & is_accused) >= COMMON * accused
    is_common = is_accused & are_slips_common & (alike >= COMMON / 4 * accused)
    is_common |= alike >= max(COMMON * len(rows), SHORTEST_SERIES)
    # The more records are tried, the more will fit by chance.
    is_sure = trial.fits & (is_common | (trial.shots >= LONG_SHOT * max(1, np.sqrt(len(rows)) / 4)))
    doubtful = np.flatnonzero(trial.fits & ~is_sure & is_accused)
    is_sure[doubtful] = _comes_ashore(case, case.xy[rows[doubtful]], trial.xy[doubtful])
    yield from _claims(case, trial, is_sure & (is_accused | ~trial.rivals.astype(bool)))


def _can_be_repaired(case: Case, rows: np.ndarray) -> np.ndarray:
    """A coordinate that is 0 or a copy is lost, and no repair brings it back."""
    return ~has_zero(case.xy[rows]) & ~has_copy(case.xy[rows])


def _try(case: Case, rows: np.ndarray) -> _Trial:
    witnesses = Witnesses(case, rows)
    count = len(rows)
    causes = np.zeros(count, np.uint8)
    xy = np.full((count, 2), np.nan)
    chords = np.full(count, np.inf)
    rivals = np.full(count, None)
    for block in progress.steps(progress.slices(count, BLOCK)):
        repairs, repair_chords = _fitting(case, witnesses, rows, np.arange(count)[block])
        _, best, best_of = np.unique(repairs.entries, return_index=True, return_inverse=True)
        entries = repairs.entries[best]
        causes[entries] = repairs.causes[best]
        xy[entries] = repairs.xy[best]
        chords[entries] = repair_chords[best]
        is_rival = repair_chords <= witnesses.crowding(repairs.taken(best))[best_of]
        # The two readings of minutes are one repair: `from_minutes` chooses between them for the whole table.
        is_rival &= (repairs.causes != Cause.MINUTES) | (causes[repairs.entries] != Cause.MINUTES)
        is_rival[best] = True
        contested = np.flatnonzero(is_rival & (np.bincount(best_of, is_rival)[best_of] > 1))
        for entry, places in rows_by_label(repairs.entries[contested]).items() if len(contested) else ():
            rivals[entry] = repairs.xy[contested[places]].tolist()

    causes[~_is_backed(case, rows, causes != Cause.NONE) & ~witnesses.is_named] = Cause.NONE
    jumps = np.nan_to_num(lengths(case.ground.positions(xy) - case.positions(rows)), nan=np.inf)
    shots = np.where(case.is_off_globe[rows], np.inf, np.minimum(jumps, 1e30) / np.maximum(witnesses.radii, 1e-9))
    return _Trial(rows, causes, xy, chords, rivals, shots, witnesses.is_named, witnesses.is_on_map)


def _fitting(case: Case, witnesses: Witnesses, rows: np.ndarray, entries: np.ndarray) -> tuple[Repairs, np.ndarray]:
    """The distinct repairs that fit these entries, sorted by entry and then by their chords, which are given too."""
    if case.ground.metric.crs.is_geographic:
        is_named = witnesses.is_named[entries, None] & ~np.isnan(witnesses.lows[entries])
        placed = case.layer.spots.xy[case.layer.spots.on_globe & ~has_zero(case.layer.spots.xy)]
        low, high = np.quantile(spread(placed), [0.01, 0.99], axis=0) if len(placed) else np.zeros((2, 2))
        lows = np.where(is_named, witnesses.lows[entries], low)
        highs = np.where(is_named, witnesses.highs[entries], high)
        entries = entries[~could_be_utm(case.xy[rows[entries]], lows, highs)]
    largest = np.maximum(np.abs(witnesses.lows[entries]), np.abs(witnesses.highs[entries]))
    possible = Repairs.of(case.xy[rows[entries]], largest, case.ground)
    repairs, chords = witnesses.accept(
        Repairs(entries[possible.entries], possible.causes, possible.xy, possible.positions)
    )
    _, distinct = np.unique(np.column_stack([repairs.entries, repairs.xy]), axis=0, return_index=True)
    kept = np.sort(distinct[witnesses.are_gains(repairs.taken(distinct))])
    kept = kept[np.lexsort((chords[kept], repairs.entries[kept]))]
    return repairs.taken(kept), chords[kept]


def _is_backed(case: Case, rows: np.ndarray, has_repair: np.ndarray) -> np.ndarray:
    """By the rest of its huddle. Numbers too large for degrees form one huddle, for they may all be metres."""
    spots = case.by_group.spots
    limits = np.where(case.group_has_body[rows], case.by_group.body.limits[spots.groups[spots.of_row[rows]]], np.nan)
    limits = np.where(np.isnan(limits), np.nan_to_num(case.layer.body.limits[0], nan=1), limits)
    is_placed = ~case.is_off_globe[rows]
    huddle_of = np.where(is_too_large_for_degrees(case.xy[rows]), len(rows), len(rows) + 1 + np.arange(len(rows)))
    placed = rows[is_placed]
    huddle_of[is_placed] = huddles(case.positions(placed), spots.groups[spots.of_row[placed]], limits[is_placed])
    _, voters = np.unique(spots.of_row[rows], return_index=True)
    return is_backed_by_huddle(huddle_of, voters, has_repair[voters])


def _is_at_sea(case: Case, xy: np.ndarray) -> np.ndarray:
    world = case.background.world
    if world is None:
        return np.zeros(len(xy), bool)
    return world.chords_to_land(xy, case.ground) > WORLD_NEAR_KM * case.ground.kilometre


def _comes_ashore(case: Case, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return _is_at_sea(case, before) & ~_is_at_sea(case, after)


def _is_reversible(case: Case, trial: _Trial, is_claimed: np.ndarray) -> np.ndarray:
    """Flags the mirror images where nothing tells whether they or the other records are the wrong ones."""
    rows = trial.rows
    is_mirrored = is_claimed & np.isin(trial.causes, (Cause.SIGN, Cause.SWAPPED)) & ~case.is_off_globe[rows]
    groups = case.records.groups
    counts = np.bincount(groups[rows], is_mirrored, len(case.records.labels))
    is_large = (counts >= FEWEST) & (counts > LARGE_PART * np.bincount(groups, case.records.usable, len(counts)))
    is_reversible = is_mirrored & is_large[groups[rows]] & ~trial.is_on_map
    entries = np.flatnonzero(is_reversible)
    sample = entries[:: 1 + len(entries) // 200]
    if len(sample) and np.mean(_comes_ashore(case, case.xy[rows[sample]], trial.xy[sample])) > COMMON:
        is_reversible[:] = False
    # Nor is a swap trusted that takes a record from the land out to sea.
    swapped = np.flatnonzero(is_mirrored & (trial.causes == Cause.SWAPPED) & ~trial.is_on_map)
    is_reversible[swapped] |= _comes_ashore(case, trial.xy[swapped], case.xy[rows[swapped]])
    return is_reversible


def _claims(case: Case, trial: _Trial, is_claimed: np.ndarray) -> Iterator[Claim]:
    is_reversible = _is_reversible(case, trial, is_claimed)
    has_fix = ~is_reversible & ~trial.rivals.astype(bool)
    for number in np.unique(trial.causes[is_claimed]):
        entries = np.flatnonzero(is_claimed & (trial.causes == number))
        rows = trial.rows[entries]
        xy = from_minutes(case.xy[rows]) if number == Cause.MINUTES else trial.xy[entries]
        loose_chords = lengths(case.ground.positions(xy) - case.positions(rows))
        known_chords = np.where(case.is_detached[rows], case.body_chords[rows], case.verdicts.chords[rows])
        chords = np.where(np.isnan(known_chords), np.nan_to_num(loose_chords, nan=np.inf), known_chords)
        facts = {
            "repaired": xy,
            "distance": case.ground.distances(trial.chords[entries]),
            "rivals": trial.rivals[entries],
        }
        yield Claim(CAUSES[number], rows, chords, np.where(has_fix[entries, None], xy, np.nan), facts=facts)


EVIDENCE = (series, slips_of_whole_places, slips)
