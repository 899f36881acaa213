"""The four decisions, in words."""

from __future__ import annotations

from ...language import number, tr
from .findings import Record


def names() -> dict[str, str]:
    return {"keep": tr("Keep"), "move": tr("Move"), "blank": tr("Blank"), "remove": tr("Remove")}


def meanings() -> dict[str, str]:
    return {
        "keep": tr("The record is right where it is"),
        "move": tr("Move to the proposed place"),
        "blank": tr("Keep, but clear the coordinates"),
        "remove": tr("Leave the record out of the cleaned data"),
    }


def summary(records: list[Record]) -> str:
    """The decision that these records share, or else how many of them have one."""
    decisions = [record.decision for record in records]
    if len(set(decisions)) == 1:
        return names().get(decisions[0], "")
    return f"{number(len(records) - decisions.count(''))}/{number(len(records))}"
