"""The tables that a review ends in: the cleaned records, the removed ones, and the list of changes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsGeometry, QgsWkbTypes

from ...core.columns import Column, measured, texts
from ..compat import field
from ..fields import joined
from ..formats import Format
from ..read.cell_text import text_in
from ..review.added_coordinates import added_coordinates, held_in_columns, lacks_places
from ..review.cells import filled, read_cells
from ..review.outcome import Outcome
from ..review.version_1 import likely_key_of_ours
from ..review.work import Work
from ..tables.number_columns import numbers_in
from ..write.table import Change, Table, extended
from .moving import moved, moved_as_text, stands_at

FORMER_PLACE = ("OLD_X", "OLD_Y")


def cleaned(outcome: Outcome, file_format: Format) -> Table:
    """The records that were not removed."""
    work = outcome.work
    is_changed = _among(outcome.rows("move", "blank"), work)
    is_wanted = ~_among(outcome.rows("remove"), work)
    places = work.places.copy()
    places[is_changed] = outcome.new_places(work.crs)[is_changed]

    earlier_fields, former = _earlier_former_places(work)
    former[is_changed] = work.history.origins.places[is_changed]
    columns = [measured(name, former[:, axis]) for axis, name in enumerate(FORMER_PLACE)]
    if not file_format.has_geometry and not work.review.has_shapes:
        # Every pair of columns gets a new place, so only the other records can lack theirs.
        has_own_pairs = bool(work.own_pairs)
        is_lacking = lacks_places(work.review, work.own_pairs, work.places) & ~(is_changed & has_own_pairs)
        if not has_own_pairs or is_lacking[is_wanted].any():
            columns = added_coordinates(work.review, places) + columns
    return _own_records(work, file_format, columns, is_wanted, earlier_fields, _changing(outcome, is_changed, places))


def removed(outcome: Outcome, file_format: Format) -> Table:
    work = outcome.work
    rows = outcome.rows("remove")
    reasons = np.full(len(work.places), None)
    reasons[rows] = [outcome.reason(row) for row in rows.tolist()]
    columns = [texts("REASON", reasons)]
    if not file_format.has_geometry and lacks_places(work.review, work.own_pairs, work.places)[rows].any():
        columns = added_coordinates(work.review, work.places) + columns
    return _own_records(work, file_format, columns, _among(rows, work))


def changes(outcome: Outcome) -> Table:
    """A row for each record that was moved, blanked or removed, with coordinates in the CRS of the input."""
    work = outcome.work
    rows = outcome.rows("move", "blank", "remove")
    heading, names = work.review.points.names(rows)
    old_and_new = np.hstack([work.history.origins.places, outcome.new_places(work.history.traits.crs)])
    features = []
    for row, name in zip(rows.tolist(), names):
        coordinates = [None if np.isnan(value) else value for value in old_and_new[row].tolist()]
        features.append(QgsFeature())
        features[-1].setAttributes([name, outcome.actions[row].kind, *coordinates, outcome.reason(row)])
    kinds = {"ACTION": str, "OLD_X": float, "OLD_Y": float, "NEW_X": float, "NEW_Y": float, "REASON": str}
    fields = joined([field(heading, str), *(field(name, kind) for name, kind in kinds.items())])
    added = dict(zip(kinds, fields.names()[1:]))
    table = Table(fields, QgsWkbTypes.Type.NoGeometry, QgsCoordinateReferenceSystem(), [features], None, added)
    return replace(table, text_form=work.history.traits.text_form)


def _not_own(work: Work, file_format: Format) -> set[int]:
    """The fields to leave out: ours, and the key that a review without traits probably got from its format.

    That key could be the input's own, so it stays in an output with geometry, which would else number its rows anew.
    """
    if work.review.traits or file_format.has_geometry:
        return work.not_own
    return work.not_own | likely_key_of_ours(work.review)


def _own_records(
    work: Work,
    file_format: Format,
    columns: list[Column],
    is_wanted: np.ndarray,
    replaced: Collection[int] = (),
    change: Change | None = None,
) -> Table:
    """These records with the input's own fields, but for the `replaced` ones, and then the columns."""
    traits = work.history.traits
    not_own = _not_own(work, file_format)
    # Where the output needs such a key anyway, a record keeps its number.
    keys = {index for index in not_own if work.review.fields.names[index] == file_format.key}
    table = extended(work.review.points, columns, is_wanted, change, {*not_own, *replaced} - keys)
    table = replace(table, has_spare_key=bool(keys))
    spellings = {name.casefold(): name for name in traits.own_fields}  # KML makes "Name" of "name"
    fields = table.fields.toList()
    for each in fields:
        each.setName(spellings.get(each.name().casefold(), each.name()))
    return replace(held_in_columns(table, work.review), fields=joined(fields), text_form=traits.text_form)


def _among(rows: np.ndarray, work: Work) -> np.ndarray:
    """For each record, whether it is one of these rows."""
    is_among = np.zeros(len(work.places), bool)
    is_among[rows] = True
    return is_among


def _earlier_former_places(work: Work) -> tuple[set[int], np.ndarray]:
    """The fields OLD_X and OLD_Y from an earlier cleaning, and their values, which the new fields take over."""
    names = work.review.fields.names
    nothing = set[int](), np.full(work.places.shape, np.nan)
    if not set(FORMER_PLACE) <= set(names):
        return nothing
    indices = [names.index(name) for name in FORMER_PLACE]
    cells = read_cells(work.review.points, indices)
    former = np.column_stack([numbers_in(cells[index], None) for index in indices])
    are_all_numbers = np.count_nonzero(~np.isnan(former)) == sum(len(filled(cells[index])) for index in indices)
    return (set(indices), former) if are_all_numbers else nothing


def _changing(outcome: Outcome, is_changed: np.ndarray, places: np.ndarray) -> Change:
    """What gives each moved or blanked record its new geometry and coordinate columns."""
    work = outcome.work
    wkb_type = work.review.points.locator.wkb_type
    by_pair = [(pair, outcome.new_places(pair.crs)) for pair in work.own_pairs]
    origins = work.history.origins.places
    crs_of_origins = work.projections.described(work.history.traits.crs)
    new_origins = outcome.new_places(work.history.traits.crs)

    def apply(feature: QgsFeature, row: int) -> None:
        is_blanked = outcome.actions[row].kind == "blank"
        if is_blanked:
            feature.setGeometry(QgsGeometry())
        else:
            feature.setGeometry(moved(feature.geometry(), work.places[row], places[row], wkb_type))
        for pair, new_places in by_pair:
            pair.write(feature, None if is_blanked else new_places[row])
        for index in work.review.shape_fields:
            shape = QgsGeometry.fromWkt(text_in(feature[index]))
            if stands_at(shape, origins[row], crs_of_origins):  # or else it is another shape than the record's own
                feature[index] = None if is_blanked else moved_as_text(shape, origins[row], new_origins[row])

    fields = [index for pair in work.own_pairs for index in pair.indices] + work.review.shape_fields
    return Change(is_changed, fields, apply)
