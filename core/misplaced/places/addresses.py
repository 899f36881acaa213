"""A whole address in one cell names places too: it ends in a town, a state or a postcode."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ....language import tr
from ..arrays import spread
from .words import ADDRESS_HEADINGS, POSTCODE_HEADINGS, TOWN_HEADINGS, TextColumn, text_of

# After the street come at most a town, a state and a country.
MOST_PARTS = 3
WORD_WITH_DIGIT = re.compile(r"\S*\d\S*")
# The last long number, unless the address starts with it: that is the house's.
POSTCODE = re.compile(r".*[ ,](\d{4,6})\b")


def holds_addresses(column: TextColumn) -> bool:
    """By its heading, or because most values start with a house number and go on with words."""
    if column.is_headed(ADDRESS_HEADINGS):
        return not column.is_headed("email mail web ip mailing owner billing")
    texts = _sample(column)
    return 2 * sum(bool(re.match(r"\d{1,5}\w? +[^\W\d]+\.? +\w", text)) for text in texts) > len(texts)


def parts_of_addresses(columns: Sequence[TextColumn]) -> Iterator[TextColumn]:
    """A column for each part that most addresses have. None if the table has its own for towns or postcodes."""
    if any(column.is_headed(f"{TOWN_HEADINGS} {POSTCODE_HEADINGS}") for column in columns):
        return
    for column in filter(holds_addresses, columns):
        for count in range(1, MOST_PARTS + 1):
            yield from _part(column, column.name, partial(_place_from_end, count))
        yield from _part(column, tr("postcode in {column}").format(column=column.name), _postcode)


def _part(column: TextColumn, name: str, part_of: Callable[[str], str]) -> Iterator[TextColumn]:
    sample = _sample(column)
    if 2 * sum(bool(part_of(text)) for text in sample) > len(sample):
        number_of = {"": -1}
        numbers = [number_of.setdefault(part_of(text_of(value)), len(number_of) - 1) for value in column.values]
        yield TextColumn(name, list(number_of)[1:], np.array([*numbers, -1], np.int32)[column.codes])


def _place_from_end(count: int, address: str) -> str:
    """The words of the part that is so many commas from the end. The first part is the street."""
    parts = address.split(",")
    words = WORD_WITH_DIGIT.sub("", parts[-count]).strip() if count < len(parts) else ""
    return words and f"… {words}"


def _postcode(address: str) -> str:
    found = POSTCODE.match(address)
    return found[1] if found else ""


def _sample(column: TextColumn) -> list[str]:
    return [text_of(column.values[code]) for code in spread(np.arange(len(column.values)), 100).tolist()]
