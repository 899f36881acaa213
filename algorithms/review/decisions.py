"""The decisions in a layer, also those in a field that was joined on to it."""

from __future__ import annotations

from collections.abc import Collection

from .cells import Cells, filled
from .fields import DECISIONS, ReviewFields


def decision_fields(fields: ReviewFields, cells: Cells, sure: Collection[int]) -> dict[int, dict[int, str]]:
    """The fields that hold decisions, each with its texts by row. Those in `sure` count whatever they hold."""
    found = {}
    for index in fields.named("DECISION"):
        texts = filled(cells[index])
        if index in sure or _are_decisions(list(texts.values()), fields.names[index], len(cells[index])):
            found[index] = texts
    return found


def merged(found: dict[int, dict[int, str]]) -> dict[int, str]:
    """By row. Decisions that differ are joined by a slash, which makes an unknown decision of them."""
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
