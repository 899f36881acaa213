"""Carrying edits over to a new review: from the review that is run again, or from last month's."""

from __future__ import annotations

from math import isfinite
from typing import NamedTuple

import numpy as np
from qgis.core import QgsField

from ...core import progress
from ...language import number, tr
from ..attributes import plain_form, text_in, value_for
from .edits import Edits, RecordError, Relabel, for_each_row, read_edits
from .fields import KEY, find_fields
from .matching import Delivery, match
from .places import Place
from .read import Review


class Entry(NamedTuple):
    """What a record of the new review starts with."""

    decision: str = ""
    fix: Place | None = None
    is_typed: bool = False
    comment: str = ""
    relabels: tuple[Relabel, ...] = ()


def entries_from(edits: Edits, with_corrections: bool) -> dict[int, Entry]:
    """By row. `with_corrections` makes a dragged point or edited columns a typed fix, as the new review lacks them."""

    def entry_of(row: int) -> Entry:
        relabels = tuple(edits.relabels.get(row, {}).values())
        return _entry(edits, row, with_corrections)._replace(comment=edits.comments.get(row, ""), relabels=relabels)

    found = for_each_row({*edits.edited_rows, *edits.comments, *edits.relabels}, entry_of, edits.review.points)
    return {row: entry for row, entry in found.items() if any(entry)}


def _entry(edits: Edits, row: int, with_corrections: bool) -> Entry:
    decision = edits.decisions.get(row, "")
    if with_corrections and decision in ("", "keep", "move"):
        if row in edits.moves.corrections:
            return Entry("move", edits.given_place(row, with_typed_fix=decision != "keep"), True)
        if row in edits.moves.cleared and decision != "move" and not edits.has_typed_fix(row):
            return Entry("blank")
    fix = edits.fixes.get(row)
    # A decision to move rests on the fix that the user saw, whatever the new run proposes.
    if fix is None or not (fix.is_typed or decision == "move"):
        return Entry(decision)
    if not isfinite(fix.place.x + fix.place.y):
        message = tr("{record} has the fix {fix}, which is not two numbers. Correct or clear its FIX_X and FIX_Y.")
        raise RecordError(message, fix=fix.written)
    return Entry(decision, fix.place, fix.is_typed)


class Previous:
    """An earlier review. Made on the main thread. `label` is the field that names the records, if the user gave it."""

    def __init__(self, earlier: Review, new: Review, label: str) -> None:
        earlier.require_verdicts()
        self._earlier = earlier
        self._new = new
        self.remarks: list[str] = []
        found = find_fields(earlier.fields.names, new.fields.names)
        # By each field of the new delivery, the same field in the earlier review.
        self._shared = {
            index: other
            for index, other in enumerate(found)
            if other is not None and other not in earlier.fields.ours and index not in new.fields.ours
        }
        self._label = new.source.field_index(label) if label else None
        if self._label is not None and self._label not in self._shared:
            self._shared[self._label] = earlier.source.field_index(label)  # which says what fields it has

    def entries(self, places: np.ndarray, crs: str) -> dict[int, Entry]:
        """By row of the new records, which were delivered at these places."""
        name = self._earlier.source.name
        with progress.share(0.3):
            records = self._earlier.points.read()
        with progress.share(0.6):
            edits = read_edits(self._earlier, records)
        entries = entries_from(edits, with_corrections=True)
        if not entries:
            self.remarks.append(tr("“{layer}” holds no decisions to carry over.").format(layer=name))
            return {}

        fields = self._compared_fields(edits)
        earlier_places = edits.projections.reproject(edits.moves.origins.places, edits.moves.description.crs, crs)
        earlier = Delivery(self._earlier, earlier_places, [self._shared[index] for index in fields], edits.relabels)
        label = None if self._label is None else fields.index(self._label)
        with progress.share(0.5):
            found = match(earlier, Delivery(self._new, places, fields, {}), entries, crs, label)

        carried = len(found.rows)
        remark = tr(
            "Decisions carried over from “{layer}”, by {means}: {carried}. "
            "Not carried over, because the record has other coordinates or is gone: {left}."
        )
        names = self._new.fields.names
        means = tr("coordinates and values") if found.name is None else f"“{names[fields[found.name]]}”"
        left = number(len(entries) - carried - found.alike)
        self.remarks.append(remark.format(layer=name, means=means, carried=number(carried), left=left))
        if found.alike:
            remark = tr("Not carried over, because the record cannot be told from another on its spot: {count}.")
            self.remarks.append(remark.format(count=number(found.alike)))
        return self._carried(entries, edits, found.rows)

    def _compared_fields(self, edits: Edits) -> list[int]:
        """Of the new delivery. A key such as fid is none of them: the next delivery may renumber it."""
        coordinates = {index for each in edits.moves.place_columns for index in each.indices}
        skipped = {*coordinates, *edits.not_own, *self._earlier.shape_fields}
        return [
            index
            for index, other in self._shared.items()
            if index == self._label or not (other in skipped or KEY.fullmatch(self._new.fields.names[index]))
        ]

    def _carried(self, entries: dict[int, Entry], edits: Edits, rows: dict[int, int]) -> dict[int, Entry]:
        """A corrected label holds only where the delivery still has the old value."""
        carried = {new_row: entries[row]._replace(relabels=()) for new_row, row in rows.items()}
        relabelled = [new_row for new_row, row in rows.items() if row in edits.relabels]
        for new_row, values in self._new.rows(relabelled, list(self._shared)):
            corrected = edits.relabels[rows[new_row]]
            relabels = [
                Relabel(self._new.fields.names[index], text_in(value), corrected[other].new)
                for (index, other), value in zip(self._shared.items(), values)
                if other in corrected and _applies(corrected[other], value, self._new.source.fields.at(index))
            ]
            carried[new_row] = carried[new_row]._replace(relabels=tuple(relabels))
        return carried


def _applies(relabel: Relabel, value: object, field: QgsField) -> bool:
    try:
        value_for(field, relabel.new)
    except ValueError:  # the field has another type in this delivery
        return False
    return text_in(value) != relabel.new and plain_form(value) == plain_form(relabel.old)
