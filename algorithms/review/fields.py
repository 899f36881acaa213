"""Which fields of a layer belong to its review. They are found by name, in any letter case and any order."""

from __future__ import annotations

import re
from collections.abc import Iterable

DECISIONS = ("keep", "move", "blank", "remove")

# No data has fields of these names but from us.
ONLY_OURS = ("OUT_RANK", "OUT_NOTE", "OUT_DIST", "OUT_CAUSE", "OUT_ORIGIN", "FIX_CRS")
SCORES = ("NTHDIST", "LOF")


class ReviewFields:
    """The positions of our fields among these names.

    A run that finds a name taken adds NAME_2, then NAME_3. So the highest numbers are ours, one for each run,
    and a lower one is the data's own, such as a planning decision.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = [name.strip() for name in names]
        self.is_review = bool(self.named("OUTLIER"))
        self.is_of_misplaced_records = self.is_review and bool(self.named("OUT_CAUSE"))
        self._by_name = self._find_ours() if self.is_review else {}
        self.ours = {index for indices in self._by_name.values() for index in indices}

    def index(self, name: str) -> int | None:
        """Of our field with this name, as the newest run added it."""
        return next(iter(self.indices(name)), None)

    def indices(self, name: str) -> list[int]:
        """Of our fields with this name, one for each run that added it, the newest first."""
        return self._by_name.get(name, [])

    def named(self, name: str) -> list[int]:
        """All the fields NAME, NAME_2 and so on, whoever added them, the highest number first."""
        numbers = {}
        for index, each in enumerate(self.names):
            # A Shapefile cuts OUT_CAUSE_2 to OUT_CAUSE_.
            if match := re.fullmatch(rf"{name}(_(\d*))?", each.replace(" ", "_"), re.IGNORECASE):
                numbers[index] = int(match[2] or 2) if match[1] else 1
        return sorted(numbers, key=numbers.__getitem__, reverse=True)

    def _find_ours(self) -> dict[str, list[int]]:
        ours = {name: self.named(name) for name in ONLY_OURS}
        runs = max(len(ours["OUT_RANK"]), len(ours["OUT_NOTE"]), 1)
        misplaced_runs = len(ours["OUT_CAUSE"])
        ours["OUTLIER"] = self.named("OUTLIER")[:runs]
        ours["FINDING"] = self.named("FINDING")[:1] if ours["OUT_ORIGIN"] or ours["FIX_CRS"] else []

        scores = sorted((index for name in SCORES for index in self.named(name)), reverse=True)
        our_scores = scores[: max(runs - misplaced_runs, 0)]
        for name in SCORES:
            ours[name] = [index for index in self.named(name) if index in our_scores]

        if misplaced_runs:
            ours["DECISION"] = self.named("DECISION")[:1]
            ours["FIX_X"] = self.named("FIX_X")[:misplaced_runs]
            ours["FIX_Y"] = self.named("FIX_Y")[:misplaced_runs]
        else:
            # The other detectors add none of these. One that stands behind their fields was added for the review.
            first_verdict = min(ours["OUTLIER"])
            for name in ("DECISION", "FIX_X", "FIX_Y"):
                ours[name] = [index for index in self.named(name) if index > first_verdict][:1]
        return ours
