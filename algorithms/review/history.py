"""Where the records of a review stood when they were judged, and where the user has put them since."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.origins import PLACE, Origins, Traits
from ...language import tr
from ..compat import QgsProcessingException
from .cells import Cells, read_cells, text_in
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
    projections = review.projections
    is_table = review.is_saved_as_table
    origins = _read_origins(review, traits, places)

    remembered = remembered_pairs(review.source, traits, projections)
    further = review.further_pairs(origins.places, traits.crs, list(filter(None, remembered)))
    exported = [pair for pair in further if is_table and traits.knows_fields and pair.names[:2] in EXPORTED_GEOMETRY]
    renamed = iter([pair for pair in further if pair not in exported])
    remembered = [pair or next(renamed, None) for pair in remembered]
    pairs = [*filter(None, remembered), *exported, *renamed]

    # An edit shows only in the pairs of which we know what they held at first.
    firsts = [
        (pair, first_values(number, pair.crs, origins, traits.crs, projections))
        for number, pair in enumerate(remembered)
        if pair
    ]
    copies = further if is_table and not traits.knows_fields else exported
    firsts += [(pair, projections.reproject(origins.places, traits.crs, pair.crs)) for pair in copies]
    cells = read_cells(review.points, (index for pair, _ in firsts for index in pair.indices))
    corrections: dict[int, list[Correction]] = {}
    cleared = set()
    for pair, first in firsts:
        written = pair.places(cells)
        gaps = projections.gaps(first, written, pair.crs)
        for row in _changed_rows(gaps, origins, is_outlier):
            if not _is_empty(pair, cells, row):
                corrections.setdefault(row, []).append(in_columns(pair, written[row]))
            elif is_table:
                cleared.add(row)

    if not is_table:
        gaps = projections.gaps(projections.reproject(origins.places, traits.crs, review.crs), places, review.crs)
        gaps[~np.isfinite(places).all(axis=1)] = 0  # an export drops a point that it cannot write
        if _noise(gaps, is_outlier) > MOST_NOISE:
            raise _all_have_moved(review)
        for row in _changed_rows(gaps, origins, is_outlier):
            corrections.setdefault(row, []).append(on_the_map(places[row], review.crs))

    added_pairs = [pair for pair in exported if pair.names.x != OUR_WKT]
    added_pairs += filter(None, remembered[-1:] if traits.columns_were_added else [])
    added_fields = added_by_format(review.source, traits) | {index for pair in added_pairs for index in pair.indices}
    return History(traits, origins, pairs, added_fields, corrections, cleared)


def _read_origins(review: ReviewReader, traits: Traits, places: np.ndarray) -> Origins:
    """A record that was added later has always stood where it is."""
    index = review.fields.indices("OUT_ORIGIN")[0]
    texts = read_cells(review.points, [index])[index]
    heads = {str(text).partition(PLACE)[0] for text in texts}
    for other in filter(None, (Traits.from_text(head + PLACE) for head in heads)):
        if (other.crs, other.coordinate_columns) != (traits.crs, traits.coordinate_columns):
            message = tr("“{layer}” mixes reviews that differ in CRS or coordinate columns. Use each on its own.")
            raise QgsProcessingException(message.format(layer=review.source.name))
    origins = Origins.from_texts(texts)
    is_new = ~origins.is_known
    origins.places[is_new] = review.projections.reproject(places[is_new], review.crs, traits.crs)
    return origins


def _changed_rows(gaps: np.ndarray, origins: Origins, is_outlier: np.ndarray) -> list[int]:
    """The records that lie farther from their origin than an export can explain."""
    noise = _noise(gaps, is_outlier)
    limit = max(1, NOISE_MARGIN * noise) if noise <= MOST_NOISE else 1
    return np.flatnonzero(origins.is_known & (gaps > limit)).tolist()


def _noise(gaps: np.ndarray, is_outlier: np.ndarray) -> float:
    of_inliers = gaps[~is_outlier & np.isfinite(gaps)]
    return float(np.median(of_inliers)) if len(of_inliers) >= FEWEST_INLIERS else 0.0


def _is_empty(pair: ColumnPair, cells: Cells, row: int) -> bool:
    return not any(text_in(cells[index][row]) for index in pair.indices)


def _all_have_moved(review: ReviewReader) -> QgsProcessingException:
    message = tr(
        "Most records of “{layer}” no longer lie where they were judged. If you changed its CRS without "
        "reprojecting it, change that back. To take them as they lie now, delete the field OUT_ORIGIN."
    )
    return QgsProcessingException(message.format(layer=review.source.name))
