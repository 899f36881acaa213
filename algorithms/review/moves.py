"""Which records the user has moved, by dragging their point or by editing their coordinate columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import dist

import numpy as np

from ...core.origins import PLACE, InputDescription, Origins
from ...language import tr
from ..attributes import text_in
from ..compat import QgsProcessingException
from ..tables.numbers import doubtful_mark, in_doubt
from .fields import added_by_format
from .place_columns import PlaceColumns, first_values
from .places import ROUGHLY, Correction, rounded_decimals, without_rounding
from .read import Review, remembered_columns

# The columns in which the geometry of a layer lands when it is saved as a table.
OUR_WKT = ["GEOMETRY"]  # written only for more than x and y, such as heights, so it has to stay
EXPORTED_GEOMETRY = (["X", "Y"], ["WKT"], OUR_WKT)
# An export may change the datum in another way than we do, which shifts every point alike. These are in tolerances.
LARGEST_SHIFT = 10 * ROUGHLY
SHIFT_MARGIN = 5  # a point was dragged if it has moved so many times as far as the usual inlier
FEWEST_INLIERS = 5


@dataclass
class Moves:
    """Where the records stood when they were judged, and where the user has put them since."""

    description: InputDescription
    origins: Origins  # in the CRS of the description
    place_columns: list[PlaceColumns]  # all that hold the places
    unrounded_places: np.ndarray  # where the records lie now, with any digits that an export has dropped
    added_fields: set[int] = field(default_factory=set)  # because of how the review was saved
    corrections: dict[int, list[Correction]] = field(default_factory=dict)  # by row
    cleared: set[int] = field(default_factory=set)  # the rows of a table whose coordinates were deleted
    # The columns that a spreadsheet has rounded, each with its full x and y; NaN in the rows that lost nothing.
    rounded_columns: list[tuple[PlaceColumns, np.ndarray]] = field(default_factory=list)
    decimals_shown: Sequence[int | None] = (None, None)  # by those columns, for x and y


def moves_from_origins(
    review: Review, description: InputDescription, places: np.ndarray, is_outlier: np.ndarray
) -> Moves:
    """Compare each record with its OUT_ORIGIN."""
    projections = review.projections
    origins = _read_origins(review, description, places)
    by_name = remembered_columns(review.source, description, projections)
    further = review.further_place_columns(origins.places, description.crs, list(filter(None, by_name)))
    # In a table, further columns were made of the geometry. In one from Python, they may have any name.
    is_table = review.is_saved_as_table
    copies = [each for each in further if is_table and each.columns.names in EXPORTED_GEOMETRY]
    exported = copies if description.knows_fields else []
    if is_table and not description.knows_fields:
        copies = further
    # Remembered columns that are missing have been renamed, if others hold the places.
    others = iter([each for each in further if each not in exported])
    remembered = [each or next(others, None) for each in by_name]

    stored = tuple(each.stored() if each else old for each, old in zip(remembered, description.coordinate_columns))
    moves = Moves(
        description=replace(description, coordinate_columns=stored),
        origins=origins,
        place_columns=[*filter(None, remembered), *exported, *others],
        unrounded_places=places,
    )
    for number, each in enumerate(remembered):
        if each:
            _compare_columns(moves, review, each, first_values(number, origins, moves.description, projections))
    for each in copies:
        _compare_columns(moves, review, each, projections.reproject(origins.places, description.crs, each.crs))
    if not is_table:
        _compare_points(moves, review, places, is_outlier)
    inliers = np.flatnonzero(~is_outlier).tolist()
    if len(inliers) >= FEWEST_INLIERS and 2 * len(moves.corrections.keys() & inliers) > len(inliers):
        raise _most_have_moved(review)

    added = [each for each in exported if each.columns.names != OUR_WKT]
    if description.columns_were_added:
        added += filter(None, remembered[-1:])
    is_postgis = any(store.schema for store in review.source.stores)
    moves.added_fields = added_by_format(review.fields.names, description, review.source.driver, is_postgis)
    moves.added_fields.update(*(each.indices for each in added))
    return moves


def moves_without_origins(review: Review, places: np.ndarray, is_outlier: np.ndarray, to_move: set[int]) -> Moves:
    """For a result of global or local outliers, or of release 2.0.0.

    Where an outlier's point and columns disagree, the one that is nearer to the other records is its correction.
    """
    projections = review.projections
    place_columns = [] if review.has_shapes else review.place_columns(places)  # those hold a centroid, not our point
    origins = Origins.of(places.copy(), np.full(places.shape, np.nan))
    origins.numbers[:] = 0
    moves = Moves(review.describe(place_columns, review.fields.ours), origins, place_columns, places)
    inliers = places[~is_outlier & np.isfinite(places).all(axis=1)]
    centre = np.median(inliers, axis=0) if len(inliers) else np.full(2, np.nan)
    for each in place_columns:
        written = each.read(review.points)
        agrees = projections.agree(written, projections.reproject(places, review.crs, each.crs), each.crs)
        for row in np.flatnonzero(~agrees & np.isfinite(written).all(axis=1)).tolist():
            edited = Correction.of(written[row], each.crs, each.columns.names)
            in_layer = projections.xy(edited.place, review.crs)
            if is_outlier[row] and dist(places[row], centre) < dist(in_layer, centre):
                moves.corrections[row] = [Correction.of(places[row], review.crs)]
                origins.places[row] = in_layer
            elif row in to_move:
                moves.corrections.setdefault(row, []).append(edited)
    return moves


def _read_origins(review: Review, description: InputDescription, places: np.ndarray) -> Origins:
    """A record that was added later has always stood where it is."""
    origins = Origins.of(np.empty(places.shape), np.empty(places.shape))
    heads = set()
    for rows, (texts,) in review.points.blocks(review.fields.indices("OUT_ORIGIN")[:1]):
        origins.take_over(rows, Origins.from_texts(texts))
        heads |= {str(text).partition(PLACE)[0] for text in texts}
    for other in filter(None, (InputDescription.from_text(head + PLACE) for head in heads)):
        if (other.crs, other.coordinate_columns) != (description.crs, description.coordinate_columns):
            message = tr("“{layer}” mixes reviews that differ in CRS or coordinate columns. Use each on its own.")
            raise QgsProcessingException(message.format(layer=review.source.name))
    is_new = ~origins.is_known
    origins.places[is_new] = review.projections.reproject(places[is_new], review.crs, description.crs)
    return origins


def _compare_columns(moves: Moves, review: Review, columns: PlaceColumns, first: np.ndarray) -> None:
    """Note the rows in which these columns were edited, cleared or only rounded. `first` is what they held."""
    projections = review.projections
    written = columns.read(review.points)
    decimals = rounded_decimals(first, written)
    now = without_rounding(first, written, decimals)
    if now is not written:
        is_rounded = (np.abs(now - written) > 0).any(axis=1, keepdims=True)
        moves.rounded_columns.append((columns, np.where(is_rounded, now, np.nan)))
        moves.decimals_shown = decimals

    rows = np.flatnonzero(moves.origins.is_known & (projections.gaps(first, now, columns.crs) > 1))
    # To fill in a blank or stale cell with the record's own place is not to move it.
    own_places = projections.reproject(moves.origins.places[rows], moves.description.crs, columns.crs)
    rows = rows[projections.gaps(own_places, now[rows], columns.crs) > 1]
    # 531,200 that is typed among eastings of 530000 would be read as 531.2.
    usual = np.nanmedian(np.abs(first), axis=0) if len(rows) and np.isfinite(first).any() else 0
    is_too_small = not columns.columns.in_degrees and (100 * np.abs(now[rows]) < usual).any()
    cells = review.cells(columns.indices if is_too_small or np.isnan(now[rows]).any() else ()).values()
    for row in rows.tolist():
        if is_too_small and (doubtful := [column[row] for column in cells if doubtful_mark(column[row])]):
            raise in_doubt(doubtful[0], review.source.name)
        if not cells or any(text_in(column[row]) for column in cells):
            moves.corrections.setdefault(row, []).append(Correction.of(now[row], columns.crs, columns.columns.names))
        elif review.is_saved_as_table:
            moves.cleared.add(row)


def _compare_points(moves: Moves, review: Review, places: np.ndarray, is_outlier: np.ndarray) -> None:
    """Note the records whose geometry has left its origin."""
    first = review.projections.reproject(moves.origins.places, moves.description.crs, review.crs)
    if not review.has_shapes:
        moves.unrounded_places = without_rounding(first, places, rounded_decimals(first, places))
    gaps = review.projections.gaps(first, moves.unrounded_places, review.crs)
    gaps[~np.isfinite(places).all(axis=1)] = 0  # an export drops a point that it cannot write
    of_inliers = gaps[~is_outlier & np.isfinite(gaps)]
    shift = float(np.median(of_inliers)) if len(of_inliers) >= FEWEST_INLIERS else 0.0
    if shift > LARGEST_SHIFT:
        raise _most_have_moved(review)
    for row in np.flatnonzero(moves.origins.is_known & (gaps > max(1, SHIFT_MARGIN * shift))).tolist():
        moves.corrections.setdefault(row, []).append(Correction.of(places[row], review.crs))


def _most_have_moved(review: Review) -> QgsProcessingException:
    message = tr(
        "Most records of “{layer}” no longer lie where they were judged. If you changed its CRS without "
        "reprojecting it, or the format of its numbers, change that back. To take them as they lie now, delete the "
        "field OUT_ORIGIN."
    )
    return QgsProcessingException(message.format(layer=review.source.name))
