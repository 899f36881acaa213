"""All the outputs of a run, staged under other names and then committed together."""

from __future__ import annotations

from pathlib import Path
from typing import Callable, cast

from qgis.core import QgsProcessingContext, QgsRasterLayer

from ...core import progress
from ...language import tr
from ..formats import format_of
from ..storage import Store
from ..threads import release_crss
from .destinations import Destination
from .files import FileStage
from .guards import Guard
from .postgis import PostgisStage
from .saved_styles import Style
from .showing import WorkInProgress, Written
from .sqlite import SqliteStage
from .stage import MemoryStage, Stage
from .table import Table
from .values import storable


class Transaction:
    """Making one checks the destinations, and changes nothing."""

    def __init__(
        self,
        destinations: dict[str, Destination],
        inputs: list[Store],
        context: QgsProcessingContext,
        protect: Callable[[Destination], None],
    ) -> None:
        """`protect` raises if a destination holds something that must not be replaced."""
        self.warnings: list[str] = []
        self.is_committed = False
        self._destinations = destinations
        self._styles: dict[str, Style | None] = {}
        self._watched: list[WorkInProgress] = []
        guard = Guard(inputs, self._destinations.values())
        # Tables in one database share a stage, and with it a database transaction.
        shared: dict[tuple[int, str], Stage] = {}
        self._stages: dict[str, Stage] = {}
        for name, destination in self._destinations.items():
            if destination.store:
                guard.check(destination, destination.store)
                protect(destination)
                self._watched.append(WorkInProgress(destination, context))
            key, kind = _kind_of_stage(destination)
            if key not in shared:
                shared[key] = kind(destination, guard, self.warnings)
            self._stages[name] = shared[key]
            shared[key].check(destination)
        # Databases first, as they may have to wait; always in one order, so that two runs cannot block each other.
        self._in_order = [shared[key] for key in sorted(shared)]

    def __contains__(self, parameter: str) -> bool:
        return parameter in self._destinations

    def expect(self, parameter: str, table: Table) -> None:
        """The layer will be this table with further fields."""
        destination = self._destinations[parameter]
        self._stages[parameter].expect(destination, storable(table, format_of(destination.path or Path())))

    def add_layer(self, parameter: str, table: Table, style: Style | None = None) -> None:
        self._styles[parameter] = style
        destination = self._destinations[parameter]
        self._stages[parameter].add_layer(destination, storable(table, format_of(destination.path or Path())), style)

    def add_raster(self, parameter: str, write: Callable[[Path], list[str]], style: Style) -> None:
        """`write` makes the file, and returns any warnings."""
        self._styles[parameter] = style
        stage = cast(FileStage, self._stages[parameter])
        self.warnings += write(stage.staged)
        stage.add_style(style, QgsRasterLayer(str(stage.staged), "", "gdal", QgsRasterLayer.LayerOptions(False)))

    def add_text(self, parameter: str, text: str) -> None:
        cast(FileStage, self._stages[parameter]).staged.write_text(text, encoding="utf-8")

    def commit(self, context: QgsProcessingContext) -> list[Written]:
        for stage in progress.steps(self._in_order, [stage.cost for stage in self._in_order]):
            stage.prepare()
        for work in self._watched:
            work.check()
        self.is_committed = True  # too late to cancel
        # First whatever can still be undone.
        for stage in self._in_order:
            stage.install()
        for stage in self._in_order:
            stage.commit()
        self._in_order, done = [], self._in_order
        for stage in done:
            stage.close(undo=False)
        return [
            Written(destination, self._stages[name].address(destination, context), self._styles.get(name))
            for name, destination in self._destinations.items()
        ]

    def close(self) -> None:
        """Undo whatever was not committed."""
        for stage in self._in_order:
            try:
                stage.close(undo=True)
            except (OSError, RuntimeError) as error:
                self.warnings.append(tr("An unfinished output could not be cleared away: {error}").format(error=error))
        release_crss()


def _kind_of_stage(destination: Destination) -> tuple[tuple[int, str], type[Stage]]:
    if not destination.store:
        return (3, destination.parameter), MemoryStage
    if not destination.path:
        return (1, destination.uri.connectionInfo(False)), PostgisStage
    is_database = format_of(destination.path).is_database
    return (0 if is_database else 2, str(destination.path.resolve())), SqliteStage if is_database else FileStage
