"""What reviews of earlier releases need: version 1, which has no OUT_ORIGIN, and version 2."""

import re
from collections.abc import Collection, Iterable, Sequence
from math import isclose, nan

from ..attributes import TEXT, text_in
from ..tables.finding import Cells, named_candidates
from .fields import DECISIONS, KEY, ReviewFields
from .read import Review, Row

# How a note quotes the fix that the detector proposed: as a pair, or as the one coordinate that changes.
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
QUOTED_PAIR = re.compile(rf"\(({NUMBER}), ({NUMBER})\)")
IN_DEGREES = re.compile(rf"({NUMBER}) ([NS]), ({NUMBER}) ([EW])")  # today's pair, for an export without OUT_ORIGIN
QUOTED_COORDINATE = re.compile(rf": \w+ ({NUMBER}) ")
QUOTED_PRECISION = 1e-7  # a note gives eight digits


def forget_applied_moves(fields: ReviewFields, rows: Iterable[Row]) -> None:
    """Clear the cells that led to a move which has been made, or it would be made again over a later correction.

    Release 2.0.0 left the decisions in a layer that it cleaned, before its OLD_X.
    """
    decision = fields.index("DECISION")
    former_places = [index for index in fields.named("OLD_X") if decision is not None and index > decision]
    if decision is None or not former_places or fields.indices("OUT_ORIGIN"):
        return
    spent = [index for index in fields.indices("OUTLIER", "FIX_X", "FIX_Y") if index < former_places[0]]
    for cells in rows:
        if text_in(cells[former_places[0]]):
            cells.update(dict.fromkeys(spent))
            if text_in(cells[decision]).lower() == "move" and not fields.text("FIX_X", cells):
                cells[decision] = None


def joined_decision_fields(fields: ReviewFields, rows: Collection[Row], record_count: int) -> list[int]:
    """Those fields DECISION, beside ours, that the release which wrote this review would have applied.

    One of the data's own, such as which trees to keep, has other words or is filled in for most rows.
    """
    has_lost_its_origins = fields.index("OUT_ORIGIN") is None and fields.index("FINDING") is not None
    if fields.knows_own or has_lost_its_origins or not fields.is_of_misplaced_records:
        return []
    found = []
    for index in fields.named("DECISION")[1:]:
        texts = [text for cells in rows if (text := text_in(cells[index]))]
        has_our_words = 2 * sum(text.lower() in DECISIONS for text in texts) > len(texts)
        has_our_name = fields.names[index] == "DECISION"
        is_sparse = 2 * len(texts) < record_count
        if (has_our_name and not texts) or (has_our_words and (has_our_name or is_sparse)):
            found.append(index)
    return found


def likely_key_of_ours(review: Review) -> set[int]:
    """The key of a review whose input seems to have been a text file, as its own fields are all text."""
    fields = review.source.fields
    keys = {index for index, each in enumerate(fields.toList()) if each.isNumeric() and KEY.fullmatch(each.name())}
    own = [each for index, each in enumerate(fields.toList()) if index not in keys | review.fields.ours]
    is_all_text = all(each.type() == TEXT for each in own)
    has_coordinate_columns = bool(named_candidates(Cells.of_rows(fields.names(), [])))
    return keys if is_all_text and has_coordinate_columns else set()


def is_quoted_in_notes(x: float, y: float, notes: Iterable[str], place: Sequence[float] = (nan, nan)) -> bool:
    """Whether one of the notes of a record at this place quotes this fix. If none does, the user typed it."""
    for note in notes:
        pairs = QUOTED_PAIR.findall(note)
        for latitude, north_or_south, longitude, east_or_west in IN_DEGREES.findall(note):
            pairs.append(("-" * (east_or_west == "W") + longitude, "-" * (north_or_south == "S") + latitude))
        if pairs:
            # Several are repairs for the user to choose from.
            if len(pairs) == 1 and _is_quoted(x, pairs[0][0]) and _is_quoted(y, pairs[0][1]):
                return True
        elif any(_is_quoted(x, quoted) or _is_quoted(y, quoted) for quoted in QUOTED_COORDINATE.findall(note)):
            # Such a repair keeps the digits of both. If the place has those of neither, it has changed since.
            return _has_same_digits(x, place[0]) == _has_same_digits(y, place[1])
    return False


def _has_same_digits(first: float, second: float) -> bool:
    return f"{abs(first):.6e}".partition("e")[0] == f"{abs(second):.6e}".partition("e")[0]


def _is_quoted(value: float, quoted: str) -> bool:
    return isclose(value, float(quoted), rel_tol=QUOTED_PRECISION)
