"""Fingerprints, which show whether a stored table has changed since it was written.

A fingerprint is a hash of what is stored, made by the same function when writing and when checking.

- That of a plain file covers its bytes, and is kept in a small file beside it.
- That of a table in a database covers its column names and rows, so styles, indexes and other tables do not count.
  It is kept as the name of an empty index: that needs no further table or right, and is dropped with its table.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from uuid import uuid4

from osgeo import gdal

from ...core import progress
from ...language import tr
from .. import sql
from ..compat import QgsProcessingException
from ..formats import FINGERPRINT_ENDING
from ..sql import key_ranges, select
from .destinations import Destination

INDEX_NAME = "fingerprint_([0-9a-f]{32})"  # as a regular expression, for Python and for PostgreSQL
BYTES_PER_STEP = 2**20
ROWS_PER_STEP = 2000  # few enough for the text of large polygons to stay below SQLite's limit of 1 GB
MOST_TITLE_ROWS = 100
COLUMNS_PER_CALL = 100  # of a function, in an old SQLite
# Versions of SQLite write a real number with different digits, so take its whole part and its scaled fraction.
ANY_VALUE_AS_TEXT = """CASE WHEN {name} IS NULL THEN NULL
    WHEN typeof({name}) = 'real' AND ({name} = 0 OR abs({name}) BETWEEN 1e-9 AND 1e18)
    THEN printf('%d:%d', {name}, ({name} - CAST({name} AS INTEGER)) * 1e18)
    ELSE quote({name}) END"""
PLAIN_TYPE = re.compile("(BIG|MEDIUM|SMALL|TINY)?INT|TEXT|VARCHAR", re.IGNORECASE)  # which needs none of that


def of_pieces(pieces: Iterable[bytes]) -> str:
    digest = sha256()
    for piece in pieces:
        digest.update(piece)
        progress.allow_cancel()
    return digest.hexdigest()[:32]


def of_file(path: Path) -> str:
    """Of the files that hold the rows. An index or a lock file may appear without any edit."""
    if path.is_dir():
        files = sorted(path.glob("*.gdbtabl*"))
    else:
        files = [path, path.with_suffix(".dbf")] if path.suffix == ".shp" else [path]
    return of_pieces(chain.from_iterable(map(_bytes_of, filter(Path.exists, files))))


def beside(path: Path) -> Path:
    """Where the fingerprint of a plain file is kept."""
    return Path(f"{path}{FINGERPRINT_ENDING}")


def of_sqlite_table(database: gdal.Dataset, table: str) -> str:
    return of_pieces(str(value).encode(errors="backslashreplace") for value in _values_of(database, table))


def saving_as_index(fingerprint: str, table: sql.Sql, column: str) -> sql.Sql:
    """The statement that saves it with the table, in SQLite or PostgreSQL. Any of its columns will do."""
    index = sql.name(f"fingerprint_{fingerprint}_{uuid4().hex[:8]}")  # two tables may have the same content
    create = "CREATE INDEX {index} ON {table} ({column}) WHERE 0 = 1"
    return sql.statement(create, index=index, table=table, column=sql.name(column))


def check_index(destination: Destination, index_names: list[str], fingerprint: Callable[[], str]) -> None:
    """Refuse to replace a review in a database, unless one of its indexes is named after its fingerprint."""
    saved = [match[1] for name in index_names if (match := re.match(INDEX_NAME, name))]
    if not saved or fingerprint() not in saved:
        raise edited_review(destination, bool(saved))


def edited_review(destination: Destination, has_fingerprint: bool) -> QgsProcessingException:
    if has_fingerprint:
        return destination.refusal(tr("It holds a review that has been edited, and the edits would be lost."))
    cause = tr("It holds a review with no fingerprint: a copy, or from an earlier release. It may have been edited.")
    return destination.refusal(cause)


def possible_headers(path: Path) -> list[list[str]]:
    """The column names of each table in a plain file. In a text file or a sheet, any of the first rows may be those."""
    if path.suffix == ".csv":  # in any encoding: its ASCII is enough to recognise our own names
        start = next(_bytes_of(path), b"")
        text = start.replace(b"\0", b"").decode("ascii", errors="ignore")  # UTF-16 has a zero beside each letter
        return [re.split(r"[,;|\t]", line) for line in text.replace('"', "").splitlines()[:MOST_TITLE_ROWS]]
    dataset = gdal.OpenEx(str(path))
    is_workbook = dataset.GetDriver().ShortName in ("XLSX", "ODS")
    headers = []
    for layer in map(dataset.GetLayer, range(dataset.GetLayerCount())):
        headers.append([column.GetName() for column in layer.schema])
        if is_workbook:
            headers += [list(map(str, row.items().values())) for row in islice(layer, MOST_TITLE_ROWS)]
    return headers


def _bytes_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(BYTES_PER_STEP):
            yield piece


def _values_of(database: gdal.Dataset, table: str) -> Iterator[object]:
    """The column names, and then a text for each range of rows."""
    columns = select(database, "SELECT name, type FROM pragma_table_info({table})", table=table)
    yield [name for name, _ in columns]
    values = [
        sql.name(name) if PLAIN_TYPE.match(kind or "") else sql.statement(ANY_VALUE_AS_TEXT, name=sql.name(name))
        for name, kind in columns
    ]
    # One printf for a row takes half as long as an aggregate for each column.
    texts = [
        sql.statement("group_concat(printf({form}, {values}))", form="%Q," * len(part), values=part)
        for part in (values[each] for each in progress.slices(len(values), COLUMNS_PER_CALL))
    ]
    quoted = sql.name(table)
    for rows in key_ranges(database, quoted, sql.Sql("_rowid_"), ROWS_PER_STEP):
        yield from select(database, "SELECT {texts} FROM {table} WHERE {rows}", texts=texts, table=quoted, rows=rows)[0]
