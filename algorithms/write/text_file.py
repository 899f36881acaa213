"""Writing a CSV file in a given form. GDAL knows only some separators, and would quote every decimal comma."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...core.origins import TextForm
from .layout import Layout


def write_text_file(path: Path, layout: Layout, form: TextForm) -> None:
    with path.open("w", encoding="utf-8-sig" if form.has_bom else "utf-8", newline="") as file:
        file.write(_as_lines(([name] for name in layout.names), form))
        for columns in layout.texts(form.decimal_mark):
            file.write(_as_lines(columns, form))


def _as_lines(columns: Iterable[Sequence[str]], form: TextForm) -> str:
    line_end = "\r\n" if form.has_crlf else "\n"
    rows = zip(*(_quoted(column, form.separator) for column in columns))
    return line_end.join(map(form.separator.join, rows)) + line_end


def _quoted(cells: Sequence[str], separator: str) -> Sequence[str]:
    """Few columns need any quotes. Python's own writer looks at every cell, and takes five times as long."""
    special = f'{separator}"\r\n'
    if not any(map("".join(cells).__contains__, special)):
        return cells
    needs_quotes = re.compile(f"[{re.escape(special)}]").search
    return ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]
