"""A new review: the input with the findings, with what it has to remember, and with the user's earlier edits."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsFeature

from ...core import progress
from ...core.columns import Column, measured, repeated, texts
from ...core.misplaced import Background, Misplaced
from ...core.origins import VERSION, InputDescription, Origins, StoredColumns, review_columns
from ...core.records import Records
from ...language import number, tr
from ..attributes import free_name, joined, value_for
from ..metadata import with_settings
from ..write.table import Change
from ..write.transaction import Transaction
from .edits import Edits, Entry
from .fields import to_remember
from .previous import Previous
from .read import Review
from .style import for_review


class NewReview:
    """Made on the main thread. On the worker, call `read_earlier_edits` and then `write`."""

    def __init__(self, review: Review, previous: Previous | None, outliers_only: bool) -> None:
        self._review = review  # of the input
        self._outliers_only = outliers_only
        self._previous = previous
        self._entries: dict[int, Entry] = {}
        self._corrected: dict[int, dict[int, str]] = {}  # by field and row, the labels that the input has yet to get

    def read_earlier_edits(self, outputs: Transaction, records: Records) -> None:
        """Find out what the review has to remember, and the edits that it starts with."""
        self._has_geometry = outputs["OUTPUT"].format.has_geometry
        self._places = records.coordinates[:, :2]
        with progress.share(0.5 if self._previous else 1):
            if self._review.fields.is_of_misplaced_records:
                self._renew(records)
            else:
                self._begin()
        self._kept_count = len(self._entries)
        if self._previous:
            carried = self._previous.entries(self._origins.places, self._description.crs)
            self._entries = carried | self._entries
            for row, entry in carried.items():
                for index, relabel in entry.relabels.items() if self._entries[row] is entry else ():
                    self._corrected.setdefault(index, {})[row] = relabel.new

    def with_corrected_labels(self, background: Background) -> Background:
        """So that a label which was corrected last month accuses nobody."""
        by_name = {self._review.fields.names[index]: labels for index, labels in self._corrected.items()}
        columns = []
        for column in background.columns:
            labels = by_name.get(column.name.strip(), {})
            codes = column.codes.copy() if labels else column.codes
            codes[list(labels)] = len(column.values) + np.arange(len(labels))
            columns.append(replace(column, values=[*column.values, *labels.values()], codes=codes))
        return replace(background, columns=columns)

    def write(self, outputs: Transaction, found: Misplaced) -> None:
        review = self._review
        description = self._description
        added_places = []
        if not self._has_geometry and review.lacks_place(self._place_columns, self._places).any():
            added_places = review.as_columns(self._places)
            description = self._description_with(added_places)
        columns = [*added_places, *self._columns(found, description)]
        is_written = found.is_outlier if self._outliers_only else np.ones(len(self._places), bool)
        table = review.table(columns, is_written, self._relabelling(), self._left_out)
        table = replace(table, text_form=description.text_form, extent=_extent(found, is_written))
        name_field, _ = review.points.names(np.array([0]))
        style = for_review(found, table, is_written, name_field, has_earlier_work=bool(self._entries))
        # A format may cut short the texts that we add, but not the user's words.
        added = {ours: name for ours, name in table.added.items() if ours != "OUT_COMMENT"}
        outputs.add_layer("OUTPUT", replace(table, added=added), style)
        used = ";".join(dict.fromkeys(column.name for column in found.used_columns))
        outputs.metadata = with_settings(outputs.metadata, {"PLACE_FIELDS_USED": used})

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
        """The input is no review of misplaced records. If another detector gave it, it may have decisions."""
        review = self._review
        is_result = review.fields.index("OUT_RANK") is not None
        self._left_out = set(review.fields.indices("DECISION", "OUT_COMMENT") if is_result else ())
        for row, cells in review.noted_rows().items() if self._left_out else ():
            if (entry := Entry.of(review, cells, review.fields.indices("DECISION"))) != Entry():
                self._entries[row] = entry
        self._place_columns = review.place_columns(self._places)
        self._description = review.describe(self._place_columns, review.fields.ours if is_result else set())
        self._origins = self._first_origins(self._places)

    def _renew(self, records: Records) -> None:
        """The input is a review. Its findings are replaced, and the user's edits are kept."""
        review = self._review
        edits = Edits(review, records)
        moves = edits.moves
        # A dragged point stays dragged only if both reviews have geometry. Otherwise it becomes a typed fix.
        corrections_survive = bool(review.description) and self._has_geometry and not review.is_saved_as_table
        self._entries = edits.to_carry(with_corrections=not corrections_survive)
        self._left_out = edits.not_own
        self._place_columns = edits.own_place_columns
        description = moves.description
        stored = description.coordinate_columns[: -1 if description.columns_were_added else None]
        self._description = replace(description, coordinate_columns=stored, columns_were_added=False)
        if not review.fields.knows_own:
            own_fields = to_remember(review.source.fields.names(), edits.not_own)
            self._description = replace(self._description, own_fields=own_fields, version=VERSION)
        self._origins = moves.origins if review.description else self._first_origins(moves.origins.places)

    def _first_origins(self, places: np.ndarray) -> Origins:
        """Where the coordinate columns differ from the place, remember them too, or that would pass for an edit."""
        review = self._review
        origins = Origins.of(places, np.broadcast_to(np.nan, places.shape))
        written = []
        is_odd = np.zeros(len(places), bool)
        for each in self._place_columns:
            if each.indices == review.points.locator.columns:
                written.append(places)
                continue
            written.append(each.read(review.points))
            expected = review.projections.reproject(places, review.crs, each.crs)
            # Half of the tolerance leaves room for an export to round them.
            is_odd |= review.projections.gaps(expected, written[-1], each.crs) > 0.5
        if is_odd.any():
            origins.odd_cells.update(zip(np.flatnonzero(is_odd).tolist(), np.hstack(written)[is_odd].tolist()))
        return origins

    def _relabelling(self) -> Change | None:
        """What gives the records the labels that were corrected in the previous review."""
        fields = self._review.source.fields
        is_changed = np.zeros(len(self._places), bool)
        for labels in self._corrected.values():
            is_changed[list(labels)] = True

        def apply(feature: QgsFeature, row: int) -> None:
            for index, labels in self._corrected.items():
                if row in labels:
                    feature[index] = value_for(fields.at(index), labels[row])

        return Change(is_changed, list(self._corrected), apply) if self._corrected else None

    def _description_with(self, added_places: list[Column]) -> InputDescription:
        """The description, which also names the coordinate columns that we add."""
        fields = self._review.source.fields.toList()
        kept = joined(each for index, each in enumerate(fields) if index not in self._left_out)
        x, y = (free_name(column.name, kept) for column in added_places)
        pairs = (*self._description.coordinate_columns, StoredColumns(x, y, self._review.crs))
        return replace(self._description, coordinate_columns=pairs, columns_were_added=True)

    def _columns(self, found: Misplaced, description: InputDescription) -> list[Column]:
        """The detector's fields, with the earlier edits in them."""
        count = len(self._places)
        decisions = np.full(count, None)
        comments = np.full(count, None)
        labels = {}
        fixes = found.fixes.copy() if self._entries else found.fixes
        fix_crss = repeated(self._review.crs or None, count)
        proposals = found.fixes.copy() if self._entries else found.fixes
        for row, entry in self._entries.items():
            decisions[row] = entry.decision or None
            comments[row] = entry.comment or None
            if entry.relabels:
                labels[row] = {each.name: each.old for each in entry.relabels.values()}
            if entry.fix:
                fixes[row] = entry.fix[:2]
                fix_crss[row] = entry.fix.crs or None
                proposals[row] = np.nan if entry.is_typed else fixes[row]
        with_edits = {
            "FIX_X": measured("FIX_X", fixes[:, 0]),
            "FIX_Y": measured("FIX_Y", fixes[:, 1]),
            "DECISION": texts("DECISION", decisions),
        }
        findings = [with_edits.get(column.name, column) for column in found.finding_columns()]
        named_places = self._review.projections.reproject(found.homes, self._review.crs, description.crs)
        origins = replace(self._origins, proposals=proposals, labels=labels, spare_labels=found.labels)
        return findings + review_columns(description, origins.with_named_places(named_places), fix_crss, comments)


def _extent(found: Misplaced, is_written: np.ndarray) -> list[float] | None:
    """The box around the records that are on the globe, if some are not. Those have no distance to the others."""
    has_distance = ~np.isnan(found.scores)
    if has_distance[found.is_outlier].all() or not has_distance[is_written].any():
        return None
    on_the_globe = found.records.coordinates[is_written & has_distance, :2]
    return [*on_the_globe.min(axis=0).tolist(), *on_the_globe.max(axis=0).tolist()]
