"""From the fields of a review to the work that they hold."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from math import isfinite

import numpy as np
from qgis.core import QgsExpression

from ...core.records import Records
from ...core.space.geometry import inner_points
from ...language import number, shortened, tr
from ..read.cell_text import text_in
from ..read.columns import number_column
from ..read.tables.notation import coordinate
from ..read.tables.number_columns import NumberColumns, numbers_in
from . import version_1
from .cells import Cells, filled, read_sparse_cells
from .fields import DECISIONS, SCORES, ReviewFields
from .history import History, remembered_history
from .projections import Place
from .reader import ReviewReader
from .work import Fix, Work

NEEDED = ("OUTLIER", "OUT_NOTE", "FIX_X", "FIX_Y", "FIX_CRS", *SCORES)


def read_work(review: ReviewReader, records: Records) -> Work:
    fields = review.fields
    places = _places(review, records)
    former_place = version_1.former_place_field(fields)
    indices = [index for name in NEEDED for index in fields.indices(name)] + fields.named("DECISION")
    indices += [] if former_place is None else [former_place]
    cells = read_sparse_cells(review.points, indices, _has_finding_or_entry(review))
    if former_place is not None:
        version_1.forget_applied_moves(fields, cells, former_place)

    verdicts = cells[fields.indices("OUTLIER")[0]]
    is_outlier = numbers_in([verdict or 0 for verdict in verdicts], None) == 1
    by_field = decision_fields(fields, cells, sure=fields.indices("DECISION"))
    decisions = decisions_by_row(by_field)
    if review.traits:
        history = remembered_history(review, review.traits, places, is_outlier)
    else:
        to_move = {row for row, decision in decisions.items() if decision == "move"}
        history = version_1.guessed_history(review, places, is_outlier, to_move)

    noted_rows = {*np.flatnonzero(is_outlier).tolist(), *decisions}
    return Work(
        review=review,
        places=places,
        history=history,
        not_own=fields.ours | set(by_field) | history.added_fields,
        is_outlier=is_outlier,
        findings={row: _finding(fields, cells, row, is_outlier[row]) for row in noted_rows},
        decisions=decisions,
        fixes=_fixes(review, cells, history, decisions),
    )


def decision_fields(fields: ReviewFields, cells: Cells, sure: Collection[int]) -> dict[int, dict[int, str]]:
    """The fields that hold decisions, also one that was joined on to the layer, each with its texts by row.

    Those in `sure` count whatever they hold.
    """
    found = {}
    for index in fields.named("DECISION"):
        texts = filled(cells[index])
        if index in sure or _are_decisions(list(texts.values()), fields.names[index], len(cells[index])):
            found[index] = texts
    return found


def decisions_by_row(found: dict[int, dict[int, str]]) -> dict[int, str]:
    """Those of all the fields. Two that differ are joined by a slash, which makes an unknown decision of them."""
    by_row: dict[int, dict[str, str]] = {}
    for texts in found.values():
        for row, text in texts.items():
            by_row.setdefault(row, {})[text.lower()] = text.lower() if text.lower() in DECISIONS else text
    return {row: " / ".join(texts.values()) for row, texts in by_row.items()}


def _are_decisions(texts: list[str], name: str, row_count: int) -> bool:
    """The data may have a decision of its own, such as which trees to keep. That one is filled in for most rows."""
    are_our_words = 2 * sum(text.lower() in DECISIONS for text in texts) > len(texts)
    if name == "DECISION":
        return are_our_words or not texts
    return are_our_words and 2 * len(texts) < row_count


def _places(review: ReviewReader, records: Records) -> np.ndarray:
    """The point that stands for a shape depends on the CRS, so it is found in the one in which the shape was judged."""
    if not (review.points.has_shapes and review.traits and review.traits.crs != review.crs):
        return records.coordinates[:, :2]
    projections = review.projections
    as_judged = review.traits.crs
    shapes = review.points.read_shapes().only_rows(records.usable)
    shapes = replace(shapes, vertices=projections.reproject(shapes.vertices, review.crs, as_judged))
    return projections.reproject(inner_points(shapes, projections.described(as_judged)), as_judged, review.crs)


def _has_finding_or_entry(review: ReviewReader) -> str:
    """An expression that is true of each record with something to read, which is few of them."""
    fields = review.fields
    quoted = list(map(QgsExpression.quotedColumnRef, review.source.fields.names()))
    entries = [*fields.named("DECISION"), *fields.indices("FIX_X"), *fields.indices("FIX_Y")]
    is_outlier = f"{quoted[fields.indices('OUTLIER')[0]]} <> 0"
    return " OR ".join([is_outlier, *(f"{quoted[index]} IS NOT NULL" for index in entries)])


def _fixes(review: ReviewReader, cells: Cells, history: History, decisions: dict[int, str]) -> dict[int, Fix]:
    """Release 2.0.0 added a pair of fields at each run. A typed fix goes before a proposal, and then the newest."""
    fixes: dict[int, Fix] = {}
    runs = zip(review.fields.indices("FIX_X"), review.fields.indices("FIX_Y"))
    for age, (x_field, y_field) in enumerate(runs):
        numbers = {index: number_column(review.source, index) for index in (x_field, y_field)}
        for row in filled(cells[x_field]).keys() | filled(cells[y_field]).keys():
            fix = _fix(review, cells, history, row, numbers)
            if row in fixes and (fixes[row].is_typed or not fix.is_typed):
                continue
            if fix.is_typed or age == 0 or decisions.get(row) == "move":
                fixes[row] = fix
    return fixes


def _fix(review: ReviewReader, cells: Cells, history: History, row: int, numbers: dict[int, NumberColumns]) -> Fix:
    """`numbers` reads the fields of its x and y."""
    crs_field = review.fields.index("FIX_CRS")
    crs = ("" if crs_field is None else text_in(cells[crs_field][row])) or review.crs
    axes = (0, 1) if review.projections.described(crs).is_geographic else (None, None)
    x, y = (float(numbers[index].read([cells[index][row]], axis)[0]) for index, axis in zip(numbers, axes))
    if review.traits:
        is_proposed = history.origins.is_proposed(row, x, y)
    else:
        notes = [text_in(cells[index][row]) for index in review.fields.indices("OUT_NOTE")]
        is_proposed = version_1.is_quoted_in_notes(x, y, notes, history.origins.places[row].tolist())
    written = ", ".join(f"“{shortened(text_in(cells[index][row]))}”" for index in numbers)
    return Fix(Place(x, y, crs), not is_proposed, written)


def _finding(fields: ReviewFields, cells: Cells, row: int, is_outlier: bool) -> str:
    """Its note, or else the score that made it an outlier."""
    note = fields.index("OUT_NOTE")
    if note is not None and (text := text_in(cells[note][row])):
        return text
    score_field = max((index for name in SCORES for index in fields.indices(name)), default=None)
    if score_field is None or not is_outlier:
        return ""
    score = coordinate(cells[score_field][row])
    if not isfinite(score):
        return ""
    return tr("An outlier, with {field} = {score}.").format(field=fields.names[score_field], score=number(score))
