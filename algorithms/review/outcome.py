"""What becomes of each record, given the work in its review."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core import progress
from ...language import number, shortened, tr
from .fields import DECISIONS
from .projections import Place
from .work import MOST_NAMED, RecordError, Work, names_for_message, stop_for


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

    work: Work
    actions: dict[int, Action]  # by row, in their order; a record that is kept has none
    undecided: int
    overruled: list[int]  # the rows with a new place that their decision leaves unused

    def rows(self, *kinds: str) -> np.ndarray:
        return np.array([row for row, action in self.actions.items() if action.kind in kinds], np.intp)

    def new_places(self, crs: str) -> np.ndarray:
        """For each row, where it is moved to; NaN if it is not."""
        moves = {row: action.place for row, action in self.actions.items() if action.place}
        places = np.full(self.work.places.shape, np.nan)
        for their_crs in {place.crs for place in moves.values()}:
            rows = [row for row, place in moves.items() if place.crs == their_crs]
            places[rows] = self.work.projections.reproject(np.array([moves[row][:2] for row in rows]), their_crs, crs)
        return places

    def reason(self, row: int) -> str:
        kind, is_reviewed, _ = self.actions[row]
        on_review, without_review = {
            "move": (tr("Moved on review."), tr("Moved without review.")),
            "blank": (tr("Blanked on review."), tr("Blanked without review.")),
            "remove": (tr("Removed on review."), tr("Removed without review.")),
        }[kind]
        return f"{on_review if is_reviewed else without_review} {self.work.findings.get(row, '')}".strip()

    def numbers(self) -> dict[str, int]:
        counts = Counter(action.kind for action in self.actions.values())
        return {
            "KEPT_COUNT": len(self.work.places) - len(self.actions),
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

    def cautions(self) -> list[str]:
        work = self.work
        cautions = []
        if work.is_outlier.all():
            cautions.append(
                tr("The review holds only outliers, so the cleaned layer lacks all the other records of your data.")
            )
        if self.overruled:
            message = tr("Records with a new place that was not used, because their decision is not move: {count}.")
            names = ", ".join(names_for_message(self.overruled[:MOST_NAMED], work.review.points))
            cautions.append(f"{message.format(count=number(len(self.overruled)))} {names}")
        if work.history.traits.crs not in ("", work.crs):
            message = tr("The review has been reprojected. Old and new coordinates are listed in {crs}, as its input.")
            cautions.append(message.format(crs=work.history.traits.crs))
        return cautions


def decide(work: Work, policy_name: str) -> Outcome:
    """Raises, naming the records, if some decision cannot be followed."""
    policy = POLICIES[policy_name]
    actions = {}
    errors = {}
    undecided = 0
    for row in progress.steps(sorted({*work.rows_worked_on, *np.flatnonzero(work.is_outlier).tolist()})):
        try:
            action = _action(work, row, policy)
        except RecordError as error:
            errors[row] = error
            continue
        undecided += not action.is_reviewed
        if action.kind != "keep":
            actions[row] = action
    stop_for(errors, work.review.points)
    overruled = [row for row in work.rows_worked_on if _is_overruled(work, row)]
    return Outcome(work, actions, undecided, overruled)


def _action(work: Work, row: int, policy: Policy) -> Action:
    decision = work.decisions.get(row, "")
    if decision and decision not in DECISIONS:
        message = tr("{record} has the decision “{decision}”. Write keep, move, blank or remove, or leave it empty.")
        raise RecordError(message.format(record="{record}", decision=shortened(decision)))
    if decision in ("blank", "remove"):
        return Action(decision, True)

    place = work.given_place(row, with_typed_fix=decision != "keep")
    if decision == "move":
        if not place and row not in work.fixes:
            raise RecordError(tr("{record} is to be moved, but has no place. Fill in its FIX_X and FIX_Y."))
        return Action("move", True, place or work.fix_place(row))
    if row in work.history.corrections:
        return Action("move", True, place)
    if place and not (policy.takes_fix and work.is_outlier[row]):
        raise RecordError(tr("{record} has a typed fix, but no decision. Decide move, or clear its FIX_X and FIX_Y."))
    if row in work.history.cleared and not place:
        return Action("blank", True)
    if decision == "keep":
        return Action("keep", True)
    if policy.takes_fix and row in work.fixes:
        return Action("move", False, work.fix_place(row))
    return Action(policy.otherwise, False)


def _is_overruled(work: Work, row: int) -> bool:
    decision = work.decisions.get(row, "")
    if decision in ("blank", "remove") and row in work.history.corrections:
        return True
    return decision in ("keep", "blank", "remove") and work.has_typed_fix(row)
