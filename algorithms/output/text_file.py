"""Writing a CSV file in a given form. GDAL knows only some separators, and would quote every decimal comma."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace

from ...core.origins import TextForm
from .layout import Layout


def write_text_file(path: Path, layout: Layout, form: TextForm) -> None:
    with path.open("w", encoding="utf-8-sig" if form.has_bom else "utf-8", newline="") as file:
        file.write(_as_lines([layout.names], form))
        for batch in layout.batches():
            file.write(_as_lines(zip(*layout.texts(batch, form.decimal_mark)), form))


def _as_lines(rows: Iterable[Sequence[str]], form: TextForm) -> str:
    # Python is sure to quote a cell with a line break of either kind only if it ends the lines with both.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), delimiter=form.separator, lineterminator="\r\n").writerows(rows)
    return "".join(lines if form.has_crlf else (f"{line[:-2]}\n" for line in lines))
