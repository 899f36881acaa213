"""How a text table is written: its separator, its quotation marks, its numbers and the apostrophe before a formula."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .block import Block
from .finding import SAMPLE_ROWS, find_header
from .numbers import WKT

SEPARATORS = "\t;|, "  # where two fit a file equally well, the rarer in text is meant
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)  # Excel's way to name the separator
PERFECT_FIT = (True, 1, 0)
NO_FIT = (False, 0, -SAMPLE_ROWS)

QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
ROW_NUMBER = re.compile(r'"\d+"')
LINE_ENDS = re.compile(r"[\r\n]+")
LOOSE_NUMBER = re.compile(r" ?[-+]?\d+([.,]\d+)?")

# These are for cells that each follow a zero byte. A plain number has no needless zero or sign.
PLAIN_NUMBERS = re.compile(r"(?:\0(?:-?(?:0(?=\.)|[1-9][0-9]*)(?:\.[0-9]*[1-9])?|0))+")
CLEAR_DECIMALS = re.compile(r"\.(?![0-9]{3}\b)")
MAY_LOSE_DIGITS = re.compile(r"\0([^\0]{16,}|-?0\.0000[^\0]*)")  # Python writes the second with an exponent

# Text that a spreadsheet would compute. A number or a coordinate, such as -10,5 or -10°30'S, is left alone.
FORMULA = re.compile(r"""[=@]|[+-](?![.,]?\d[\d.,°º'′’"″ ]*(e[+-]?\d+)?[NSEWO]?\Z)""", re.IGNORECASE)  # noqa: RUF001


class Start:
    """The first lines of a file, as they read with one separator."""

    def __init__(self, lines: list[str], separator: str, wanted: Sequence[str]) -> None:
        self.separator = separator
        is_quoted = has_quoted_cells(lambda: lines, separator)
        reader = row_reader(lines, separator, is_quoted, skips_spaces=True, strict=False)
        self.rows: list[list[str]] = []
        self.lines_before = [0]  # how many lines stand before each row; the last entry counts them all
        for row in reader:
            self.rows.append(row)
            self.lines_before.append(reader.line_num)
        if _has_row_numbers(lines, self.rows):
            self.rows[0].insert(0, "")
        self.header = header = find_header(self.rows, wanted)
        self.values = [row for row in self.rows[header.first_row :] if "".join(row).strip()]
        # The true separator fits best: it finds coordinates, gives rows of one width, and leaves few out.
        share = sum(len(row) == len(header.names) for row in self.values) / max(len(self.values), 1)
        is_prose = separator == " " and not (header.has_coordinates and share == 1)
        is_table = len(header.names) > 1 and not is_prose
        self.fit = (header.has_coordinates, share, -len(header.title_rows)) if is_table else NO_FIT


def _has_row_numbers(lines: list[str], rows: list[list[str]]) -> bool:
    """R starts each row with its number in quotation marks, and gives that column no heading."""
    are_longer = {len(row) for row in rows[1:]} == {len(rows[0]) + 1}
    return are_longer and all(map(ROW_NUMBER.match, lines[1:])) and any(row[-1] for row in rows[1:])


def read_start(lines: list[str], wanted: Sequence[str]) -> Start:
    """The lines as they read with the separator that fits them best."""
    if named := SEPARATOR_LINE.fullmatch(lines[0]):
        return Start(lines, named[1], wanted)
    starts = []
    for separator in filter("".join(lines).__contains__, SEPARATORS):
        starts.append(Start(lines, separator, wanted))
        if starts[-1].fit == PERFECT_FIT:
            break
    tables = [start for start in starts if start.fit > NO_FIT]
    return max(tables, key=lambda start: start.fit) if tables else Start(lines, ",", wanted)


def row_reader(lines: Iterable[str], separator: str, is_quoted: bool, skips_spaces: bool, strict: bool) -> Any:
    """Python's reader, which has no type of its own to name."""
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=skips_spaces, strict=strict)


def has_quoted_cells(lines: Callable[[], Iterable[str]], separator: str) -> bool:
    """Whether quotation marks enclose cells. Between tabs or bars, which few texts hold, they are often plain text.

    `lines` gives its lines from the header on, and may be called twice.
    """
    if separator not in "\t|":
        return True
    counts = set()  # of the separators in a line
    marked = enclosed = doubled = unclosed = 0  # cells
    for line in lines():
        if not line.isspace():
            counts.add(line.count(separator))
        for cell in line.rstrip("\r\n").split(separator) if '"' in line else ():
            is_enclosed = bool(QUOTED_CELL.fullmatch(cell))
            marked += '"' in cell
            enclosed += is_enclosed
            doubled += is_enclosed and '"' in cell[1:-1]
            unclosed += not is_enclosed and cell.startswith('"')
    if not unclosed:  # a mark further in, as in 5" pipe, is text either way
        return 2 * enclosed > marked
    if len(counts) == 1:  # every line is a whole row as it stands; only a program that quotes doubles a mark
        return doubled > unclosed
    # The marks may enclose cells that hold separators or line ends.
    try:
        rows = csv.reader(lines(), delimiter=separator, strict=True)
        return not any(has_swallowed_rows(row, separator, max(counts) + 1) for row in rows)
    except csv.Error:
        return False


def has_swallowed_rows(cells: Sequence[str], separator: str, width: int) -> bool:
    """Whether two stray quotation marks have made one row of several, in a table of this width.

    An address may have several lines too, but they do not line up with the table's columns.
    """
    for column, cell in enumerate(cells):
        if "\n" not in cell and "\r" not in cell:
            continue
        lines = [line.split(separator) for line in LINE_ENDS.split(cell)]
        lines[0] = [*cells[:column], *lines[0]]
        lines[-1] = [*lines[-1], *cells[column + 1 :]]
        for size in {width, len(cells)}:  # a row may lack its last cells
            rows = [line for line in lines if len(line) == size]
            if (size > 2 and len(rows) > max(2, len(lines) / 2)) or _have_coordinates(rows):
                return True
    return False


def _have_coordinates(rows: list[list[str]]) -> bool:
    """Whether two or more of them have numbers in two of the same columns, or WKT in one."""
    columns = list(zip(*rows))
    numbers = sum(sum(map(bool, map(LOOSE_NUMBER.fullmatch, column))) > 1 for column in columns)
    return numbers > 1 or any(sum(map(bool, map(WKT.fullmatch, column))) > 1 for column in columns)


def kinds_of_numbers(
    blocks: Callable[[Sequence[int]], Iterable[Block]], columns: Sequence[int], decimal_mark: str
) -> dict[int, type]:
    """int or float for each of these columns in which every cell is written just as we would write its number."""
    to_point = str.maketrans(f"{decimal_mark}.", f".{decimal_mark}")
    kinds: dict[int, type] = {}
    texts = set()
    unclear = set()  # with numbers such as 1.234, which may have thousands
    for block in blocks(columns):
        for column, cells in zip(columns, block.columns):
            if column in texts or not any(cells):
                continue
            text = "\0".join(["", *filter(None, cells)]).translate(to_point)
            # Digits are also lost from a whole number so long that it must be a code.
            if not PLAIN_NUMBERS.fullmatch(text) or any(repr(float(n)) != n for n in MAY_LOSE_DIGITS.findall(text)):
                texts.add(column)
            elif "." not in text:
                kinds.setdefault(column, int)
            elif CLEAR_DECIMALS.search(text):
                kinds[column] = float
            else:
                unclear.add(column)
    texts.update(column for column in unclear if kinds.get(column) is not float)
    return {column: kind for column, kind in kinds.items() if column not in texts}


def guarded(text: str) -> str:
    """With an apostrophe in front if a spreadsheet would compute it."""
    return f"'{text}" if FORMULA.match(text) else text


def has_formula(texts: Sequence[str]) -> bool:
    """The quick look at the whole column settles it for most."""
    return any(map("".join(texts).__contains__, "=@+-")) and any(map(FORMULA.match, texts))


def unguarded(texts: Sequence[str]) -> Sequence[str]:
    """The texts as they were before they were guarded."""
    if "'" not in "".join(texts):
        return texts
    return [text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text for text in texts]
