"""What becomes of each record, given the edits in its review, and the tables that this ends in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
from qgis.core import QgsFeature, QgsGeometry, QgsPointXY, QgsVectorLayer, QgsWkbTypes
from qgis.PyQt.QtGui import QTransform

from ...core.columns import Column, measured, texts
from ...core.space.geometry import inner_points
from ...core.space.metric import Crs
from ...language import number, shortened, tr
from ..attributes import joined, text_in
from ..compat import field
from ..formats import Format
from ..read.geometry_column import SHAPE_GEOMETRIES, as_core_shapes
from ..tables.numbers import numbers_in
from ..write.table import Change, Table, extended, without_geometry
from .earlier_versions import likely_key_of_ours
from .edits import MOST_NAMED, Edits, RecordError, for_each_row, names_for_message
from .fields import DECISIONS
from .places import Place
from .read import filled

FORMER_PLACE = ("OLD_X", "OLD_Y")
# A new place that differs by less than this share from a repair of the old one is that repair.
SAME_REPAIR = 1e-9
WKT_DECIMALS = 12


class Action(NamedTuple):
    kind: str  # one of the decisions
    is_reviewed: bool  # the user asked for it, rather than the policy
    place: Place | None = None  # to move to


@dataclass(frozen=True)
class Outcome:
    """What is to be done with each record, and what the log says of it."""

    edits: Edits
    actions: dict[int, Action]  # by row, in their order; a record that is kept has none
    undecided: int
    overruled: list[int]  # the rows with a new place that their decision leaves unused

    def is_to(self, *kinds: str) -> np.ndarray:
        """For each row, whether one of these is done to it."""
        rows = [row for row, action in self.actions.items() if action.kind in kinds]
        return np.isin(np.arange(len(self.edits.places)), rows)

    def new_places(self, crs: str) -> np.ndarray:
        """For each row, where it is moved to; NaN if it is not."""
        moves = {row: action.place for row, action in self.actions.items() if action.place}
        places = np.full(self.edits.places.shape, np.nan)
        for their_crs in {place.crs for place in moves.values()}:
            rows = [row for row, place in moves.items() if place.crs == their_crs]
            places[rows] = self.edits.projections.reproject(np.array([moves[row][:2] for row in rows]), their_crs, crs)
        return places

    def reason(self, row: int) -> str:
        kind, is_reviewed, _ = self.actions[row]
        on_review, without_review = {
            "move": (tr("Moved on review."), tr("Moved without review.")),
            "blank": (tr("Blanked on review."), tr("Blanked without review.")),
            "remove": (tr("Removed on review."), tr("Removed without review.")),
        }[kind]
        return f"{on_review if is_reviewed else without_review} {self.edits.findings.get(row, '')}".strip()

    def numbers(self) -> dict[str, int]:
        counts = Counter(action.kind for action in self.actions.values())
        return {
            "KEPT_COUNT": len(self.edits.places) - len(self.actions),
            "MOVED_COUNT": counts["move"],
            "BLANKED_COUNT": counts["blank"],
            "REMOVED_COUNT": counts["remove"],
            "UNDECIDED_COUNT": self.undecided,
        }

    def headline(self) -> str:
        text = tr(
            "Kept: {KEPT_COUNT}. Moved: {MOVED_COUNT}. Blanked: {BLANKED_COUNT}. Removed: {REMOVED_COUNT}. "
            "Outliers that were undecided: {UNDECIDED_COUNT}."
        )
        return text.format(**{name: number(count) for name, count in self.numbers().items()})

    def cautions(self, whole_count: int | None) -> list[str]:
        """`whole_count` is the number of records in the review, if the run may have been given only some."""
        edits = self.edits
        cautions = []
        if whole_count and whole_count > len(edits.places):
            message = tr(
                "A filter or a selection left out {count} of the review's {total} records, so the cleaned layer lacks "
                "them. To clean them all, clear it and run again."
            )
            cautions.append(message.format(count=number(whole_count - len(edits.places)), total=number(whole_count)))
        if edits.is_outlier.all():
            cautions.append(
                tr("The review holds only outliers, so the cleaned layer lacks all the other records of your data.")
            )
        if self.overruled:
            message = tr("Records with a new place that was not used, because their decision is not move: {count}.")
            names = ", ".join(names_for_message(self.overruled[:MOST_NAMED], edits.review.points))
            cautions.append(f"{message.format(count=number(len(self.overruled)))} {names}")
        if edits.moves.description.crs not in ("", edits.crs):
            message = tr("The review has been reprojected. Old and new coordinates are listed in {crs}, as its input.")
            cautions.append(message.format(crs=edits.moves.description.crs))
        return cautions


def unfiltered_count(layer: QgsVectorLayer) -> int:
    """The number of its features, with those that its filter hides. For the main thread."""
    if not layer.subsetString():
        return layer.featureCount()
    whole = cast(QgsVectorLayer, layer.clone())
    whole.setSubsetString("")
    return whole.featureCount()


def decide(edits: Edits, policy: tuple[str, ...]) -> Outcome:
    """An undecided outlier gets the first decision of the policy that it can. Raises if one cannot be followed."""
    rows = {*edits.edited_rows, *np.flatnonzero(edits.is_outlier).tolist()}
    decided = for_each_row(rows, lambda row: _action(edits, row, policy), edits.review.points)
    actions = {row: action for row, action in decided.items() if action.kind != "keep"}
    undecided = sum(not action.is_reviewed for action in decided.values())
    overruled = [row for row in edits.edited_rows if _is_overruled(edits, row)]
    return Outcome(edits, actions, undecided, overruled)


def _action(edits: Edits, row: int, policy: tuple[str, ...]) -> Action:
    decision = edits.decisions.get(row, "")
    if decision and decision not in DECISIONS:
        message = tr("{record} has the decision “{decision}”. Write keep, move, blank or remove, or leave it empty.")
        raise RecordError(message, decision=shortened(decision))
    if decision in ("blank", "remove"):
        return Action(decision, True)

    place = edits.given_place(row, with_typed_fix=decision != "keep")
    if decision == "move":
        if not place and row not in edits.fixes:
            raise RecordError(tr("{record} is to be moved, but has no place. Fill in its FIX_X and FIX_Y."))
        return Action("move", True, place or edits.fix_place(row))
    if row in edits.moves.corrections:
        return Action("move", True, place)
    if place and not ("move" in policy and edits.is_outlier[row]):
        raise RecordError(tr("{record} has a typed fix, but no decision. Decide move, or clear its FIX_X and FIX_Y."))
    if row in edits.moves.cleared and not place:
        return Action("blank", True)
    if decision == "keep":
        return Action("keep", True)
    if "move" in policy and row in edits.fixes:
        return Action("move", False, edits.fix_place(row))
    return Action(policy[-1], False)


def _is_overruled(edits: Edits, row: int) -> bool:
    decision = edits.decisions.get(row, "")
    if decision in ("blank", "remove") and row in edits.moves.corrections:
        return True
    return decision in ("keep", "blank", "remove") and edits.has_typed_fix(row)


# The cleaned records, the removed ones, and the list of changes


def cleaned(outcome: Outcome, file_format: Format) -> Table:
    """The records that were not removed."""
    edits = outcome.edits
    review = edits.review
    is_changed = outcome.is_to("move", "blank")
    is_wanted = ~outcome.is_to("remove")
    places = edits.moves.unrounded_places.copy()
    places[is_changed] = outcome.new_places(edits.crs)[is_changed]

    earlier_fields, former = _earlier_former_places(edits, is_changed)
    former[is_changed] = edits.moves.origins.places[is_changed]
    columns = [measured(name, former[:, axis]) for axis, name in enumerate(FORMER_PLACE)]
    if not file_format.has_geometry and not review.has_shapes:
        # All coordinate columns get a new place, so only the other records can lack theirs.
        own_columns = edits.own_place_columns
        if not own_columns or (review.lacks_place(own_columns, edits.places) & is_wanted & ~is_changed).any():
            columns = review.as_columns(places) + columns
    return _own_records(edits, file_format, columns, is_wanted, earlier_fields, _changing(outcome, is_changed, places))


def removed(outcome: Outcome, file_format: Format) -> Table:
    edits = outcome.edits
    is_removed = outcome.is_to("remove")
    rows = np.flatnonzero(is_removed)
    reasons = np.full(len(edits.places), None)
    reasons[rows] = [outcome.reason(row) for row in rows.tolist()]
    columns = [texts("REASON", reasons)]
    if not file_format.has_geometry and edits.review.lacks_place(edits.own_place_columns, edits.places)[rows].any():
        columns = edits.review.as_columns(edits.moves.unrounded_places) + columns
    unrounding = _changing(outcome, np.zeros(len(edits.places), bool), edits.moves.unrounded_places)
    return _own_records(edits, file_format, columns, is_removed, (), unrounding)


def changes(outcome: Outcome, is_whole: bool) -> Table:
    """A row for each record that was moved, blanked or removed, and for each label that was corrected.

    The coordinates are in the CRS of the input. `is_whole`: no filter or selection has left records out.
    """
    edits = outcome.edits
    rows = sorted({*outcome.actions, *edits.relabels})
    heading, names = edits.review.points.names(np.array(rows, np.intp))
    old_and_new = np.hstack([edits.moves.origins.places, outcome.new_places(edits.moves.description.crs)])
    numbers = edits.moves.origins.numbers
    if not numbers.any() and is_whole and not edits.is_outlier.all():  # they are not stored, so the order must tell
        numbers = np.arange(1, len(numbers) + 1)
    values = []
    for row, name in zip(rows, names):
        coordinates = [None if np.isnan(value) else value for value in old_and_new[row].tolist()]
        for_the_owner = [int(numbers[row]) or None, edits.comments.get(row)]
        if row in outcome.actions:
            values.append([name, outcome.actions[row].kind, *coordinates, outcome.reason(row), *for_the_owner])
        for field_name, old, new in edits.relabels.get(row, {}).values():
            reason = tr("Its {field} was “{old}”, and is now “{new}”.").format(field=field_name, old=old, new=new)
            values.append([name, "relabel", *coordinates[:2], None, None, reason, *for_the_owner])
    kinds = {"ACTION": str, "OLD_X": float, "OLD_Y": float, "NEW_X": float, "NEW_Y": float, "REASON": str}
    kinds |= {"ROW": int, "COMMENT": str}
    fields = joined([field(heading, str), *(field(name, kind) for name, kind in kinds.items())])
    added = dict(zip(kinds, fields.names()[1:]))
    return replace(without_geometry(fields, values, added), text_form=edits.moves.description.text_form)


def _not_own(edits: Edits, file_format: Format) -> set[int]:
    """The fields to leave out: ours, and the key that a review without description probably got from its format.

    That key could be the input's own, so it stays in an output with geometry, which would else number its rows anew.
    """
    if edits.review.description or file_format.has_geometry:
        return edits.not_own
    return edits.not_own | likely_key_of_ours(edits.review)


def _own_records(
    edits: Edits,
    file_format: Format,
    columns: list[Column],
    is_wanted: np.ndarray,
    replaced: Collection[int],
    change: Change,
) -> Table:
    """These records with the input's own fields, but for the `replaced` ones, and then the columns."""
    description = edits.moves.description
    not_own = _not_own(edits, file_format)
    # Where the output needs such a key anyway, a record keeps its number.
    keys = {index for index in not_own if edits.review.fields.names[index] == file_format.key}
    table = extended(edits.review.points, columns, is_wanted, change, {*not_own, *replaced} - keys)
    table = replace(table, has_spare_key=bool(keys))
    spellings = {name.casefold(): name for name in description.own_fields}  # KML makes "Name" of "name"
    fields = table.fields.toList()
    source_fields = edits.review.source.fields
    whole = [index for each in edits.own_place_columns for index in each.whole_degree_fields(source_fields)]
    widened = {source_fields.at(index).name() for index in whole if change.is_changed.any()}
    fields = [field(each.name(), float) if each.name() in widened else each for each in fields]
    for each in fields:
        each.setName(spellings.get(each.name().casefold(), each.name()))
    return replace(edits.review.with_places_in_columns(table), fields=joined(fields), text_form=description.text_form)


def _earlier_former_places(edits: Edits, is_changed: np.ndarray) -> tuple[set[int], np.ndarray]:
    """The fields OLD_X and OLD_Y that an earlier cleaning left at the end, and their values.

    The new fields take those over, unless a value would be lost: the columns may be the user's own.
    """
    names = edits.review.fields.names
    indices = [index for index in range(len(names)) if index not in edits.not_own][-2:]
    nothing = set[int](), np.full(edits.places.shape, np.nan)
    if tuple(names[index] for index in indices) != FORMER_PLACE:
        return nothing
    cells = edits.review.cells(indices)
    former = np.column_stack([numbers_in(cells[index]) for index in indices])
    has_number = ~np.isnan(former)
    are_all_numbers = np.count_nonzero(has_number) == sum(len(filled(cells[index])) for index in indices)
    return (set(indices), former) if are_all_numbers and not has_number[is_changed].any() else nothing


def _changing(outcome: Outcome, is_changed: np.ndarray, places: np.ndarray) -> Change:
    """What gives each moved or blanked record its new coordinates, and each rounded one its full digits again."""
    edits = outcome.edits
    review = edits.review
    moves = edits.moves
    own_columns = [(each, outcome.new_places(each.crs)) for each in edits.own_place_columns]
    rounded_columns = [(each, full) for each, full in moves.rounded_columns if each in edits.own_place_columns]
    has_rounded_point = (np.abs(moves.unrounded_places - edits.places) > 0).any(axis=1)
    is_rounded = np.any([has_rounded_point, *(~np.isnan(full[:, 0]) for _, full in rounded_columns)], axis=0)
    crs_of_origins = edits.projections.described(moves.description.crs)
    new_origins = outcome.new_places(moves.description.crs)

    def apply(feature: QgsFeature, row: int) -> None:
        is_blanked = is_changed[row] and outcome.actions[row].kind == "blank"
        if is_blanked:
            feature.setGeometry(QgsGeometry())
        else:
            wkb_type = review.points.locator.wkb_type
            feature.setGeometry(_moved(feature.geometry(), edits.places[row], places[row], wkb_type))
        for each, new_places in own_columns if is_changed[row] else rounded_columns:
            if is_blanked or not np.isnan(new_places[row, 0]):
                each.write(feature, review.source.fields, None if is_blanked else new_places[row])
        for index in review.shape_fields if is_changed[row] else ():
            shape = QgsGeometry.fromWkt(text_in(feature[index]))
            origin = moves.origins.places[row]
            if _stands_at(shape, origin, crs_of_origins):  # or else it is another shape than the record's own
                moved = None if is_blanked else _moved(shape, origin, new_origins[row], shape.wkbType())
                feature[index] = moved.asWkt(WKT_DECIMALS) if moved else None

    fields = [index for each in edits.own_place_columns for index in each.indices] + review.shape_fields
    return Change(is_changed | is_rounded, fields, apply)


def _moved(geometry: QgsGeometry, old: np.ndarray, new: np.ndarray, wkb_type: Any) -> QgsGeometry:
    """A line or a polygon moves as a whole. A record without a shape gets a point, if the layer's type allows."""
    x, y = new.tolist()
    if geometry.type() in SHAPE_GEOMETRIES and np.isfinite(old).all():
        geometry.transform(_movement(old, new))
        return geometry
    if QgsWkbTypes.geometryType(wkb_type) in SHAPE_GEOMETRIES:
        return geometry
    if not geometry.isEmpty() and geometry.constGet().nCoordinates() == 1:  # type: ignore[union-attr]
        geometry.moveVertex(x, y, 0)  # which keeps its height
        return geometry
    return QgsGeometry.fromPointXY(QgsPointXY(x, y)).coerceToType(wkb_type)[0]


def _stands_at(shape: QgsGeometry, place: np.ndarray, crs: Crs) -> bool:
    return bool(np.allclose(inner_points(as_core_shapes([shape]), crs), place, rtol=1e-7))


def _movement(old: np.ndarray, new: np.ndarray) -> QTransform:
    """A shift, unless the new place mends swapped axes, a sign or a decimal point: every vertex has that fault."""
    with np.errstate(divide="ignore", invalid="ignore"):
        for is_swapped, source in ((False, old), (True, old[::-1])):
            factors = np.sign(new / source) * 10.0 ** np.round(np.log10(np.abs(new / source)))
            if np.allclose(factors * source, new, rtol=SAME_REPAIR, atol=0) and (is_swapped or (factors != 1).any()):
                x, y = factors.tolist()
                return QTransform(0, y, x, 0, 0, 0) if is_swapped else QTransform.fromScale(x, y)
    return QTransform.fromTranslate(*(new - old).tolist())
