"""Which fields of a review are ours, which are the input's own, and which it has only from the way it was saved."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ...language import tr
from ..attributes import text_in

if TYPE_CHECKING:
    from ...core.origins import InputDescription

DECISIONS = ("keep", "move", "blank", "remove")
SCORES = ("NTHDIST", "LOF")
OF_EVERY_RUN = ("OUTLIER", "OUT_RANK", "OUT_NOTE")
FOR_THE_USER = ("DECISION", "FIX_X", "FIX_Y")
OF_SOME_RUNS = ("OUT_DIST", "OUT_SCORE", "NEAREST", "OUT_CAUSE", "FINDING", "FIX_CRS", "OUT_ORIGIN", "OUT_COMMENT")
OUR_NAMES = (*SCORES, *OF_EVERY_RUN, *FOR_THE_USER, *OF_SOME_RUNS)

# The names that formats give to fields of their own.
KEY = re.compile(r"(fid|ogc_fid0?|objectid|gml_id)(_\d+)?", re.IGNORECASE)
KEY_IN_POSTGIS = re.compile(r"id(_\d+)?")
OF_KML = re.compile(
    r"id|name|description|timestamp|begin|end|altitudemode|tessellate|extrude|visibility|draworder|icon", re.IGNORECASE
)
LONGEST_NAME_IN_SHAPEFILE = 10


def decision_labels() -> dict[str, str]:
    """As the drop-down of DECISION shows them."""
    return {
        "keep": tr("Keep"),
        "move": tr("Move to the proposed place"),
        "blank": tr("Keep, but clear the coordinates"),
        "remove": tr("Remove"),
    }


def decision_in(text: str) -> str:
    """One of DECISIONS, or empty. When QGIS exports a layer to a spreadsheet, it writes the drop-down's labels."""
    word = text.lower()
    if not word or word in DECISIONS:
        return word
    return next((decision for decision, label in decision_labels().items() if label.lower() == word), "")


class ReviewFields:
    """The positions of our fields among these names, in any letter case and any order.

    A review's description lists the input's fields that are named like ours. Without that list, the names must tell:
    a run that finds a name taken adds NAME_2, then NAME_3, so the highest numbers are ours.
    """

    def __init__(self, names: Iterable[str], description: InputDescription | None = None) -> None:
        self.names = [name.strip() for name in names]
        self.knows_own = bool(description and description.knows_fields and description.version >= 3)
        self._own = set(find_fields(self.names, description.own_fields)) if description else set()
        self.is_review = bool(self.named("OUTLIER"))
        self.is_of_misplaced_records = self.is_review and bool(self.named("OUT_CAUSE"))
        self._by_name: dict[str, list[int]] = {}
        if self.is_review:
            self._by_name = {name: self.named(name) for name in OUR_NAMES} if self.knows_own else self._by_numbers()
        self.ours = set(self.indices(*OUR_NAMES))

    def index(self, name: str) -> int | None:
        """Of our field with this name, as the newest run added it."""
        return next(iter(self.indices(name)), None)

    def indices(self, *names: str) -> list[int]:
        """Of our fields with each name, one for each run that added it, the newest first."""
        return [index for name in names for index in self._by_name.get(name, [])]

    def text(self, name: str, cells: Mapping[int, object]) -> str:
        """What a record has in our field with this name; empty if there is no such field."""
        index = self.index(name)
        return "" if index is None else text_in(cells[index])

    def named(self, name: str) -> list[int]:
        """The fields NAME, NAME_2 and so on that are not known to be the input's own, the highest number first."""
        numbers = {index: _number_of(each, name) for index, each in enumerate(self.names) if index not in self._own}
        return sorted(filter(numbers.__getitem__, numbers), key=numbers.__getitem__, reverse=True)

    def _by_numbers(self) -> dict[str, list[int]]:
        runs = min(filter(None, (len(self.named(name)) for name in OF_EVERY_RUN)))
        ours = {name: self.named(name)[:runs] for name in (*OF_EVERY_RUN, "OUT_CAUSE")}
        misplaced_runs = len(ours["OUT_CAUSE"])

        scores = sorted((index for name in SCORES for index in self.named(name)), reverse=True)
        for name in SCORES:
            ours[name] = [index for index in self.named(name) if index in scores[: runs - misplaced_runs]]
        ours["OUT_DIST"] = self.named("OUT_DIST")[: misplaced_runs + len(ours["LOF"])]
        # Older releases added no OUT_SCORE, so there a field of that name is the user's.
        ours["OUT_SCORE"] = [index for index in self.named("OUT_SCORE") if index - 1 in ours["OUT_DIST"]]
        # Only a run with a reference adds NEAREST, and it does so last.
        last_added = {*ours["OUT_NOTE"], *ours["OUT_DIST"]}
        ours["NEAREST"] = [index for index in self.named("NEAREST") if index - 1 in last_added]

        # One that stands before the first verdict is the input's own.
        first_verdict = min(ours["OUTLIER"])
        ours["OUT_COMMENT"] = [index for index in self.named("OUT_COMMENT") if index > first_verdict][:1]
        if misplaced_runs:
            ours |= {name: self.named(name)[:misplaced_runs] for name in ("FIX_X", "FIX_Y")}
            ours |= {name: self.named(name)[:1] for name in ("DECISION", "FIX_CRS", "OUT_ORIGIN")}
            ours["FINDING"] = self.named("FINDING")[:1] if ours["OUT_ORIGIN"] or ours["FIX_CRS"] else []
        else:
            # The other detectors add none of these. One that stands behind their fields was added for the review.
            for name in (*FOR_THE_USER, "FIX_CRS"):
                ours[name] = [index for index in self.named(name) if index > first_verdict][:1]
        return ours


def to_remember(names: Sequence[str], not_own: set[int]) -> tuple[str, ...]:
    """Those of an input's own names that could be taken for ours, or for a format's."""
    return tuple(name for index, name in enumerate(names) if index not in not_own and _is_ambiguous(name))


def _is_ambiguous(name: str) -> bool:
    spellings = (name.strip(), name[:LONGEST_NAME_IN_SHAPEFILE].strip())
    is_like_ours = any(_number_of(each, ours) for each in spellings for ours in OUR_NAMES)
    return is_like_ours or any(pattern.fullmatch(name) for pattern in (KEY, KEY_IN_POSTGIS, OF_KML))


def added_by_format(names: Sequence[str], description: InputDescription, driver: str, is_postgis: bool) -> set[int]:
    """The fields that a review has only because of how it was saved, such as a GeoPackage's fid."""
    if not description.knows_fields:
        return set()
    patterns = [KEY]
    if driver in ("KML", "LIBKML"):
        patterns.append(OF_KML)
    if is_postgis:
        patterns.append(KEY_IN_POSTGIS)
    alike = {index for index, name in enumerate(names) if any(pattern.fullmatch(name) for pattern in patterns)}
    return alike.difference(find_fields(names, description.own_fields))


def possible_fields(names: Sequence[str], wanted: str) -> list[int]:
    """The field with this name, in any letter case. Or else those that a Shapefile may have cut and numbered it to."""
    folded = [name.strip().casefold() for name in names]
    name = wanted.strip().casefold()
    if name in folded:
        return [folded.index(name)]
    start = name[:LONGEST_NAME_IN_SHAPEFILE]
    cut = re.compile(rf"{re.escape(start)}|{re.escape(start[:-2])}_\d")
    return [index for index, each in enumerate(folded) if start != name and cut.fullmatch(each)]


def find_fields(names: Sequence[str], wanted: Sequence[str]) -> list[int | None]:
    """For each name the first field that may be it. Cut names are numbered in the order of their columns."""
    found: list[int | None] = []
    for name in wanted:
        found.append(next((index for index in possible_fields(names, name) if index not in found), None))
    return found


def _number_of(field: str, name: str) -> int:
    """1 for NAME, 2 for NAME_2 and so on; 0 for any other field, such as NAME_2024."""
    if name == "OUT_COMMENT" and (cut := re.fullmatch(r"OUT_COMM(EN|_(\d))", field, re.IGNORECASE)):  # by a Shapefile
        return int(cut[2] or 0) + 1
    match = re.fullmatch(rf"{name}(_(\d{{0,2}}))?", field.replace(" ", "_"), re.IGNORECASE)
    if not match:
        return 0
    return int(match[2] or 2) if match[1] else 1  # a Shapefile cuts OUT_CAUSE_2 to OUT_CAUSE_
