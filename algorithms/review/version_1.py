"""Reading a review that has no OUT_ORIGIN: one that release 2.0.0 stored, or a result of another detector."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from math import dist, isclose, nan

import numpy as np

from ...core.origins import Origins
from ..field_types import TEXT
from ..read.cell_text import text_in
from ..read.columns import coordinate_pairs
from .cells import Cells, filled
from .fields import ReviewFields
from .history import Correction, History, in_columns, on_the_map
from .own_fields import KEY
from .pairs import agree
from .reader import ReviewReader

# How a note quotes the fix that the detector proposed: as a pair, or as the one coordinate that changes.
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
QUOTED_PAIR = re.compile(rf"\(({NUMBER}), ({NUMBER})\)")
QUOTED_COORDINATE = re.compile(rf": \w+ ({NUMBER}) ")
QUOTED_PRECISION = 1e-7  # a note gives eight digits


def former_place_field(fields: ReviewFields) -> int | None:
    """The OLD_X of a layer that 2.0.0 cleaned. It left the decisions in, before that field."""
    decision = fields.index("DECISION")
    if decision is None or fields.index("OUT_ORIGIN") is not None:
        return None
    return next((index for index in fields.named("OLD_X") if index > decision), None)


def forget_applied_moves(fields: ReviewFields, cells: Cells, former_place: int) -> None:
    """Clear the cells that led to a move which has been made, or it would be made again over a later correction."""
    decision = fields.indices("DECISION")[0]
    newest_fix = fields.index("FIX_X")
    spent = [index for name in ("OUTLIER", "FIX_X", "FIX_Y") for index in fields.indices(name) if index < former_place]
    for row in filled(cells[former_place]):
        for index in spent:
            cells[index][row] = None
        has_new_fix = newest_fix is not None and bool(text_in(cells[newest_fix][row]))
        if text_in(cells[decision][row]).lower() == "move" and not has_new_fix:
            cells[decision][row] = None


def guessed_history(review: ReviewReader, places: np.ndarray, is_outlier: np.ndarray, to_move: set[int]) -> History:
    """Where an outlier's point and columns disagree, the one that is nearer to the other records is its correction."""
    projections = review.projections
    pairs = [] if review.has_shapes else review.all_pairs(places)  # columns hold a centroid, not our point
    inliers = places[~is_outlier & np.isfinite(places).all(axis=1)]
    centre = np.median(inliers, axis=0) if len(inliers) else np.full(2, np.nan)
    first_places = places.copy()
    corrections: dict[int, list[Correction]] = {}
    for pair in pairs:
        written = pair.read_places(review.points)
        agrees = agree(written, projections.reproject(places, review.crs, pair.crs), pair.crs, projections)
        for row in np.flatnonzero(~agrees & np.isfinite(written).all(axis=1)).tolist():
            edited = in_columns(pair, written[row])
            in_layer = projections.xy(edited.place, review.crs)
            if is_outlier[row] and dist(places[row], centre) < dist(in_layer, centre):
                corrections[row] = [on_the_map(places[row], review.crs)]
                first_places[row] = in_layer
            elif row in to_move:
                corrections.setdefault(row, []).append(edited)
    traits = review.new_traits(pairs, review.fields.ours)
    origins = Origins.of(first_places, np.full(places.shape, np.nan))
    return History(traits, origins, pairs, set(), corrections, cleared=set())


def likely_key_of_ours(review: ReviewReader) -> set[int]:
    """The key of a review whose input seems to have been a text file, as its own fields are all text."""
    fields = review.source.fields
    keys = {index for index, each in enumerate(fields.toList()) if each.isNumeric() and KEY.fullmatch(each.name())}
    own = [each for index, each in enumerate(fields.toList()) if index not in keys | review.fields.ours]
    is_all_text = all(each.type() == TEXT for each in own)
    has_coordinate_columns = bool(coordinate_pairs(fields))
    return keys if is_all_text and has_coordinate_columns else set()


def is_quoted_in_notes(x: float, y: float, notes: Iterable[str], place: Sequence[float] = (nan, nan)) -> bool:
    """Whether one of the notes of a record at this place quotes this fix. If none does, the user typed it."""
    for note in notes:
        if pairs := QUOTED_PAIR.findall(note):
            # Several are repairs for the user to choose from.
            if len(pairs) == 1 and _is_quoted(x, pairs[0][0]) and _is_quoted(y, pairs[0][1]):
                return True
        elif any(_is_quoted(x, quoted) or _is_quoted(y, quoted) for quoted in QUOTED_COORDINATE.findall(note)):
            # Such a repair keeps the digits of both. If the place has those of neither, it has changed since.
            return _has_same_digits(x, place[0]) == _has_same_digits(y, place[1])
    return False


def _has_same_digits(first: float, second: float) -> bool:
    return f"{abs(first):.6e}".partition("e")[0] == f"{abs(second):.6e}".partition("e")[0]


def _is_quoted(value: float, quoted: str) -> bool:
    return isclose(value, float(quoted), rel_tol=QUOTED_PRECISION)
