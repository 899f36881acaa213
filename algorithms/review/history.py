"""Where the records of a review stood when they were judged, and where the user has put them since."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.origins import PLACE, Origins, Traits
from ...language import tr
from ..compat import QgsProcessingException
from ..read.cell_text import text_in
from .own_fields import added_by_format
from .pairs import ColumnPair, first_values, remembered_pairs
from .projections import LOOSELY, Place
from .reader import ReviewReader

# The columns in which the geometry of a layer lands when it is saved as a table.
OUR_WKT = "GEOMETRY"  # written only for more than x and y, such as heights, so it has to stay
EXPORTED_GEOMETRY = (("X", "Y"), ("WKT", ""), (OUR_WKT, ""))
# An export may round coordinates, or change their datum in another way than we do. The inliers show by how much.
MOST_NOISE = 10 * LOOSELY
NOISE_MARGIN = 5  # times its median
FEWEST_INLIERS = 5


class Correction(NamedTuple):
    """A place that the user gave to a record."""

    place: Place
    where: str  # for messages: on the map, or in which fields


@dataclass(frozen=True)
class History:
    """What a review remembers, and the corrections that show against it."""

    traits: Traits
    origins: Origins  # in the CRS of the traits
    pairs: list[ColumnPair]  # all that hold the places
    added_fields: set[int]  # because of how the review was saved
    corrections: dict[int, list[Correction]]  # by row: from editing coordinate columns, and from dragging
    cleared: set[int]  # the rows of a table whose coordinates were deleted


def on_the_map(xy: np.ndarray, crs: str) -> Correction:
    return Correction(Place(float(xy[0]), float(xy[1]), crs), tr("on the map"))


def in_columns(pair: ColumnPair, xy: np.ndarray) -> Correction:
    names = ", ".join(filter(None, pair.names[:2]))
    return Correction(Place(float(xy[0]), float(xy[1]), pair.crs), tr("in {fields}").format(fields=names))


def remembered_history(review: ReviewReader, traits: Traits, places: np.ndarray, is_outlier: np.ndarray) -> History:
    """Compare each record with its OUT_ORIGIN."""
    origins = _read_origins(review, traits, places)
    pairs = _find_pairs(review, traits, origins)
    corrections, cleared = _edits(review, _first_values(review, traits, origins, pairs), origins, is_outlier)
    if not review.is_saved_as_table:
        for row in _dragged_rows(review, traits, origins, places, is_outlier):
            corrections.setdefault(row, []).append(on_the_map(places[row], review.crs))

    added_pairs = [pair for pair in pairs.exported if pair.names.x != OUR_WKT]
    if traits.columns_were_added:
        added_pairs += filter(None, pairs.remembered[-1:])
    added_fields = added_by_format(review.source, traits) | {index for pair in added_pairs for index in pair.indices}
    return History(traits, origins, pairs.all, added_fields, corrections, cleared)


class _Pairs(NamedTuple):
    """The pairs of columns that hold a review's places."""

    remembered: list[ColumnPair | None]  # one for each that the traits name; None if it has been deleted
    exported: list[ColumnPair]  # made of the geometry when the review was saved as a table
    copies: list[ColumnPair]  # not remembered, but known to have held the origins
    all: list[ColumnPair]


def _find_pairs(review: ReviewReader, traits: Traits, origins: Origins) -> _Pairs:
    by_name = remembered_pairs(review.source, traits, review.projections)
    further = review.further_pairs(origins.places, traits.crs, list(filter(None, by_name)))
    exported = []
    copies = []
    if review.is_saved_as_table and traits.knows_fields:
        exported = [pair for pair in further if pair.names[:2] in EXPORTED_GEOMETRY]
        copies = exported
    elif review.is_saved_as_table:
        copies = further
    # A remembered pair that is missing has been renamed, if another pair holds the places.
    others = iter([pair for pair in further if pair not in exported])
    remembered = [pair or next(others, None) for pair in by_name]
    return _Pairs(remembered, exported, copies, all=[*filter(None, remembered), *exported, *others])


def _first_values(
    review: ReviewReader, traits: Traits, origins: Origins, pairs: _Pairs
) -> list[tuple[ColumnPair, np.ndarray]]:
    """Each pair of which it is known, with the x and y that it held when the records were judged."""
    projections = review.projections
    firsts = [
        (pair, first_values(number, pair.crs, origins, traits.crs, projections))
        for number, pair in enumerate(pairs.remembered)
        if pair
    ]
    return firsts + [(pair, projections.reproject(origins.places, traits.crs, pair.crs)) for pair in pairs.copies]


def _edits(
    review: ReviewReader, firsts: list[tuple[ColumnPair, np.ndarray]], origins: Origins, is_outlier: np.ndarray
) -> tuple[dict[int, list[Correction]], set[int]]:
    """The corrections that were typed into these pairs, by row; and the rows of a table that were cleared."""
    corrections: dict[int, list[Correction]] = {}
    cleared = set()
    for pair, first in firsts:
        written = pair.read_places(review.points)
        rows = _changed_rows(review.projections.gaps(first, written, pair.crs), origins, is_outlier)
        empty_rows = _empty_rows(review, pair) if np.isnan(written[rows]).any() else set()
        for row in rows:
            if row not in empty_rows:
                corrections.setdefault(row, []).append(in_columns(pair, written[row]))
            elif review.is_saved_as_table:
                cleared.add(row)
    return corrections, cleared


def _dragged_rows(
    review: ReviewReader, traits: Traits, origins: Origins, places: np.ndarray, is_outlier: np.ndarray
) -> list[int]:
    """The records whose geometry has left its origin. Refuses a review in which most have."""
    first_places = review.projections.reproject(origins.places, traits.crs, review.crs)
    gaps = review.projections.gaps(first_places, places, review.crs)
    gaps[~np.isfinite(places).all(axis=1)] = 0  # an export drops a point that it cannot write
    if _noise(gaps, is_outlier) > MOST_NOISE:
        raise _all_have_moved(review)
    return _changed_rows(gaps, origins, is_outlier)


def _read_origins(review: ReviewReader, traits: Traits, places: np.ndarray) -> Origins:
    """A record that was added later has always stood where it is."""
    origins = Origins.of(np.empty(places.shape), np.empty(places.shape))
    heads = set()
    for rows, (texts,) in review.points.blocks(review.fields.indices("OUT_ORIGIN")[:1]):
        origins.take_over(rows, Origins.from_texts(texts))
        heads |= {str(text).partition(PLACE)[0] for text in texts}
    for other in filter(None, (Traits.from_text(head + PLACE) for head in heads)):
        if (other.crs, other.coordinate_columns) != (traits.crs, traits.coordinate_columns):
            message = tr("“{layer}” mixes reviews that differ in CRS or coordinate columns. Use each on its own.")
            raise QgsProcessingException(message.format(layer=review.source.name))
    is_new = ~origins.is_known
    origins.places[is_new] = review.projections.reproject(places[is_new], review.crs, traits.crs)
    return origins


def _changed_rows(gaps: np.ndarray, origins: Origins, is_outlier: np.ndarray) -> list[int]:
    """The records that lie farther from their origin than an export can explain."""
    noise = _noise(gaps, is_outlier)
    limit = max(1, NOISE_MARGIN * noise) if noise <= MOST_NOISE else 1
    return np.flatnonzero(origins.is_known & (gaps > limit)).tolist()


def _noise(gaps: np.ndarray, is_outlier: np.ndarray) -> float:
    """How far the usual inlier has moved, which shows what an export did to all the records."""
    of_inliers = gaps[~is_outlier & np.isfinite(gaps)]
    return float(np.median(of_inliers)) if len(of_inliers) >= FEWEST_INLIERS else 0.0


def _empty_rows(review: ReviewReader, pair: ColumnPair) -> set[int]:
    return {
        row
        for rows, columns in review.points.blocks(pair.indices)
        for row, *cells in zip(rows.tolist(), *columns)
        if not any(map(text_in, cells))
    }


def _all_have_moved(review: ReviewReader) -> QgsProcessingException:
    message = tr(
        "Most records of “{layer}” no longer lie where they were judged. If you changed its CRS without "
        "reprojecting it, change that back. To take them as they lie now, delete the field OUT_ORIGIN."
    )
    return QgsProcessingException(message.format(layer=review.source.name))
