"""There are many Jefferson counties. A coarser column, such as the state, tells them apart."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .members import FEWEST_FELLOWS, Members
from .place_column import PlaceColumn
from .words import TextColumn

# A value is scattered if a quarter of it lies beyond so many times the usual radius.
SCATTERED_RADII = 8
# So large a share of scattered values means namesakes, rather than errors.
MANY_SCATTERED = 0.03


def without_namesakes(
    column: TextColumn, members: Members, coarser: Sequence[PlaceColumn]
) -> tuple[TextColumn, Members]:
    """The column, joined to each coarser one that makes it much more compact."""
    for other in sorted(coarser, key=lambda place: place.column.is_start):  # names read better than codes
        radii = _outer_radii(members)
        if not other.is_sure or not other.fellows or len(radii) < FEWEST_FELLOWS:
            continue
        usual = np.median(radii)
        scattered = np.count_nonzero(radii > SCATTERED_RADII * usual)
        are_many_scattered = scattered >= max(FEWEST_FELLOWS, MANY_SCATTERED * len(radii))
        are_most_scattered = usual > other.fellows.usual_radius
        if not (are_many_scattered or are_most_scattered):
            continue
        joined = column.within(other.column)
        joined_members = Members(joined.codes, members.locations)
        joined_radii = _outer_radii(joined_members)
        if not len(joined_radii) or len(joined_members) < 0.8 * len(members):
            continue  # the other column is blank too often
        are_fewer_scattered = np.count_nonzero(joined_radii > SCATTERED_RADII * usual) <= 0.6 * scattered
        if (are_many_scattered and are_fewer_scattered) or 3 * np.median(joined_radii) < usual:
            column = joined
            members = joined_members
    return column, members


def _outer_radii(members: Members) -> np.ndarray:
    """For each value with several members, the radius that holds three quarters of them."""
    return members.quantiles(members.radii, 0.75)[members.sizes > 1]
