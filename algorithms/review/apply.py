"""What becomes of each record, given the edits in its review."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from qgis.core import QgsVectorLayer

from ...core import progress
from ...language import number, shortened, tr
from .edits import MOST_NAMED, Edits, RecordError, names_for_message, stop_for
from .fields import DECISIONS
from .places import Place


class Policy(NamedTuple):
    """What becomes of an outlier without a decision."""

    takes_fix: bool
    otherwise: str


POLICIES = {
    "keep": Policy(False, "keep"),
    "move or remove": Policy(True, "remove"),
    "remove": Policy(False, "remove"),
    "move or blank": Policy(True, "blank"),
}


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

    def rows(self, *kinds: str) -> np.ndarray:
        return np.array([row for row, action in self.actions.items() if action.kind in kinds], np.intp)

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


def decide(edits: Edits, policy_name: str) -> Outcome:
    """Raises, naming the records, if some decision cannot be followed."""
    policy = POLICIES[policy_name]
    actions = {}
    errors = {}
    undecided = 0
    for row in progress.steps(sorted({*edits.edited_rows, *np.flatnonzero(edits.is_outlier).tolist()})):
        try:
            action = _action(edits, row, policy)
        except RecordError as error:
            errors[row] = error
            continue
        undecided += not action.is_reviewed
        if action.kind != "keep":
            actions[row] = action
    stop_for(errors, edits.review.points)
    overruled = [row for row in edits.edited_rows if _is_overruled(edits, row)]
    return Outcome(edits, actions, undecided, overruled)


def _action(edits: Edits, row: int, policy: Policy) -> Action:
    decision = edits.decisions.get(row, "")
    if decision and decision not in DECISIONS:
        message = tr("{record} has the decision “{decision}”. Write keep, move, blank or remove, or leave it empty.")
        raise RecordError(message.format(record="{record}", decision=shortened(decision)))
    if decision in ("blank", "remove"):
        return Action(decision, True)

    place = edits.given_place(row, with_typed_fix=decision != "keep")
    if decision == "move":
        if not place and row not in edits.fixes:
            raise RecordError(tr("{record} is to be moved, but has no place. Fill in its FIX_X and FIX_Y."))
        return Action("move", True, place or edits.fix_place(row))
    if row in edits.moves.corrections:
        return Action("move", True, place)
    if place and not (policy.takes_fix and edits.is_outlier[row]):
        raise RecordError(tr("{record} has a typed fix, but no decision. Decide move, or clear its FIX_X and FIX_Y."))
    if row in edits.moves.cleared and not place:
        return Action("blank", True)
    if decision == "keep":
        return Action("keep", True)
    if policy.takes_fix and row in edits.fixes:
        return Action("move", False, edits.fix_place(row))
    return Action(policy.otherwise, False)


def _is_overruled(edits: Edits, row: int) -> bool:
    decision = edits.decisions.get(row, "")
    if decision in ("blank", "remove") and row in edits.moves.corrections:
        return True
    return decision in ("keep", "blank", "remove") and edits.has_typed_fix(row)
