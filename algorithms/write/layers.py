"""Writing a table to its output, so that every value lands in its place and a failure is an error.

There are four ways: SQL for a GeoPackage, GDAL for any other file, our own lines for CSV, and a sink of QGIS for a
temporary layer or PostGIS. QGIS's writer of files would drop time zones, and invent heights.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import cycle, takewhile
from pathlib import Path

from osgeo import gdal, ogr
from qgis.core import QgsFeature, QgsFeatureSink

from ...core import progress
from ...core.origins import TextForm
from ...language import number, tr
from .. import sql
from ..attributes import REAL, TEXT, joined
from ..compat import gdal_exceptions
from ..formats import CSV, GEOPACKAGE, SHAPEFILE, Format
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
SQL_TYPES = {ogr.OFTInteger: "BIGINT", ogr.OFTInteger64: "BIGINT", ogr.OFTReal: "FLOAT", ogr.OFTBinary: "BLOB"}
DBF_END = b"\x1a"


def write_to_sink(new_sink: Callable[[Table], QgsFeatureSink], destination: Destination, table: Table) -> int:
    """Returns the number of rows. `new_sink` makes the empty layer, and anew if a field has to be widened."""
    layout = Layout(table, destination.format, destination)

    def write(blocks: Iterator[Block]) -> None:
        sink = new_sink(replace(table, fields=joined(column.for_qgis() for column in layout.columns.values())))

        def add(features: list[QgsFeature]) -> None:
            if not sink.addFeatures(features, QgsFeatureSink.Flag.FastInsert):
                raise OSError(sink.lastError())

        # Two lists take turns, so that the sink can take one on another thread while the other is filled.
        turns: Iterator[list[QgsFeature]] = cycle([[], []])
        with ThreadPoolExecutor(1) as thread:
            finish_last: Callable[[], None] = partial(add, [])
            for block, features in zip(blocks, turns):
                features += [QgsFeature() for _ in range(len(block.ids) - len(features))]
                fill_features(features, block)
                finish_last()
                finish_last = partial(add, features[: len(block.ids)])
                if progress.thread_count() > 1:
                    finish_last = thread.submit(finish_last).result
            finish_last()
        if not sink.flushBuffer():
            raise OSError(sink.lastError())

    layout.write(write)
    return layout.count


@gdal_exceptions()
def write_file(path: Path, layout: Layout) -> list[str]:
    """Make the file, or add a layer to a database. Returns warnings."""
    if layout.format is CSV:
        layout.write(partial(_write_csv, path, layout))
    else:
        _write_through_gdal(path, layout)
    return [f"{layout.destination.parameter}: {warning}" for warning in layout.warnings]


def _write_through_gdal(path: Path, layout: Layout) -> None:
    scratch = path.with_name(f"{path.name}.rows")
    messages: dict[int, list[str]] = {gdal.CE_Warning: [], gdal.CE_Failure: []}

    def by_sql(blocks: Iterator[Block]) -> None:
        with gdal_messages(messages):
            target = bulk.new_table(open_draft(path, layout.format), layout)
        target.insert(path, blocks)

    def by_gdal(blocks: Iterator[Block]) -> None:
        scratch.unlink(missing_ok=True)  # an earlier attempt
        types = ["TEXT" if each.type.to_text else SQL_TYPES[each.type.ogr_type] for each in layout.columns.values()]
        with progress.share(0.6):
            bulk.store(scratch, "rows", types, blocks)
        with gdal_messages(messages):
            dataset = open_draft(path, layout.format)
            options = ["-nln", layout.create(dataset).GetName(), "-fieldmap", "identity", "-gt", "unlimited"]
            bulk.append_rows(dataset, scratch, options, keeps_keys=layout.key is not None)

    with gdal_messages(messages):
        source = bulk.table_to_copy(layout)
        is_copied = source and bulk.copy_table(open_draft(path, layout.format), layout, source, scratch)
    if not is_copied:
        layout.write(lambda blocks: by_sql(blocks) if bulk.can_insert(layout) else by_gdal(blocks))
    scratch.unlink(missing_ok=True)
    if layout.format is SHAPEFILE:
        with path.with_suffix(".dbf").open("ab") as file:
            file.write(DBF_END)
    if layout.count:
        read_back(path, layout, messages[gdal.CE_Failure])
    layout.warnings += messages[gdal.CE_Warning]


def open_draft(path: Path, file_format: Format) -> gdal.Dataset:
    """A new file, or a database that has been begun."""
    if file_format.is_database and path.exists():
        dataset = open_database(path, gdal.OF_UPDATE)
    else:
        driver = gdal.GetDriverByName(file_format.driver)
        dataset = driver.Create(str(path), 0, 0, 0, gdal.GDT_Unknown, list(file_format.file_options))
    if file_format.is_database:
        sql.select(dataset, *sql.UNPROTECTED)
    return dataset


def open_database(path: Path, mode: int = gdal.OF_READONLY) -> gdal.Dataset:
    """With the tables that have no geometry too."""
    kinds = gdal.OF_VECTOR if mode == gdal.OF_UPDATE else gdal.OF_ALL  # to be read, it may have only rasters
    return gdal.OpenEx(str(path), kinds | mode, open_options=["LIST_ALL_TABLES=YES"])


@contextmanager
def gdal_messages(by_severity: dict[int, list[str]]) -> Iterator[None]:
    """Add the first few things that GDAL says on this thread to these lists, and let it print none.

    They may explain a failure, but never prove one: at any moment, Python may free an old layer of another file,
    and GDAL's complaints about that one arrive here too. Only a call that raises has failed.
    """

    def keep(severity: int, _: int, text: str) -> None:
        kept = by_severity.get(severity, [])
        if len(kept) < MOST_MESSAGES and text not in kept and FALSE_WARNING not in text:
            kept.append(text)

    gdal.PushErrorHandler(keep)
    try:
        yield
    finally:
        gdal.PopErrorHandler()


def _write_csv(path: Path, layout: Layout, blocks: Iterator[Block]) -> None:
    """In the table's own form. GDAL knows only some separators, and would quote every decimal comma."""
    form = layout.table.text_form
    kinds = [column.field.type() for column in layout.columns.values()]
    names = [guarded(column.name) for column in layout.columns.values()]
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
    if formulas:
        message = tr("Texts that got an apostrophe in front, so that a spreadsheet does not compute them: {count}.")
        layout.warnings.append(message.format(count=number(formulas)))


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


def read_back(path: Path, layout: Layout, errors: list[str]) -> None:
    """Raise unless the file has every row, and the CRS. Not every driver reports the rows that it drops."""
    is_geojson = layout.format.is_geojson
    stored = 0
    try:
        dataset = gdal.OpenEx(_without_features(path) if is_geojson else str(path), gdal.OF_VECTOR)
        layer = dataset.GetLayer(layout.destination.table if layout.format.is_database else 0)
        if layer is not None:
            stored = _count_features(path) if is_geojson else _count_rows(layer, layout.format)
    except RuntimeError as error:
        errors.append(str(error).rstrip(".") + ".")
    check_count(stored, layout.count, errors[0] if errors else "")
    # A GeoPackage holds any CRS, but has none to show for an "undefined" one, which QGIS 3.22 calls valid.
    written = layout.geometry.crs
    if written is not None and not layout.format.has_one_crs and layout.format is not GEOPACKAGE:
        crs = layer.GetSpatialRef()
        is_kept = crs is not None and crs.IsGeographic() == written.IsGeographic()
        if not is_kept or (is_geojson and not crs.IsSameGeogCS(written)):  # which takes a missing one for WGS 84
            raise layout.destination.lost_crs()


def check_count(stored: int, written: int, cause: str = "") -> None:
    if stored != written:
        message = tr("Only {found} of {written} features were stored.")
        raise OSError(f"{message.format(found=number(stored), written=number(written))} {cause}".strip())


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


def _count_rows(layer: ogr.Layer, file_format: Format) -> int:
    count = int(layer.GetFeatureCount())
    if count and file_format.counts_in_header:  # which may promise every row of a file that was cut short
        layer.SetNextByIndex(count - 1)
        return 0 if layer.GetNextFeature() is None else count
    return count
