"""The layer that “Find misplaced records” gives: a new review, with whatever work has been done before."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core import progress
from ...core.columns import Column, measured, repeated, texts
from ...core.misplaced import Misplaced
from ...core.origins import ColumnNames, Origins, Traits, review_columns
from ...core.records import Records
from ...language import number, tr
from ..fields import free_name, joined
from ..review.added_coordinates import added_coordinates, held_in_columns, lacks_places
from ..review.cells import read_cells
from ..review.entries import Entry, entries_from
from ..review.pairs import ColumnPair
from ..review.previous import Previous
from ..review.reader import ReviewReader
from ..review.reading import decision_fields, decisions_by_row, read_work
from ..review.style import for_review
from ..write.table import extended
from ..write.transaction import Transaction
from .layer import ResultLayer


class ReviewLayer(ResultLayer):
    """Made on the main thread. On the worker, call `read_earlier_work` and then `write`."""

    def __init__(self, review: ReviewReader, previous: Previous | None, outliers_only: bool) -> None:
        super().__init__(review, outliers_only)
        self._previous = previous
        self._entries: dict[int, Entry] = {}

    def read_earlier_work(self, outputs: Transaction, records: Records) -> None:
        """Find out what the review has to remember, and the work that it starts with."""
        self._has_geometry = outputs.format_of("OUTPUT").has_geometry
        self._places = records.coordinates[:, :2]
        with progress.share(0.5 if self._previous else 1):
            if self._review.fields.is_of_misplaced_records:
                self._renew(records)
            else:
                self._begin()
        self._kept_count = len(self._entries)
        if self._previous:
            self._entries = self._previous.entries(self._origins.places, self._traits.crs) | self._entries

    def write(self, outputs: Transaction, found: Misplaced) -> None:
        review = self._review
        traits = self._traits
        added_places = []
        if not self._has_geometry and lacks_places(review, self._pairs, self._places).any():
            added_places = added_coordinates(review, self._places)
            traits = self._traits_with(added_places)
        columns = [*added_places, *self._columns(found, traits)]
        wanted = found.is_outlier if self._outliers_only else None
        table = extended(review.points, columns, wanted, left_out=self._left_out)
        is_written = np.ones(len(self._places), bool) if wanted is None else wanted
        table = replace(held_in_columns(table, review), text_form=traits.text_form, extent=_extent(found, is_written))
        name_field, _ = review.points.names(np.array([0]))
        style = for_review(found, table, is_written, name_field, has_earlier_work=bool(self._entries))
        outputs.add_layer("OUTPUT", table, style)

    def remarks(self, found: Misplaced) -> list[str]:
        """For the log."""
        remarks = list(self._previous.remarks) if self._previous else []
        if self._kept_count:
            message = tr("Records that keep the decision or the fix that they had: {count}.")
            remarks.append(message.format(count=number(self._kept_count)))
        if remarks:
            decided = [row for row, entry in self._entries.items() if entry.decision]
            left = found.counts.outliers - int(found.is_outlier[decided].sum())
            remarks.append(tr("Outliers left to review: {count}.").format(count=number(left)))
        return remarks

    def _begin(self) -> None:
        """The input is no review, though decisions may have been joined on to it."""
        review = self._review
        by_field = decision_fields(review.fields, read_cells(review.points, review.fields.named("DECISION")), sure=())
        self._entries = {row: Entry(decision) for row, decision in decisions_by_row(by_field).items()}
        self._left_out = set(by_field)
        self._pairs = review.all_pairs(self._places)
        self._traits = review.new_traits(self._pairs, self._left_out)
        self._origins = self._first_origins(self._places)

    def _renew(self, records: Records) -> None:
        """The input is a review. Its findings are replaced, and the user's work is kept."""
        review = self._review
        work = read_work(review, records)
        history = work.history
        # A dragged point stays dragged only if both reviews have geometry. Otherwise it becomes a typed fix.
        corrections_survive = bool(review.traits) and self._has_geometry and not review.is_saved_as_table
        self._entries = entries_from(work, with_corrections=not corrections_survive)
        self._left_out = work.not_own
        self._pairs = work.own_pairs
        self._traits = history.traits.without_added_columns()
        self._origins = history.origins if review.traits else self._first_origins(history.origins.places)

    def _first_origins(self, places: np.ndarray) -> Origins:
        """Where the coordinate columns differ from the place, remember them too, or that would pass for an edit."""
        origins = Origins.of(places, np.broadcast_to(np.nan, places.shape))
        written = [self._written(pair, places) for pair in self._pairs]
        projections = self._review.projections
        is_odd = np.zeros(len(places), bool)
        for pair, values in zip(self._pairs, written):
            expected = projections.reproject(places, self._review.crs, pair.crs)
            if values is not expected:
                # Half of the limit leaves room for an export to round them.
                is_odd |= projections.gaps(expected, values, pair.crs) > 0.5
        if is_odd.any():
            origins.odd_cells.update(zip(np.flatnonzero(is_odd).tolist(), np.hstack(written)[is_odd].tolist()))
        return origins

    def _written(self, pair: ColumnPair, places: np.ndarray) -> np.ndarray:
        """x and y as they stand in these columns."""
        points = self._review.points
        return places if pair.indices == points.locator.columns else pair.read_places(points)

    def _traits_with(self, added_places: list[Column]) -> Traits:
        """The traits, which also name the coordinate columns that we add."""
        fields = self._review.source.fields.toList()
        kept = joined(each for index, each in enumerate(fields) if index not in self._left_out)
        x, y = (free_name(column.name, kept) for column in added_places)
        pairs = (*self._traits.coordinate_columns, ColumnNames(x, y, self._review.crs))
        return replace(self._traits, coordinate_columns=pairs, columns_were_added=True)

    def _columns(self, found: Misplaced, traits: Traits) -> list[Column]:
        """The detector's fields, with the earlier work in them."""
        count = len(self._places)
        decisions = np.full(count, None)
        fixes = found.fixes.copy() if self._entries else found.fixes
        fix_crss = repeated(self._review.crs or None, count)
        proposals = found.fixes.copy() if self._entries else found.fixes
        for row, (decision, fix, is_typed) in self._entries.items():
            decisions[row] = decision or None
            if fix:
                fixes[row] = fix.x, fix.y
                fix_crss[row] = fix.crs or None
                proposals[row] = np.nan if is_typed else fixes[row]
        with_work = {
            "FIX_X": measured("FIX_X", fixes[:, 0]),
            "FIX_Y": measured("FIX_Y", fixes[:, 1]),
            "DECISION": texts("DECISION", decisions),
        }
        findings = [with_work.get(column.name, column) for column in found.finding_columns()]
        homes = self._review.projections.reproject(found.homes, self._review.crs, traits.crs)
        origins = replace(self._origins, proposals=proposals).with_homes(homes)
        return findings + review_columns(traits, origins, fix_crss)


def _extent(found: Misplaced, is_written: np.ndarray) -> list[float] | None:
    """The box around the records that are on the globe, if some are not. Those have no distance to the others."""
    has_distance = ~np.isnan(found.scores)
    if has_distance[found.is_outlier].all() or not has_distance[is_written].any():
        return None
    on_the_globe = found.records.coordinates[is_written & has_distance, :2]
    return [*on_the_globe.min(axis=0).tolist(), *on_the_globe.max(axis=0).tolist()]
