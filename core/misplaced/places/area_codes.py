"""The first characters of a code, such as a postcode, often name an area."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from ..arrays import spread
from .locations import LocationIndex, are_often_equal
from .members import AGREEMENT, Members
from .words import TextColumn, text_of

CODE = re.compile(r"(?=.*\d)[A-Z\d -]{3,12}|[A-Z]{4}")
ZIP_EXTENSION = re.compile(r"(?<=^\d{5})-\d{4}$")
LONGEST_START = 5
# A start names an area if so many locations share it, on average.
LOCATIONS_PER_AREA = 8


def without_extensions(postcodes: TextColumn) -> TextColumn:
    """The last four digits of a ZIP+4 code name a building or a block, and would part the records of one area."""
    values = [ZIP_EXTENSION.sub("", value) if isinstance(value, str) else value for value in postcodes.values]
    return replace(postcodes, values=values)


def start_of_codes(raw: TextColumn, is_area_code: bool, locations: LocationIndex) -> tuple[TextColumn, Members] | None:
    """The longest start in which neighbours agree well. `is_area_code` if the heading or the user says so."""
    texts = [text_of(raw.values[code]) for code in spread(np.arange(len(raw.values)), 100).tolist()]
    if len(raw.values) < 3 * LOCATIONS_PER_AREA or np.mean([bool(CODE.fullmatch(text)) for text in texts]) < 0.9:
        return None
    if not is_area_code and _are_serial(texts, len(raw.values)):
        return None
    codes, numbers = np.unique(raw.codes[locations.close_rows], return_inverse=True)
    pairs = TextColumn("", [raw.values[code] if code >= 0 else "" for code in codes.tolist()], numbers.ravel())
    digits = int(np.median([len(re.split(r"\D", text)[0]) for text in texts]))
    for length in range(LONGEST_START, 0, -1):
        if are_often_equal(*pairs.leading(length, digits).codes.reshape(2, -1)):
            column = raw.leading(length, digits)
            members = Members(column.codes, locations)
            if len(members) >= LOCATIONS_PER_AREA * len(column.values) and members.agreement() >= AGREEMENT:
                return column, members
    return None


def _are_serial(sample: list[str], count: int) -> bool:
    """Serial numbers fill their range, and only follow the order of the rows."""
    numbers = [int(match[0]) for text in sample if (match := re.search(r"\d+$", text))]
    return 2 * len(numbers) > len(sample) and max(numbers) - min(numbers) < 3 * count
