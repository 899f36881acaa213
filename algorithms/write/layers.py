"""Writing a table to its output, so that every value lands in its place and a failure is an error.

There are four ways: SQL for a GeoPackage and GDAL for any other file, both in `bulk`; our own lines for CSV; and a sink
of QGIS for a temporary layer or PostGIS. QGIS's writer of files would drop time zones, and invent heights.
"""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, takewhile
from pathlib import Path
from typing import Callable

from osgeo import gdal, ogr
from qgis.core import QgsFeature, QgsFeatureSink, QgsVectorLayer

from ...core import progress
from ...core.origins import TextForm
from ...language import number, tr
from .. import sql
from ..attributes import REAL, TEXT
from ..compat import QgsProcessingException, gdal_exceptions
from ..formats import CSV, GEOJSON, GEOJSON_LINES, GEOPACKAGE, Format, format_of
from ..read.geometry_column import fill_features
from ..tables.block import Block
from ..tables.dialect import FORMULA, guarded, has_formula
from . import bulk
from .destinations import Destination
from .layout import Layout
from .table import Table

MOST_MESSAGES = 5
# GDAL 3.13 says so of GeoJSON, and keeps Z. Every format that we write holds Z.
FALSE_WARNING = "Z component will be discarded"
GEOJSON_FEATURE = re.compile(r'{ ?"type": ?"Feature"')
CHUNK = 1 << 20  # characters read at once


def write_file(path: Path, destination: Destination, table: Table, file_format: Format | None = None) -> list[str]:
    """Make the file, or add a layer to a database. Returns warnings."""
    file_format = file_format or format_of(path)
    try:
        with gdal_exceptions():
            layout = Layout(table, file_format, destination)
            if file_format is CSV:
                warnings = layout.write(partial(_write_csv, path, layout))
            else:
                warnings = _write_through_gdal(path, layout, destination)
    except (OSError, RuntimeError, sqlite3.Error) as error:
        raise failure(destination, str(error)) from error
    return [f"{destination.parameter}: {warning}" for warning in warnings]


def write_to_sink(
    new_sink: Callable[[Table], QgsFeatureSink], destination: Destination, table: Table, sink_format: Format
) -> int:
    """Returns the number of rows. `new_sink` makes the empty layer, and anew if a field has to be widened."""
    layout = Layout(table, sink_format, destination)

    def write(blocks: Iterator[Block]) -> None:
        sink = new_sink(layout.for_qgis())
        batches = _as_features(blocks)
        if progress.thread_count() == 1:
            for features in batches:
                _add(sink, features, destination)
        else:
            with ThreadPoolExecutor(1) as thread:
                adding = thread.submit(_add, sink, [], destination)
                for features in batches:
                    adding.result()
                    adding = thread.submit(_add, sink, features, destination)
                adding.result()
        if not sink.flushBuffer():
            raise failure(destination, sink.lastError())

    layout.write(write)
    return layout.count


def _as_features(blocks: Iterator[Block]) -> Iterator[list[QgsFeature]]:
    """Two lists take turns, so that the sink can take one on another thread while the other is filled."""
    turns: Iterator[list[QgsFeature]] = cycle([[], []])
    for block, reused in zip(blocks, turns):
        size = len(block.ids)
        reused += [QgsFeature() for _ in range(size - len(reused))]
        fill_features(reused, block)
        yield reused[:size]


def _add(sink: QgsFeatureSink, features: list[QgsFeature], destination: Destination) -> None:
    if not sink.addFeatures(features, QgsFeatureSink.Flag.FastInsert):
        raise failure(destination, sink.lastError())


def _write_through_gdal(path: Path, layout: Layout, destination: Destination) -> list[str]:
    scratch = path.with_name(f"{path.name}.rows")
    open_dataset = partial(open_draft, path, layout.format)
    messages = Messages()

    def write(blocks: Iterator[Block]) -> None:
        if bulk.is_stored_as_in_geopackage(layout):
            with messages.collecting():
                table = bulk.new_table(open_dataset(), layout)
            bulk.insert_into_geopackage(path, table, blocks)
        else:
            with progress.share(0.6):
                bulk.store(layout, blocks, scratch)
            with messages.collecting():
                bulk.fill(open_dataset(), layout, scratch)

    with messages.collecting():
        count = bulk.copy_table(open_dataset, layout, scratch)
    if count is None:
        layout.write(write)
        count = layout.count
        if layout.format is GEOPACKAGE and layout.geometry:
            layout.geometry.declare_dimensions(open_dataset())
    scratch.unlink(missing_ok=True)
    for suffix, mark in layout.format.end_marks:
        with path.with_suffix(suffix).open("ab") as file:
            file.write(mark)
    read_back(path, destination, layout.table, count, messages.errors)
    return [*messages.warnings, *layout.warnings()]


def open_draft(path: Path, file_format: Format) -> gdal.Dataset:
    """A new file, or a database that has been begun."""
    if file_format.is_database and path.exists():
        dataset = open_database(path)
    else:
        driver = gdal.GetDriverByName(file_format.driver)
        dataset = driver.Create(str(path), 0, 0, 0, gdal.GDT_Unknown, list(file_format.file_options))
    if file_format.is_database:
        sql.select(dataset, *sql.UNPROTECTED)
    return dataset


def open_database(path: Path) -> gdal.Dataset:
    """For update, and with the tables that have no geometry too."""
    return gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE, open_options=["LIST_ALL_TABLES=YES"])


def unstyled() -> QgsVectorLayer.LayerOptions:
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    return options


def _write_csv(path: Path, layout: Layout, blocks: Iterator[Block]) -> list[str]:
    """In the table's own form. GDAL knows only some separators, and would quote every decimal comma."""
    form = layout.table.text_form
    kinds = [column.field.type() for column in layout.columns]
    names = [guarded(column.name) for column in layout.columns]
    formulas = sum(name.startswith("'") for name in names)
    with path.open("w", encoding="utf-8-sig" if form.has_bom else "utf-8", newline="") as file:
        file.write(_as_lines([[name] for name in names], form))
        for block in blocks:
            columns = []
            for kind, values in zip(kinds, block.columns):
                texts = [value or "" for value in values]
                if kind == REAL and form.decimal_mark != ".":
                    texts = [text.replace(".", form.decimal_mark) for text in texts]
                if kind == TEXT and has_formula(texts):
                    formulas += sum(bool(FORMULA.match(text)) for text in texts)
                    texts = list(map(guarded, texts))
                columns.append(texts)
            file.write(_as_lines(columns, form))
    message = tr("Texts that got an apostrophe in front, so that a spreadsheet does not compute them: {count}.")
    return [message.format(count=number(formulas))] if formulas else []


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


@dataclass
class Messages:
    """The first few things that GDAL had to say.

    They may explain a failure, but never prove one: at any moment, Python may free an old layer of another file,
    and GDAL's complaints about that one arrive here too. Only a call that raises has failed.
    """

    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @contextmanager
    def collecting(self) -> Iterator[Messages]:
        """Take them, on this thread, instead of letting GDAL print them."""
        gdal.PushErrorHandler(self._keep)
        try:
            yield self
        finally:
            gdal.PopErrorHandler()

    def _keep(self, severity: int, _: int, text: str) -> None:
        if severity == gdal.CE_Warning and FALSE_WARNING in text:
            return
        kept = self.warnings if severity == gdal.CE_Warning else self.errors
        if severity != gdal.CE_Debug and len(kept) < MOST_MESSAGES and text not in kept:
            kept.append(text)


@gdal_exceptions()
def read_back(path: Path, destination: Destination, table: Table, written: int, errors: Iterable[str] = ()) -> None:
    """Raise unless the file has every row, and the CRS. Not every driver reports the rows that it drops."""
    if not written:
        return
    file_format = format_of(path)
    try:
        is_geojson = file_format in (GEOJSON, GEOJSON_LINES)
        dataset = gdal.OpenEx(_without_features(path) if is_geojson else str(path), gdal.OF_VECTOR)
        layer = dataset.GetLayer(destination.table if file_format.is_database else 0)
        stored = _count_features(path) if is_geojson else _count_rows(layer, file_format)
    except RuntimeError as error:
        stored = 0
        errors = [*errors, str(error).rstrip(".") + "."]
    check_count(destination, stored, written, errors)
    # A GeoPackage holds any CRS, but has none to show for an "undefined" one, which QGIS 3.22 calls valid.
    may_lose_crs = file_format.has_geometry and not file_format.has_one_crs and file_format is not GEOPACKAGE
    if may_lose_crs and table.crs.isValid():
        crs = layer.GetSpatialRef()
        if crs is None or bool(crs.IsGeographic()) != table.crs.isGeographic():
            raise lost_crs(destination)


def check_count(destination: Destination, stored: int, written: int, errors: Iterable[str] = ()) -> None:
    if stored != written:
        detail = tr("Only {found} of {written} features were stored.")
        detail = detail.format(found=number(stored), written=number(written))
        raise failure(destination, f"{detail} {next(iter(errors), '')}".strip())


def lost_crs(destination: Destination) -> QgsProcessingException:
    return destination.error(
        tr("It cannot hold a CRS that has no EPSG code. Save as a GeoPackage, or reproject first.")
    )


def failure(destination: Destination, detail: str) -> QgsProcessingException:
    message = tr(
        "{parameter} could not be written. {detail} If the format cannot hold these features, such as any "
        "without geometry, save as a GeoPackage. Otherwise check the free disk space, and that no other program "
        "has the file open."
    )
    return QgsProcessingException(message.format(parameter=destination.parameter, detail=detail))


def _without_features(geojson: Path) -> str:
    """The file's own text, for a look at its CRS. GDAL would read it through on opening, deaf to Cancel."""
    with geojson.open(encoding="utf-8") as file:
        head = "".join(takewhile(lambda line: not GEOJSON_FEATURE.match(line), file))
    return head + "]}" if head else '{"type": "FeatureCollection", "features": []}'


def _count_features(geojson: Path) -> int:
    """GDAL writes each on a line."""
    count = 0
    with geojson.open(encoding="utf-8", errors="replace") as file:
        while lines := file.readlines(CHUNK):
            count += sum(line.endswith(("},\n", "}\n")) for line in filter(GEOJSON_FEATURE.match, lines))
            progress.allow_cancel()
    return count


def _count_rows(layer: ogr.Layer | None, file_format: Format) -> int:
    if layer is None:
        return 0
    count = int(layer.GetFeatureCount())
    # The header of a file that was cut short may still promise every row.
    if file_format.counts_in_header:
        layer.SetNextByIndex(count - 1)
        if layer.GetNextFeature() is None:
            return 0
    return count
