"""What becomes of each record, given the edits in its review, and the tables that this ends in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, starmap
from typing import Any, NamedTuple

import numpy as np
from qgis.core import QgsFeature, QgsGeometry, QgsPointXY, QgsWkbTypes
from qgis.PyQt.QtGui import QTransform

from ...core import progress
from ...core.columns import Column, measured, texts
from ...core.records import Records
from ...core.space.geometry import inner_points
from ...language import number, shortened, tr
from ..attributes import field, joined, text_in
from ..formats import Format
from ..read.geometry_column import SHAPE_GEOMETRIES, as_core_shapes
from ..tables.numbers import numbers_in
from ..write.table import Change, Table, of_rows
from .earlier_versions import likely_key_of_ours
from .edits import Edits, RecordError
from .fields import DECISIONS
from .places import Place
from .read import Review

FORMER_PLACE = ("OLD_X", "OLD_Y")
# A new place that differs by less than this share from a repair of the old one is that repair.
SAME_REPAIR = 1e-9
WKT_DECIMALS = 12


class Action(NamedTuple):
    kind: str  # one of the decisions
    is_reviewed: bool  # the user asked for it, rather than the policy
    place: Place | None = None  # to move to


class Outcome:
    """An undecided outlier gets the first decision of the policy that it can. Raises if one cannot be followed.

    `whole_count` is the number of records in the review, if a filter or a selection may have left some out.
    """

    def __init__(self, review: Review, records: Records, policy: tuple[str, ...], whole_count: int | None) -> None:
        with progress.share(0.9):
            edits = self._edits = Edits(review, records)
        self._review = review
        self._moves = edits.moves
        self._count = len(records)
        self._whole_count = whole_count
        rows = {*edits.edited_rows, *np.flatnonzero(edits.is_outlier).tolist()}
        decided = edits.for_each_row(rows, lambda row: _action(edits, row, policy))
        self._actions = {row: action for row, action in decided.items() if action.kind != "keep"}
        self._is_changed = self._is_to("move", "blank")
        counts = Counter(action.kind for action in self._actions.values())
        self.numbers = {
            "KEPT_COUNT": self._count - len(self._actions),
            "MOVED_COUNT": counts["move"],
            "BLANKED_COUNT": counts["blank"],
            "REMOVED_COUNT": counts["remove"],
            "UNDECIDED_COUNT": sum(not action.is_reviewed for action in decided.values()),
        }

    def headline(self) -> str:
        text = tr(
            "Kept: {KEPT_COUNT}. Moved: {MOVED_COUNT}. Blanked: {BLANKED_COUNT}. Removed: {REMOVED_COUNT}. "
            "Outliers that were undecided: {UNDECIDED_COUNT}."
        )
        return text.format(**{name: number(count) for name, count in self.numbers.items()})

    def cautions(self) -> Iterator[str]:
        if self._whole_count and self._whole_count > self._count:
            message = tr(
                "A filter or a selection left out {count} of the review's {total} records, so the cleaned layer lacks "
                "them. To clean them all, clear it and run again."
            )
            yield message.format(count=number(self._whole_count - self._count), total=number(self._whole_count))
        if self._edits.is_outlier.all():
            yield tr("The review holds only outliers, so the cleaned layer lacks all the other records of your data.")
        if overruled := [row for row in self._edits.edited_rows if _is_overruled(self._edits, row)]:
            message = tr("Records with a new place that was not used, because their decision is not move: {count}.")
            yield f"{message.format(count=number(len(overruled)))} {', '.join(self._edits.first_names(overruled))}"
        if self._moves.description.crs not in ("", self._review.crs):
            message = tr("The review has been reprojected. Old and new coordinates are listed in {crs}, as its input.")
            yield message.format(crs=self._moves.description.crs)

    def cleaned(self, file_format: Format) -> Table:
        """The records that were not removed."""
        earlier_fields, former = self._earlier_former_places()
        former[self._is_changed] = self._moves.origins.places[self._is_changed]
        columns = [measured(name, former[:, axis]) for axis, name in enumerate(FORMER_PLACE)]
        return self._own_records(file_format, ~self._is_to("remove"), columns, earlier_fields)

    def removed(self, file_format: Format) -> Table:
        is_removed = self._is_to("remove")
        reasons = np.full(self._count, None)
        reasons[is_removed] = [self._reason(row) for row in np.flatnonzero(is_removed).tolist()]
        return self._own_records(file_format, is_removed, [texts("REASON", reasons)], [])

    def changes(self) -> Table:
        """A row for each move, blank, removal and corrected label. The coordinates are in the CRS of the input."""
        entries, origins, description = self._edits.entries, self._moves.origins, self._moves.description
        rows = sorted({*self._actions, *(row for row, entry in entries.items() if entry.relabels)})
        heading, names = self._review.points.names(np.array(rows, np.intp))
        old_and_new = np.hstack([origins.places[rows], self._new_places(description.crs)[rows]])
        numbers = origins.numbers
        if not numbers.any() and self._whole_count is None and not self._edits.is_outlier.all():
            numbers = np.arange(1, len(numbers) + 1)  # they are not stored, so the order must tell
        values = []
        for row, name, places in zip(rows, names, old_and_new.tolist()):
            coordinates = [None if np.isnan(value) else value for value in places]
            for_the_owner = [int(numbers[row]) or None, entries[row].comment or None]
            if row in self._actions:
                values.append([name, self._actions[row].kind, *coordinates, self._reason(row), *for_the_owner])
            for field_name, old, new in entries[row].relabels.values():
                reason = tr("Its {field} was “{old}”, and is now “{new}”.").format(field=field_name, old=old, new=new)
                values.append([name, "relabel", *coordinates[:2], None, None, reason, *for_the_owner])
        kinds = {"ACTION": str, "OLD_X": float, "OLD_Y": float, "NEW_X": float, "NEW_Y": float, "REASON": str}
        kinds |= {"ROW": int, "COMMENT": str}
        table = of_rows([field(heading, str), *starmap(field, kinds.items())], values, [])
        return replace(table, added=dict(zip(kinds, table.fields.names()[1:])), text_form=description.text_form)

    def _is_to(self, *kinds: str) -> np.ndarray:
        """For each row, whether one of these is done to it."""
        return np.isin(np.arange(self._count), [row for row, action in self._actions.items() if action.kind in kinds])

    def _new_places(self, crs: str) -> np.ndarray:
        """For each row, where it is moved to; NaN if it is not."""
        moves = {row: action.place for row, action in self._actions.items() if action.place}
        places = np.full((self._count, 2), np.nan)
        for their_crs in {place.crs for place in moves.values()}:
            rows = [row for row, place in moves.items() if place.crs == their_crs]
            xy = np.array([moves[row][:2] for row in rows])
            places[rows] = self._review.projections.reproject(xy, their_crs, crs)
        return places

    def _reason(self, row: int) -> str:
        kind, is_reviewed, _ = self._actions[row]
        on_review, without_review = {
            "move": (tr("Moved on review."), tr("Moved without review.")),
            "blank": (tr("Blanked on review."), tr("Blanked without review.")),
            "remove": (tr("Removed on review."), tr("Removed without review.")),
        }[kind]
        return f"{on_review if is_reviewed else without_review} {self._edits.entries[row].finding}".strip()

    def _own_records(
        self, file_format: Format, wanted: np.ndarray, columns: list[Column], replaced: list[int]
    ) -> Table:
        """The wanted records with the input's own fields, but for the `replaced` ones, and then the columns."""
        review, own_columns, description = self._review, self._edits.own_place_columns, self._moves.description
        places = np.where(self._is_changed[:, None], self._new_places(review.crs), self._moves.unrounded_places)
        not_own = self._edits.not_own
        if not file_format.has_geometry:
            # All coordinate columns get a new place, so only the other records can lack theirs.
            may_lack = wanted & ~self._is_changed if own_columns else wanted
            if review.lacks_place(own_columns, places)[may_lack].any():
                columns = review.as_columns(places) + columns
            # That key could be the input's own, so it stays in an output with geometry, which would number rows anew.
            if not review.description:
                not_own = not_own | likely_key_of_ours(review)
        # Where the output needs such a key anyway, a record keeps its number.
        keys = {index for index in not_own if review.fields.names[index] == file_format.key}
        change = self._change(places)
        table = review.table(columns, wanted, change, {*not_own, *replaced} - keys)

        source_fields = review.source.fields
        whole = [index for each in own_columns for index in each.whole_degree_fields(source_fields)]
        widened = {source_fields.at(index).name() for index in whole if change.is_changed[wanted].any()}
        fields = [field(each.name(), float) if each.name() in widened else each for each in table.fields.toList()]
        spellings = {name.casefold(): name for name in description.own_fields}  # KML makes "Name" of "name"
        for each in fields:
            each.setName(spellings.get(each.name().casefold(), each.name()))
        return replace(table, fields=joined(fields), has_spare_key=bool(keys), text_form=description.text_form)

    def _earlier_former_places(self) -> tuple[list[int], np.ndarray]:
        """The fields OLD_X and OLD_Y that an earlier cleaning left at the end, and their values.

        The new fields take those over, unless a value would be lost: the columns may be the user's own.
        """
        names = self._review.fields.names
        indices = [index for index in range(len(names)) if index not in self._edits.not_own][-2:]
        former = np.full((self._count, 2), np.nan)
        if tuple(names[index] for index in indices) != FORMER_PLACE:
            return [], former
        is_lost = False
        for rows, columns in self._review.points.blocks(indices):
            for axis, cells in enumerate(columns):
                former[rows, axis] = numbers_in(cells)
                is_lost |= any(map(text_in, compress(cells, self._is_changed[rows] | np.isnan(former[rows, axis]))))
        return ([], np.full_like(former, np.nan)) if is_lost else (indices, former)

    def _change(self, places: np.ndarray) -> Change:
        """What gives each moved or blanked record its new coordinates, and each rounded one its full digits again."""
        review, moves, is_changed = self._review, self._moves, self._is_changed
        own_columns = self._edits.own_place_columns
        moved_columns = [(each, self._new_places(each.crs)) for each in own_columns]
        rounded_columns = [(each, full) for each, full in moves.rounded_columns if each in own_columns]
        has_rounded_point = (np.abs(moves.unrounded_places - moves.places) > 0).any(axis=1)
        is_rounded = np.any([has_rounded_point, *(~np.isnan(full[:, 0]) for _, full in rounded_columns)], axis=0)
        crs_of_origins = review.projections.described(moves.description.crs)
        new_origins = self._new_places(moves.description.crs)

        def apply(feature: QgsFeature, row: int) -> None:
            is_blanked = is_changed[row] and self._actions[row].kind == "blank"
            if is_blanked:
                feature.setGeometry(QgsGeometry())
            else:
                wkb_type = review.points.locator.wkb_type
                feature.setGeometry(_moved(feature.geometry(), moves.places[row], places[row], wkb_type))
            for each, new_places in moved_columns if is_changed[row] else rounded_columns:
                if is_blanked or not np.isnan(new_places[row, 0]):
                    each.write(feature, review.source.fields, None if is_blanked else new_places[row])
            for index in review.shape_fields if is_changed[row] else ():
                shape = QgsGeometry.fromWkt(text_in(feature[index]))
                origin = moves.origins.places[row]
                # A shape that stands elsewhere is not the record's own.
                if np.allclose(inner_points(as_core_shapes([shape]), crs_of_origins), origin, rtol=1e-7):
                    moved = None if is_blanked else _moved(shape, origin, new_origins[row], shape.wkbType())
                    feature[index] = moved.asWkt(WKT_DECIMALS) if moved else None

        fields = [index for each in own_columns for index in each.indices] + review.shape_fields
        return Change(is_changed | is_rounded, fields, apply)


def _action(edits: Edits, row: int, policy: tuple[str, ...]) -> Action:
    decision = edits.entries[row].decision
    if decision and decision not in DECISIONS:
        message = tr("{record} has the decision “{decision}”. Write keep, move, blank or remove, or leave it empty.")
        raise RecordError(message, decision=shortened(decision))
    if decision in ("blank", "remove"):
        return Action(decision, True)

    place = edits.given_place(row)
    if decision == "move" or row in edits.moves.corrections:
        return Action("move", True, place or edits.fix_place(row))
    if place and not ("move" in policy and edits.is_outlier[row]):
        raise RecordError(tr("{record} has a typed fix, but no decision. Decide move, or clear its FIX_X and FIX_Y."))
    if row in edits.moves.cleared and not place:
        return Action("blank", True)
    if decision == "keep":
        return Action("keep", True)
    if "move" in policy and edits.entries[row].fix:
        return Action("move", False, edits.fix_place(row))
    return Action(policy[-1], False)


def _is_overruled(edits: Edits, row: int) -> bool:
    """Whether the record has a new place that its decision leaves unused."""
    entry = edits.entries[row]
    if entry.decision in ("blank", "remove"):
        return entry.is_typed or row in edits.moves.corrections
    return entry.decision == "keep" and entry.is_typed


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


def _movement(old: np.ndarray, new: np.ndarray) -> QTransform:
    """A shift, unless the new place mends swapped axes, a sign or a decimal point: every vertex has that fault."""
    with np.errstate(divide="ignore", invalid="ignore"):
        for is_swapped, source in ((False, old), (True, old[::-1])):
            factors = np.sign(new / source) * 10.0 ** np.round(np.log10(np.abs(new / source)))
            if np.allclose(factors * source, new, rtol=SAME_REPAIR, atol=0) and (is_swapped or (factors != 1).any()):
                x, y = factors.tolist()
                return QTransform(0, y, x, 0, 0, 0) if is_swapped else QTransform.fromScale(x, y)
    return QTransform.fromTranslate(*(new - old).tolist())
