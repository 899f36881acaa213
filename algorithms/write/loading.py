"""Filling a layer of any format in bulk: GDAL copies one scratch file into it while we write the next."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import cycle
from pathlib import Path

from osgeo import gdal

from ...core import progress
from .. import sql
from ..compat import gdal_exceptions
from ..read.geopackage import geometry_header, srs_id_of
from ..sql import select
from .layout import Batch, Layout
from .messages import Messages
from .scratch import Scratch, column_name
from .spatial_index import SpatialTable, counting, drop_triggers
from .sql_thread import PAUSE

ROWS_PER_LOAD = 16_000


class Loader:
    """Makes the layer, and fills it. Leave the dataset alone until `close`."""

    def __init__(self, dataset: gdal.Dataset, path: Path, layout: Layout, messages: Messages) -> None:
        self.layer_name = layout.create(dataset).GetName()
        self._dataset = dataset
        self._types = layout.scratch_types
        self._wants_one_load = layout.format.is_written_whole
        self._messages = messages
        self._has_keys = bool(layout.key)
        self._paths = [path.with_name(f"{path.name}.rows{turn}") for turn in (1, 2)]
        self._turns = cycle(self._paths)
        self._scratch: Scratch | None = None
        self._thread = ThreadPoolExecutor(1)
        self._loading: Future[str | None] | None = None

    def add(self, batch: Batch) -> None:
        self._scratch = self._scratch or Scratch(next(self._turns), self._types)
        self._scratch.add(batch.keys, batch.shapes, batch.columns)
        if self._scratch.size >= ROWS_PER_LOAD and not self._wants_one_load:
            self._send()

    def finish(self) -> None:
        """Wait until every row is in the layer."""
        self._send()
        self._wait()

    def close(self) -> None:
        self._thread.shutdown()
        self._dataset = None
        try:
            if self._scratch:
                self._scratch.close()
        finally:
            for path in self._paths:
                path.unlink(missing_ok=True)

    def _send(self) -> None:
        scratch = self._scratch
        self._scratch = None
        if scratch:
            scratch.close()
            self._wait()
            self._loading = self._thread.submit(self._load, scratch.path)

    def _wait(self) -> None:
        if not self._loading:
            return
        while wait([self._loading], timeout=PAUSE).not_done:
            progress.allow_cancel()
        if problem := self._loading.result():
            raise RuntimeError(problem)

    def _copy(self, path: Path) -> None:
        """From this scratch file to the end of the layer."""
        options = ["-append", "-nln", self.layer_name, "-fieldmap", "identity", "-gt", "unlimited"]
        options += ["-preserve_fid" if self._has_keys else "-unsetFid"]
        gdal.VectorTranslate(self._dataset, gdal.OpenEx(str(path), gdal.OF_VECTOR, ["SQLite"]), options=options)

    def _load(self, path: Path) -> str | None:
        """Returns what went wrong. The traceback of an exception would keep the dataset open."""
        with self._messages.collecting(), gdal_exceptions():
            try:
                self._copy(path)
            except RuntimeError as error:
                return str(error)
        path.unlink()
        return None


class VerbatimLoader(Loader):
    """For a GeoPackage that holds every value just as the scratch file does. SQLite copies in a quarter of the time."""

    def __init__(self, dataset: gdal.Dataset, path: Path, layout: Layout, messages: Messages) -> None:
        super().__init__(dataset, path, layout, messages)
        dataset.FlushCache()  # which makes the table
        self._names = SpatialTable.of(dataset, self.layer_name)
        fields = [each.name for each in dataset.GetLayerByName(self.layer_name).schema]
        self._insert = self._names.statement(
            "INSERT INTO main.{table} ({key}, {geometry}, {fields}) "
            "SELECT {keys}, CAST(X{header} || shape AS BLOB), {values} FROM scratch.batch",
            fields=sql.listed(map(sql.name, fields)),
            keys=sql.Sql("id" if self._has_keys else "NULL"),
            header=geometry_header(srs_id_of(dataset, self.layer_name)).hex(),
            values=sql.listed(map(column_name, range(len(fields)))),
        )
        self._triggers = drop_triggers(dataset, self._names)

    def finish(self) -> None:
        super().finish()
        select(self._dataset, *self._triggers)

    def _copy(self, path: Path) -> None:
        select(self._dataset, *sql.attaching_scratch(path), self._insert, counting(self._names), "DETACH scratch")
