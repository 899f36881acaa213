"""Finding the separator of a text table, from its first lines."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .header import SAMPLE_ROWS, Header, find_header
from .quoting import has_quoted_cells

SEPARATORS = "\t;|, "  # where two fit a file equally well, the rarer in text is meant
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)  # Excel's way to name the separator
PERFECT_FIT = (True, 1, 0)
NO_FIT = (False, 0, -SAMPLE_ROWS)


class Start(NamedTuple):
    """The first lines of a file, as they read with one separator."""

    separator: str
    rows: list[list[str]]
    lines_before: list[int]  # how many lines stand before each row; the last entry counts them all
    header: Header

    @property
    def values(self) -> list[list[str]]:
        return [row for row in self.rows[self.header.first_row :] if "".join(row).strip()]

    def fit(self) -> tuple[bool, float, int]:
        """Greatest for the true separator: it finds coordinates, gives rows of one width, and leaves few out."""
        width = len(self.header.names)
        share = sum(len(row) == width for row in self.values) / max(len(self.values), 1)
        is_prose = self.separator == " " and not (self.header.has_coordinates and share == 1)
        if width < 2 or is_prose:
            return NO_FIT
        return self.header.has_coordinates, share, -len(self.header.title_rows)


def read_start(lines: list[str], wanted: Sequence[str]) -> Start:
    """The lines as they read with the separator that fits them best."""
    if named := SEPARATOR_LINE.fullmatch(lines[0]):
        return _start(lines, named[1], wanted)
    text = "".join(lines)
    best = None
    for separator in filter(text.__contains__, SEPARATORS):
        start = _start(lines, separator, wanted)
        if start.fit() > (best.fit() if best else NO_FIT):
            best = start
        if start.fit() == PERFECT_FIT:
            break
    return best or _start(lines, ",", wanted)


def _start(lines: list[str], separator: str, wanted: Sequence[str]) -> Start:
    is_quoted = separator != "\t" or has_quoted_cells(lambda: lines)
    reader = row_reader(lines, separator, is_quoted, skips_spaces=True, strict=False)
    rows = []
    lines_before = [0]
    for row in reader:
        rows.append(row)
        lines_before.append(reader.line_num)
    return Start(separator, rows, lines_before, find_header(rows, wanted))


def pads_with_spaces(header_line: str, separator: str) -> bool:
    """Whether a space follows every separator, as in "id, lon, lat", and so is no part of the values."""
    return separator == " " or header_line.count(separator) == header_line.count(f"{separator} ") > 0


def row_reader(lines: Iterable[str], separator: str, is_quoted: bool, skips_spaces: bool, strict: bool) -> Any:
    """Python's reader, which has no type of its own to name."""
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=skips_spaces, strict=strict)
