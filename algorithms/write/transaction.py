"""All the outputs of a run, written aside and then put in place together.

1. Making a `Transaction` checks the destinations, and changes nothing. That happens on the main thread.
2. Each output is written under another name by its stage: a layer through `add_layer`, any other to its `staged_file`.
3. `commit` looks at the destinations again, and swaps the outputs in.
4. `close` undoes whatever was not committed.
"""

from __future__ import annotations

from pathlib import Path
from typing import cast

from qgis.core import QgsLayerMetadata, QgsProcessingContext, QgsRasterLayer

from ...core import progress
from ...language import tr
from ..data_sources import Store
from ..formats import GEOPACKAGE, MEMORY, ODS, POSTGIS, XLSX, Format, format_of
from .destinations import Destination
from .files import FileStage
from .geopackage import GeoPackageStage
from .guards import Guard, IsReview
from .layout import check_width
from .load_result import EditWatch, Written
from .postgis import PostgisStage
from .sqlite import SqliteStage
from .stage import MemoryStage, Stage, Style
from .table import Table, as_stored, with_numbers

# Databases come first, as they may have to wait for a lock. With one fixed order, two runs cannot block each other.
STAGE_ORDER: list[type[Stage]] = [GeoPackageStage, SqliteStage, PostgisStage, FileStage, MemoryStage]


class Transaction:
    """The outputs of one run, by the names of their parameters. Either all are written, or none."""

    def __init__(
        self,
        destinations: dict[str, Destination],
        inputs: list[Store],
        context: QgsProcessingContext,
        is_review: IsReview,
    ) -> None:
        """Raises if an output would harm an input or other data."""
        self.warnings: list[str] = []
        self.metadata = QgsLayerMetadata()  # for every output that has a style
        self.is_committed = False
        self._destinations = destinations
        self._styles: dict[str, Style | None] = {}

        guard = Guard(inputs, destinations.values(), is_review)
        for destination in destinations.values():
            guard.check(destination)

        self._stages = _stages_for(destinations, guard, self.warnings)
        self._open_stages = sorted(set(self._stages.values()), key=_turn)
        for stage in self._open_stages:
            for destination in stage.destinations:
                stage.check(destination)

        self._edit_watches = [EditWatch(each, context) for each in destinations.values() if each.store]

    def __contains__(self, parameter: str) -> bool:
        return parameter in self._destinations

    def format_of(self, parameter: str) -> Format:
        destination = self._destinations[parameter]
        if destination.path:
            return format_of(destination.path)
        return POSTGIS if destination.store else MEMORY

    def check_width(self, parameter: str, fields: int) -> None:
        """Refuse, before any work is done, an output that will have at least so many fields and cannot take them."""
        check_width(fields, self.format_of(parameter), self._destinations[parameter])

    def check_reviews(self) -> None:
        """Refuse to replace a review that someone has edited. `commit` does this too."""
        for stage in self._open_stages:
            stage.check_reviews()

    def add_layer(self, parameter: str, table: Table, style: Style | None = None) -> None:
        destination = self._destinations[parameter]
        self._styles[parameter] = style
        table = as_stored(table, to_geojson=self.format_of(parameter).has_ids)
        if self.format_of(parameter) in (GEOPACKAGE, XLSX, ODS):
            table = with_numbers(table)
        self._stages[parameter].add_layer(destination, table, style)

    def staged_file(self, parameter: str) -> Path:
        """Where to write an output that is no vector layer."""
        return cast(FileStage, self._stages[parameter]).staged

    def title_of(self, parameter: str) -> str:
        return self._destinations[parameter].title

    def style_raster(self, parameter: str, style: Style) -> None:
        """Once it has been written to its `staged_file`."""
        stage = cast(FileStage, self._stages[parameter])
        self._styles[parameter] = style
        unstyled = QgsRasterLayer.LayerOptions(loadDefaultStyle=False)
        stage.add_style(style, QgsRasterLayer(str(stage.staged), "", "gdal", unstyled))

    def commit(self, context: QgsProcessingContext) -> list[Written]:
        """Put every output in its place, and say where each can be found."""
        for parameter, style in self._styles.items():
            if style:
                self._stages[parameter].metadata[self._destinations[parameter].table] = self.metadata
        stages = self._open_stages
        for stage in progress.steps(stages, [stage.cost for stage in stages]):
            stage.prepare()

        # The user may have worked on an earlier result while the run went on.
        for watch in self._edit_watches:
            watch.check()
        self.check_reviews()

        self.is_committed = True  # too late to cancel
        for stage in stages:
            stage.install()
        for stage in stages:
            stage.commit()

        self._open_stages = []
        for stage in stages:
            stage.close(undo=False)
        return [self._written(parameter, context) for parameter in self._destinations]

    def close(self) -> None:
        """Undo whatever was not committed."""
        for stage in self._open_stages:
            try:
                stage.close(undo=True)
            except (OSError, RuntimeError) as error:
                self.warnings.append(tr("An unfinished output could not be cleared away: {error}").format(error=error))

    def _written(self, parameter: str, context: QgsProcessingContext) -> Written:
        destination = self._destinations[parameter]
        address = self._stages[parameter].address(destination, context)
        return Written(destination, address, self._styles.get(parameter), self.metadata)


def _stages_for(destinations: dict[str, Destination], guard: Guard, warnings: list[str]) -> dict[str, Stage]:
    """The stage of each parameter. Tables in one database share theirs, and with it a database transaction."""
    by_container: dict[str, Stage] = {}
    by_parameter = {}
    for parameter, destination in destinations.items():
        if stage := by_container.get(destination.container):
            stage.destinations.append(destination)
        else:
            stage = _kind_of_stage(destination)(destination, guard, warnings)
            by_container[destination.container] = stage
        by_parameter[parameter] = stage
    return by_parameter


def _kind_of_stage(destination: Destination) -> type[Stage]:
    if not destination.store:
        return MemoryStage
    if not destination.path:
        return PostgisStage
    if format_of(destination.path) is GEOPACKAGE:
        return GeoPackageStage
    return SqliteStage if format_of(destination.path).is_database else FileStage


def _turn(stage: Stage) -> tuple[int, str]:
    return STAGE_ORDER.index(type(stage)), stage.destination.container
