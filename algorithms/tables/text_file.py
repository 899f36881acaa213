"""The one reader of CSV, TSV and other text tables, whether in a file of their own, packed, or behind GDAL.

Opening a file reads only its first lines. `blocks` then reads it through, by the column, as often as it is called.
"""

from __future__ import annotations

import codecs
import csv
import gzip
import io
import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, compress, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, cast

import numpy as np
from osgeo import gdal

from ...core import progress
from ...core.origins import TextForm
from ...language import tr
from . import TableError
from .block import BLOCK_ROWS, Block
from .dialect import has_quoted_cells, has_swallowed_rows, read_start, row_reader, unguarded
from .finding import SAMPLE_ROWS

SUFFIXES = (".csv", ".tsv", ".txt", ".psv")
UNPACKING_ERRORS = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, RuntimeError)  # the last: a password
ZIPPED = re.compile(r"(?:/vsizip/)?\{?(?P<archive>.+?\.zip)\}?(?:[/\\](?P<member>.*))?", re.IGNORECASE)
PACKING = 5  # about how many times larger a table is once unpacked

BYTE_ORDER_MARK = "\ufeff"
LONGEST_CELL = 2**31 - 1  # characters; Python's own limit is less than a long WKT
CHUNK = 1 << 18  # characters read at once
# A run reads a file three times or more. Up to this size in bytes it is parsed once, and kept by the column.
LARGEST_KEPT = 200_000_000
JOINT = "\0"  # between the cells of a kept column; no cell has one
# A file with one of these columns was written by this plugin. In any other, an apostrophe is the owner's text.
OUR_COLUMN = re.compile(r"(OUTLIER|OLD_X|REASON)(_\d+)?")


class TextFile:
    """`wanted` are names that the header is known to have. A row's id is its number below the header."""

    def __init__(self, address: str | Path, encoding: str = "utf-8", wanted: Sequence[str] = ()) -> None:
        csv.field_size_limit(LONGEST_CELL)  # for all of QGIS, since Python has no such setting for one reader
        self.stored = StoredFile(address)
        self.name = self.stored.name
        with self._explained(), self.stored.open() as file:
            has_bom = file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        # ENCODING holds for all the tables of a run, but the review that we write of such a file is marked as UTF-8.
        self.encoding = "utf-8" if has_bom else codec_name(encoding)
        lines = list(islice(self._lines(0), SAMPLE_ROWS))
        if not "".join(lines).strip():
            raise TableError(tr("“{file}” is empty. Copy or export it again.").format(file=self.name))

        start = read_start(lines, wanted)
        header = start.header
        self._separator = separator = start.separator
        needs_bom = has_bom or not self.encoding.startswith("utf-8")  # by which a spreadsheet knows the UTF-8 we write
        self.form = TextForm(separator, has_bom=needs_bom, has_crlf=lines[0].endswith("\r\n"))
        self._skipped_lines = start.lines_before[header.first_row]
        self._header_line = start.lines_before[len(header.title_rows)]
        heading = lines[self._header_line]
        # Where a space follows every separator, as in "id, lon, lat", it is no part of the values.
        self._skips_spaces = separator == " " or heading.count(separator) == heading.count(f"{separator} ") > 0
        self._is_guarded = any(map(OUR_COLUMN.fullmatch, header.names))
        self.names = list(self.as_meant(header.names))
        self.title_rows = header.title_rows
        self.has_coordinates = header.has_coordinates
        self.sample = [(row + [""] * len(self.names))[: len(self.names)] for row in start.values]
        self.rows_above = sum(map(bool, start.rows[: header.first_row]))  # the header too, but no empty line
        self._kept: dict[tuple[int, int], list[tuple[np.ndarray, list[str]]]] = {}  # by the file's time and size
        self.estimated_rows = self.stored.state()[1] * len(lines) // max(len("".join(lines)), 1)

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        """These columns of every row that is not blank."""
        with self._explained():
            stamp = _, size = self.stored.state()
        if size > LARGEST_KEPT:
            yield from self._parsed(columns)
        elif stamp in self._kept:
            for ids, packed in self._kept[stamp]:
                yield Block(ids, [packed[column].split(JOINT) for column in columns])
        else:
            kept = []
            for ids, cells in self._parsed(range(len(self.names))):
                kept.append((ids, list(map(JOINT.join, cells))))
                yield Block(ids, [cells[column] for column in columns])
            self._kept = {stamp: kept}

    def count_rows(self) -> int:
        """Those below the header, blank ones included. This reads the file through."""
        return sum(map(len, self._checked_rows()))

    def as_meant(self, texts: Sequence[str]) -> Sequence[str]:
        """Without the apostrophes that we put before formulas, if we wrote the file."""
        return unguarded(texts) if self._is_guarded else texts

    @cached_property
    def _is_quoted(self) -> bool:
        """False if a quotation mark is text like any other. This may read the file through."""
        return has_quoted_cells(partial(self._lines, self._header_line), self._separator)

    def _parsed(self, columns: Sequence[int]) -> Iterator[Block]:
        last_id = 0
        for rows in self._checked_rows():
            ids = np.arange(last_id + 1, last_id + 1 + len(rows), dtype=np.int64)
            last_id += len(rows)
            if not all(map(str.strip, map(itemgetter(0), rows))):  # which spares most tables a look at every cell
                is_filled = list(map(bool, map(str.strip, map("".join, rows))))
                ids = ids[is_filled]
                rows = list(compress(rows, is_filled))
            cells: list[Sequence[str]] = [list(map(itemgetter(column), rows)) for column in columns]
            if rows:
                yield Block(ids, list(map(self.as_meant, cells)))

    def _checked_rows(self) -> Iterator[list[list[str]]]:
        """Runs of rows, each with a cell for every name. An empty line is no row."""
        width = len(self.names)
        lines = self._lines(self._skipped_lines)
        reader = row_reader(lines, self._separator, self._is_quoted, self._skips_spaces, strict=True)
        while True:
            lines_read = reader.line_num
            first_line = self._skipped_lines + lines_read + 1
            rows: list[list[str]] = []
            try:
                rows.extend(islice(reader, BLOCK_ROWS))
            except csv.Error as error:
                raise self._stray_quote(self._check(rows, first_line)) from error
            if not rows:
                return
            has_a_line_each = reader.line_num - lines_read == len(rows)
            if not has_a_line_each or set(map(len, rows)) != {width}:
                self._check(rows, first_line)
                rows = [row + [""] * (width - len(row)) for row in rows if row]
            yield rows

    def _check(self, rows: list[list[str]], line: int) -> int:
        """Refuse a row that would be misread. `line` is where the rows begin; returns the line after them."""
        for row in rows:
            text = "".join(row)
            line_ends = text.count("\n") + text.count("\r") - text.count("\r\n")
            if line_ends and has_swallowed_rows(row, self._separator, len(self.names)):
                raise self._stray_quote(line)
            if "".join(row[len(self.names) :]).strip():
                message = tr(
                    "In “{file}”, line {line} has more values than the header has names. Name every column, "
                    "and put quotation marks around a value that holds the separator."
                )
                raise TableError(message.format(file=self.name, line=line))
            line += 1 + line_ends
        return line

    def _stray_quote(self, line: int) -> TableError:
        message = tr("In “{file}”, a quotation mark in line {line} is not closed where it should be. Remove it.")
        return TableError(message.format(file=self.name, line=line))

    def _lines(self, skipped: int) -> Iterator[str]:
        return islice(chain.from_iterable(self._chunks()), skipped, None)

    def _chunks(self) -> Iterator[list[str]]:
        """All the lines, many at a time."""
        with self._explained(), io.TextIOWrapper(self.stored.open(), self.encoding, newline="") as file:
            lines = [file.readline().lstrip(BYTE_ORDER_MARK)]
            while lines:
                if "\0" in "".join(lines):  # as UTF-16 has, between the letters
                    raise self._wrong_encoding()
                progress.allow_cancel()
                yield lines
                lines = file.readlines(CHUNK)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Inside this, a failure to read the file gets a message that names its cause."""
        try:
            yield
        except UnicodeError as error:
            raise self._wrong_encoding() from error
        except UNPACKING_ERRORS as error:
            message = tr("“{file}” cannot be unpacked: {error}. Unpack it yourself, or copy or download it again.")
            raise TableError(message.format(file=self.name, error=error)) from error
        except OSError as error:
            message = tr("“{file}” cannot be read: {error}. Close it in other programs, and check your rights.")
            raise TableError(message.format(file=self.name, error=error.strerror or error)) from error

    def _wrong_encoding(self) -> TableError:
        message = tr(
            "“{file}” is not {encoding} text, from line {line} on. Give its encoding, such as windows-1252 or "
            "UTF-16, in “Encoding of text files” (ENCODING), or save it as “CSV UTF-8”."
        )
        with self._explained(), self.stored.open() as file:
            text = file.read().decode(self.encoding, errors="replace")
        good_text = re.split("[\0\ufffd]", text, maxsplit=1)[0]
        line = len(re.findall("\r\n?|\n", good_text)) + 1
        return TableError(message.format(file=self.name, encoding=self.encoding.upper(), line=line))


class StoredFile:
    """Where the bytes are. `address` is a path, such as `a.csv.gz` or `feed.zip/stops.txt`, or one of GDAL's."""

    def __init__(self, address: str | Path) -> None:
        self.address = str(address).removeprefix("CSV:")  # as GDAL takes it
        self.member = ""  # of a zip
        outer = self.address.removeprefix("/vsigzip/")
        zipped = ZIPPED.fullmatch(self.address)
        if zipped and _is_file(zipped["archive"]):
            outer = zipped["archive"]
            self.member = _plain_name(zipped["member"]) if zipped["member"] else ""
            self.address = f"/vsizip/{outer}/{self.member}".rstrip("/")
        self.path = Path(outer) if _is_file(outer) else None  # of the file on disk that is it or holds it
        self._is_zip = bool(self.path) and outer.lower().endswith(".zip")
        self._is_gzip = bool(self.path) and outer.lower().endswith(".gz")
        if self._is_gzip:
            self.address = f"/vsigzip/{outer}"
        # What follows the question mark of a URL may be a password.
        self.name = Path(self.member or self.path or outer.partition("?")[0]).name
        self.short_address = f"{Path(outer).name}/{self.member}" if self.member else self.name  # with no folder
        unpacked = Path(self.name[: -len(".gz")] if self._is_gzip else self.name)
        self.stem = unpacked.stem
        self.suffix = unpacked.suffix.lower()

    def open(self) -> IO[bytes]:
        """GDAL could unpack too, but it remembers a gzip file that has since changed."""
        if self.path is None:
            return io.BytesIO(self._fetched())
        if self._is_gzip:
            return cast(IO[bytes], gzip.open(self.path))
        if not self._is_zip:
            return self.path.open("rb")
        with zipfile.ZipFile(self.path) as archive:  # its file stays open for as long as the member does
            for name in archive.namelist():
                if _plain_name(name) == self.member:
                    return archive.open(name)
        raise FileNotFoundError(self.short_address)

    def state(self) -> tuple[int, int]:
        """When it was last written, and about how many bytes it has once unpacked."""
        if self.path is None:
            return 0, 0
        state = self.path.stat()
        return state.st_mtime_ns, state.st_size * (PACKING if self._is_zip or self._is_gzip else 1)

    def has_beside(self, suffix: str) -> bool:
        """Whether there is a file of the same name with this suffix."""
        return not self._is_gzip and gdal.VSIStatL(self.address.rpartition(".")[0] + suffix) is not None

    def contents(self) -> list[StoredFile]:
        """The files in it if it is a zip or a folder, and otherwise itself."""
        if self.suffix in SUFFIXES:
            return [self]
        names = gdal.ReadDirRecursive(self.address) if self._is_zip else gdal.ReadDir(self.address)
        files = [StoredFile(f"{self.address}/{name}") for name in names or () if not name.endswith("/")]
        return [file for file in files if not file.name.startswith(".")] or [self]  # macOS packs hidden twins

    def _fetched(self) -> bytes:
        file = gdal.VSIFOpenL(self.address, "rb")
        if file is None:
            raise FileNotFoundError(self.name)
        try:
            return b"".join(iter(lambda: gdal.VSIFReadL(1, 1 << 20, file) or b"", b""))
        finally:
            gdal.VSIFCloseL(file)


def codec_name(encoding: str) -> str:
    """Python's name for the encoding."""
    try:
        "a".encode(encoding)  # which also refuses a codec that is not for text
    except (LookupError, ValueError) as error:
        message = tr("The encoding “{encoding}” is not known. In ENCODING, give one such as windows-1252 or UTF-16.")
        raise TableError(message.format(encoding=encoding)) from error
    return codecs.lookup(encoding).name


def _plain_name(member: str) -> str:
    """As GDAL lists it. Some programs pack a\\b.csv or ./b.csv."""
    return posixpath.normpath(member.replace("\\", "/"))


def _is_file(address: str) -> bool:
    return os.path.isfile(address)  # noqa: PTH113 (pathlib raises an error for an address that is too long for a path)
