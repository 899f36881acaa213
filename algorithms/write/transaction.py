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
from ..formats import GEOPACKAGE, ODS, POSTGIS, XLSX
from .destinations import Destination
from .files import FileStage
from .guards import Guard, IsReview
from .load_result import EditWatch, Written
from .postgis import PostgisStage
from .sqlite import SqliteStage
from .stage import MemoryStage, Stage, Style
from .table import Table, as_stored, with_numbers


class Transaction:
    """The outputs of one run, by the names of their parameters. Either all are written, or none."""

    def __init__(
        self, outputs: dict[str, Destination], inputs: list[Store], context: QgsProcessingContext, is_review: IsReview
    ) -> None:
        """Raises if an output would harm an input or other data."""
        self.warnings: list[str] = []
        self.metadata = QgsLayerMetadata()  # for every output that has a style
        self.is_committed = False
        self._is_in_place = False
        self._destinations = outputs
        self._styles: dict[str, Style] = {}

        guard = Guard(inputs, outputs.values(), is_review)
        for destination in outputs.values():
            guard.check(destination)

        self._stages: dict[str, Stage] = {}  # by container, so that the tables in a database share one transaction
        for destination in sorted(outputs.values(), key=_turn):
            if destination.container not in self._stages:
                self._stages[destination.container] = _kind_of_stage(destination)(destination, guard, self.warnings)
            stage = self._stages[destination.container]
            stage.destinations.append(destination)
            stage.check(destination)
        self._edit_watches = [EditWatch(each, context) for each in outputs.values() if each.store]

    def __contains__(self, parameter: str) -> bool:
        return parameter in self._destinations

    def __getitem__(self, parameter: str) -> Destination:
        return self._destinations[parameter]

    def check_reviews(self) -> None:
        """Refuse to replace a review that someone has edited. `commit` does this too."""
        for stage in self._stages.values():
            stage.check_reviews()

    def add_layer(self, parameter: str, table: Table, style: Style | None = None) -> None:
        destination = self._destinations[parameter]
        if style:
            self._styles[parameter] = style
        table = as_stored(table, to_geojson=destination.format.is_geojson)
        if destination.format in (GEOPACKAGE, XLSX, ODS):
            table = with_numbers(table)
        with destination.writing():
            self._stage_of(parameter).add_layer(destination, table, style)

    def staged_file(self, parameter: str) -> Path:
        """Where to write an output that is no vector layer."""
        return cast(FileStage, self._stage_of(parameter)).staged

    def style_raster(self, parameter: str, style: Style) -> None:
        """Once it has been written to its `staged_file`."""
        stage = cast(FileStage, self._stage_of(parameter))
        self._styles[parameter] = style
        unstyled = QgsRasterLayer.LayerOptions(loadDefaultStyle=False)
        stage.add_style(style, QgsRasterLayer(str(stage.staged), "", "gdal", unstyled))

    def commit(self, context: QgsProcessingContext) -> list[Written]:
        """Put every output in its place, and say where each can be found."""
        for parameter in self._styles:
            self._stage_of(parameter).metadata[self._destinations[parameter].table] = self.metadata
        stages = list(self._stages.values())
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

        self._is_in_place = True
        return [
            Written(each, self._stage_of(name).address(each, context), self._styles.get(name), self.metadata)
            for name, each in self._destinations.items()
        ]

    def close(self) -> None:
        """Remove what was written aside, and undo whatever was not committed."""
        for stage in self._stages.values():
            try:
                stage.close(undo=not self._is_in_place)
            except (OSError, RuntimeError) as error:
                self.warnings.append(tr("An unfinished output could not be cleared away: {error}").format(error=error))

    def _stage_of(self, parameter: str) -> Stage:
        return self._stages[self._destinations[parameter].container]


def _kind_of_stage(destination: Destination) -> type[Stage]:
    if not destination.store:
        return MemoryStage
    if not destination.path:
        return PostgisStage
    return SqliteStage if destination.format.is_database else FileStage


def _turn(destination: Destination) -> tuple[bool, bool, str]:
    """Databases come first, as they may have to wait for a lock. With one order, two runs cannot block each other."""
    return not destination.format.is_database, destination.format is not POSTGIS, destination.container
