"""Which records the user has moved, by dragging their point or by editing their coordinate columns."""

from __future__ import annotations

from dataclasses import replace
from math import dist

import numpy as np

from ...core.origins import PLACE, InputDescription, Origins
from ...core.records import Records
from ...core.space.geometry import inner_points
from ...language import tr
from ..attributes import text_in
from ..compat import QgsProcessingException
from ..tables.numbers import doubtful_mark, in_doubt
from .fields import added_by_format
from .place_columns import PlaceColumns, remembered_columns
from .places import ROUGHLY, Decimals, Place, rounded_decimals, without_rounding
from .read import Review

# The columns in which the geometry of a layer lands when it is saved as a table.
OUR_WKT = ["GEOMETRY"]  # written only for more than x and y, such as heights, so it has to stay
EXPORTED_GEOMETRY = (["X", "Y"], ["WKT"], OUR_WKT)
# An export may change the datum in another way than we do, which shifts every point alike. These are in tolerances.
LARGEST_SHIFT = 10 * ROUGHLY
SHIFT_MARGIN = 5  # a point was dragged if it has moved so many times as far as the usual inlier
FEWEST_INLIERS = 5


class Moves:
    """Where the records stood when they were judged, and where the user has put them since."""

    description: InputDescription
    origins: Origins  # in the CRS of the description
    place_columns: list[PlaceColumns]  # all that hold the places

    def __init__(self, review: Review, records: Records, is_outlier: np.ndarray, to_move: set[int]) -> None:
        self._review = review
        self._projections = review.projections
        self.places = _places(review, records)  # where the records lie now
        self.unrounded_places = self.places  # with any digits that an export has dropped
        self.added_fields: set[int] = set()  # because of how the review was saved
        self.corrections: dict[int, dict[str, Place]] = {}  # by row, and then by where the user gave them
        self.cleared: set[int] = set()  # the rows of a table whose coordinates were deleted
        # The columns that a spreadsheet has rounded, each with its full x and y; NaN in the rows that lost nothing.
        self.rounded_columns: list[tuple[PlaceColumns, np.ndarray]] = []
        self.decimals_shown: Decimals = (None, None)  # by those columns
        if review.description:
            self._compare_with_origins(review.description, is_outlier)
        else:
            self._compare_without_origins(is_outlier, to_move)

    def _correct(self, row: int, xy: np.ndarray, columns: PlaceColumns | None = None) -> None:
        where = tr("in {fields}").format(fields=", ".join(columns.columns.names)) if columns else tr("on the map")
        x, y = xy.tolist()
        self.corrections.setdefault(row, {})[where] = Place(x, y, columns.crs if columns else self._review.crs)

    def _compare_without_origins(self, is_outlier: np.ndarray, to_move: set[int]) -> None:
        """For a result of global or local outliers, or of release 2.0.0.

        Where an outlier's point and columns disagree, the one that is nearer to the other records is its correction.
        """
        review, places = self._review, self.places
        self.place_columns = [] if review.has_shapes else review.place_columns(places)  # a centroid is not our point
        self.description = review.describe(self.place_columns, review.fields.ours)
        self.origins = Origins.of(places.copy(), np.full(places.shape, np.nan))
        self.origins.numbers[:] = 0
        inliers = places[~is_outlier & np.isfinite(places).all(axis=1)]
        centre = np.median(inliers, axis=0) if len(inliers) else np.full(2, np.nan)
        for each in self.place_columns:
            written = each.read(review.points)
            expected = self._projections.reproject(places, review.crs, each.crs)
            agrees = self._projections.agree(written, expected, each.crs)
            for row in np.flatnonzero(~agrees & np.isfinite(written).all(axis=1)).tolist():
                in_layer = self._projections.reproject(written[[row]], each.crs, review.crs)[0]
                if is_outlier[row] and dist(places[row], centre) < dist(in_layer, centre):
                    self.corrections[row] = {}
                    self._correct(row, places[row])
                    self.origins.places[row] = in_layer
                elif row in to_move:
                    self._correct(row, written[row], each)

    def _compare_with_origins(self, description: InputDescription, is_outlier: np.ndarray) -> None:
        review = self._review
        self.origins = _read_origins(review, description, self.places)
        by_name = remembered_columns(review.source, description, self._projections)
        further = review.further_place_columns(self.origins.places, description.crs, list(filter(None, by_name)))
        # In a table, further columns were made of the geometry. In one from Python, they may have any name.
        copies = further if review.is_saved_as_table else []
        exported = [each for each in copies if description.knows_fields and each.columns.names in EXPORTED_GEOMETRY]
        # Remembered columns that are missing have been renamed, if others hold the places.
        others = iter([each for each in further if each not in exported])
        remembered = [each or next(others, None) for each in by_name]
        self.place_columns = [*filter(None, remembered), *exported, *others]
        stored = tuple(each.stored() if each else old for each, old in zip(remembered, description.coordinate_columns))
        self.description = replace(description, coordinate_columns=stored)

        for number, each in enumerate(remembered):
            if each:
                self._compare_columns(each, self.origins.first_cells(number, self.origins_in(each.crs)))
        for each in exported if description.knows_fields else copies:
            self._compare_columns(each, self.origins_in(each.crs))
        shift = 0 if review.is_saved_as_table else self._compare_points(is_outlier)
        inliers = np.count_nonzero(~is_outlier)
        moved_inliers = np.count_nonzero(~is_outlier[list(self.corrections)])
        if shift > LARGEST_SHIFT or (inliers >= FEWEST_INLIERS and 2 * moved_inliers > inliers):
            message = tr(
                "Most records of “{layer}” no longer lie where they were judged. If you changed its CRS without "
                "reprojecting it, or the format of its numbers, change that back. To take them as they lie now, delete "
                "the field OUT_ORIGIN."
            )
            raise QgsProcessingException(message.format(layer=review.source.name))

        added = [each for each in exported if each.columns.names != OUR_WKT]
        if description.columns_were_added:
            added += filter(None, remembered[-1:])
        is_postgis = any(store.schema for store in review.source.stores)
        self.added_fields = added_by_format(review.fields.names, description, review.source.driver, is_postgis)
        self.added_fields.update(*(each.indices for each in added))

    def origins_in(self, crs: str) -> np.ndarray:
        return self._projections.reproject(self.origins.places, self.description.crs, crs)

    def _compare_columns(self, columns: PlaceColumns, first: np.ndarray) -> None:
        """Note the rows in which these columns were edited, cleared or only rounded. `first` is what they held."""
        review = self._review
        written = columns.read(review.points)
        now, is_edited, decimals = self._projections.edits(first, written, columns.crs)
        if now is not written:
            is_rounded = (np.abs(now - written) > 0).any(axis=1, keepdims=True)
            self.rounded_columns.append((columns, np.where(is_rounded, now, np.nan)))
            self.decimals_shown = decimals

        rows = np.flatnonzero(self.origins.is_known & is_edited)
        # To fill in a blank or stale cell with the record's own place is not to move it.
        own_places = self._projections.reproject(self.origins.places[rows], self.description.crs, columns.crs)
        rows = rows[self._projections.gaps(own_places, now[rows], columns.crs) > 1]
        # 531,200 that is typed among eastings of 530000 would be read as 531.2.
        usual = np.nanmedian(np.abs(first), axis=0) if len(rows) and np.isfinite(first).any() else 0
        is_too_small = not columns.columns.in_degrees and (100 * np.abs(now[rows]) < usual).any()
        cells = dict(review.rows(rows, columns.indices)) if is_too_small or np.isnan(now[rows]).any() else {}
        for row in rows.tolist():
            if is_too_small and (doubtful := list(filter(doubtful_mark, cells[row]))):
                raise in_doubt(doubtful[0], review.source.name)
            if not cells or any(map(text_in, cells[row])):
                self._correct(row, now[row], columns)
            elif review.is_saved_as_table:
                self.cleared.add(row)

    def _compare_points(self, is_outlier: np.ndarray) -> float:
        """Note the records whose geometry has left its origin. Returns how far the usual inlier has, in tolerances."""
        first = self.origins_in(self._review.crs)
        if not self._review.has_shapes:
            self.unrounded_places = without_rounding(first, self.places, rounded_decimals(first, self.places))
        gaps = self._projections.gaps(first, self.unrounded_places, self._review.crs)
        gaps[~np.isfinite(self.places).all(axis=1)] = 0  # an export drops a point that it cannot write
        of_inliers = gaps[~is_outlier & np.isfinite(gaps)]
        shift = float(np.median(of_inliers)) if len(of_inliers) >= FEWEST_INLIERS else 0.0
        for row in np.flatnonzero(self.origins.is_known & (gaps > max(1, SHIFT_MARGIN * shift))).tolist():
            self._correct(row, self.places[row])
        return shift


def _places(review: Review, records: Records) -> np.ndarray:
    """The point that stands for a shape depends on the CRS, so it is found in the one in which the shape was judged."""
    if not (review.points.has_shapes and review.description and review.description.crs != review.crs):
        return records.coordinates[:, :2]
    projections, as_judged = review.projections, review.description.crs
    shapes = review.points.read_shapes().only_rows(records.usable)
    shapes = replace(shapes, vertices=projections.reproject(shapes.vertices, review.crs, as_judged))
    return projections.reproject(inner_points(shapes, projections.described(as_judged)), as_judged, review.crs)


def _read_origins(review: Review, description: InputDescription, places: np.ndarray) -> Origins:
    """A record that was added later has always stood where it is."""
    origins = Origins.of(np.empty(places.shape), np.full(places.shape, np.nan))
    heads = set()
    for rows, (texts,) in review.points.blocks(review.fields.indices("OUT_ORIGIN")[:1]):
        origins.read(rows, texts)
        heads |= {str(text).partition(PLACE)[0] for text in texts}
    for other in filter(None, (InputDescription.from_text(head + PLACE) for head in heads)):
        if (other.crs, other.coordinate_columns) != (description.crs, description.coordinate_columns):
            message = tr("“{layer}” mixes reviews that differ in CRS or coordinate columns. Use each on its own.")
            raise QgsProcessingException(message.format(layer=review.source.name))
    is_new = ~origins.is_known
    origins.places[is_new] = review.projections.reproject(places[is_new], review.crs, description.crs)
    return origins
