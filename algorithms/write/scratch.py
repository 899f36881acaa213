"""The quickest way to hand GDAL many values: in an SQLite file. By its own calls, it takes them one at a time."""

from __future__ import annotations

import math
import sqlite3
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from .. import sql
from .cells import Cells

MOST_VALUES = 999  # in one statement, for an old SQLite
SPARSE = 0.02  # a column that is filled in no greater share of the rows is quicker to write cell by cell
LARGE_PAGES = "PRAGMA page_size = 32768"  # which are written in less time
NULL = math.nan  # SQLite stores it as NULL, and Python hands it over much faster than None

# The types of column, by the names that GDAL knows.
INTEGER = sql.Sql("BIGINT")
REAL = sql.Sql("FLOAT")
TEXT = sql.Sql("TEXT")
BYTES = sql.Sql("BLOB")
ANY = sql.Sql("")

GEOMETRY_COLUMNS = """
    CREATE TABLE geometry_columns (
        f_table_name, f_geometry_column, geometry_type, coord_dimension, srid, geometry_format
    );
    INSERT INTO geometry_columns VALUES ('batch', 'shape', 0, 2, NULL, 'WKB');
"""


class Scratch:
    """A new file with the table `batch`. Its columns are `id`, `shape` for WKB, and one for each of the `types`.

    Close it before GDAL opens it, because the two may each have their own copy of SQLite.
    """

    def __init__(self, path: Path, types: Sequence[sql.Sql]) -> None:
        self.path = path
        self.size = 0
        self._names = [column_name(index) for index in range(len(types))]
        columns = ["id INTEGER PRIMARY KEY", "shape BLOB", *map(" ".join, zip(self._names, types))]
        self._database = sqlite3.connect(path)
        self._database.executescript(";".join([LARGE_PAGES, *sql.unprotected("main"), GEOMETRY_COLUMNS]))
        self._database.execute(sql.statement("CREATE TABLE batch ({columns})", columns=sql.Sql(", ".join(columns))))

    def add(self, ids: Cells, shapes: Cells, columns: Sequence[Cells]) -> None:
        """Append rows. Without ids they are numbered from 1."""
        size = len(ids.known)
        keys = ids.values or range(self.size + 1, self.size + 1 + size)
        named = dict(zip([sql.name("shape"), *self._names], [shapes, *columns]))
        dense = {name: cells.spread(NULL) for name, cells in named.items() if len(cells.values) > SPARSE * size}
        sqlite_numbers_them = dense and not ids.values  # which is quicker, but a statement needs some column
        self._append(size, dense if sqlite_numbers_them else {sql.name("id"): keys, **dense})
        for name, cells in named.items():
            if cells.values and name not in dense:
                update = sql.statement("UPDATE batch SET {name} = ? WHERE id = ?", name=name)
                self._database.executemany(update, zip(cells.values, compress(keys, cells.known)))
        self.size += size

    def close(self) -> None:
        try:
            self._database.commit()
        finally:
            self._database.close()

    def _append(self, size: int, columns: dict[sql.Sql, Sequence[Any]]) -> None:
        width = len(columns)
        values: list[Any] = [NULL] * (size * width)
        for position, column in enumerate(columns.values()):
            values[position::width] = column

        # Many rows in a statement are twice as fast as one.
        rows_at_once = max(1, MOST_VALUES // width)
        step = rows_at_once * width
        end = size // rows_at_once * step
        self._insert(list(columns), rows_at_once, [values[start : start + step] for start in range(0, end, step)])
        self._insert(list(columns), 1, [values[start : start + width] for start in range(end, len(values), width)])

    def _insert(self, names: list[sql.Sql], rows_at_once: int, groups: list[list[Any]]) -> None:
        row = "(" + ",".join("?" * len(names)) + ")"
        rows = sql.Sql(",".join([row] * rows_at_once))
        insert = sql.statement("INSERT INTO batch ({names}) VALUES {rows}", names=sql.listed(names), rows=rows)
        self._database.executemany(insert, groups)


def column_name(index: int) -> sql.Sql:
    return sql.name(f"column{index}")
