"""Whole files: made in a hidden folder beside their destination, and moved into place."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import cast
from uuid import uuid4

from qgis.core import QgsMapLayer, QgsProcessingContext
from qgis.PyQt.QtXml import QDomDocument

from ...language import tr
from ..compat import gdal_exceptions
from ..formats import format_of
from ..metadata import as_qmd
from . import fingerprints, layers
from .destinations import Destination
from .guards import Guard, has_contents
from .layout import Layout
from .stage import Stage, Style, memory_layer
from .table import Table


class FileStage(Stage):
    """The hidden folder has two parts: `new` for the output, and `earlier` for the files that it replaces."""

    def __init__(self, destination: Destination, guard: Guard, warnings: list[str]) -> None:
        super().__init__(destination, guard, warnings)
        self.path = cast(Path, destination.path).resolve()
        # Not from tempfile: on Windows, files that are moved out of its folders stay private to their owner.
        self._folder = self.path.with_name(f".unfinished-{uuid4().hex[:8]}")
        self._existed: dict[Path, bool] = {}  # for each file to add, replace or remove, whether it is there now
        self._installed: list[Path] = []

    @cached_property
    def staged(self) -> Path:
        """Where to write the output. Asking for it makes the hidden folder."""
        (self._folder / "new").mkdir(parents=True)
        (self._folder / "earlier").mkdir()
        return self._folder / "new" / self.path.name

    def check_reviews(self) -> None:
        if not self.destination.is_vector or not has_contents(self.path):
            return
        try:
            with gdal_exceptions():
                self.check_stored_reviews()
        except RuntimeError as error:
            cause = tr("That file cannot be read, and may hold your work ({error}). Delete it, or choose another name.")
            raise self.destination.error(cause.format(error=error)) from error

    def check_stored_reviews(self) -> None:
        saved = fingerprints.beside(self.path)
        if saved.is_file() and saved.read_bytes() == fingerprints.of_file(self.path).encode():
            return
        if any(map(self.guard.is_review, fingerprints.possible_headers(self.path))):
            raise fingerprints.edited_review(self.destination, saved.is_file())

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
        self.warnings += layers.write_file(self.staged, Layout(table, format_of(self.path), destination))
        if self.guard.is_review(table.fields.names()):
            fingerprints.beside(self.staged).write_bytes(fingerprints.of_file(self.staged).encode())
        if style and format_of(self.path).has_geometry:
            self.add_style(style, memory_layer(destination, table))

    def add_style(self, style: Style, layer: QgsMapLayer) -> None:
        """Write the style, as it turns out on this layer, to a .qml file beside the output."""
        signature = f"<!-- The style of the {self.path.suffix} file -->"
        if self.guard.may_write_style(self.path, signature):
            style(layer)
            qml = QDomDocument("qgis")
            layer.exportNamedStyle(qml)
            self.staged.with_suffix(".qml").write_text(f"{qml.toString()}{signature}\n", encoding="utf-8")
        else:
            reason = tr("Another layer has the same file name, and would share its .qml style file.")
            self.warn_unstyled(self.path.name, reason)

    def prepare(self) -> None:
        # QGIS finds the .qmd file of a layer as it finds the .qml file, so the two go together.
        if self.staged.with_suffix(".qml").exists():
            qmd = as_qmd(self.metadata[self.destination.table])
            self.staged.with_suffix(".qmd").write_text(qmd, encoding="utf-8")
        for file in filter(Path.is_file, self.staged.parent.rglob("*")):
            check_complete(file)
        produced = {self.path.with_name(file.name) for file in self.staged.parent.iterdir()}
        style_files = produced & set(map(self.path.with_suffix, (".qml", ".qmd")))  # which the guard has allowed
        files = self.guard.check_files(self.destination, self.path, produced - style_files) | style_files
        # The main file comes last, so that a new output appears with its companions in place.
        in_order = sorted(files, key=lambda file: file == self.path)
        self._existed = {file: file.exists() for file in in_order}

    def install(self) -> None:
        for file, existed in self._existed.items():
            new = self.staged.with_name(file.name)
            if not new.exists():
                with suppress(FileNotFoundError):
                    file.rename(self._earlier(file))
                    self._installed.append(file)
            elif existed:
                shutil.copymode(file, new)
                _link_or_move(file, self._earlier(file))  # with a link, the name is never without a file
                self._installed.append(file)
                new.replace(file)
            else:
                _link_or_move(new, file)  # a rename would replace a file that has just appeared
                self._installed.append(file)

    def close(self, undo: bool) -> None:
        for file in self._installed if undo else ():
            earlier = self._earlier(file)
            was_added = file.exists() and not earlier.exists()
            if was_added or file.is_dir():  # a folder cannot be replaced in one step
                file.rename(self.staged.with_name(f"undone-{file.name}"))
            if earlier.exists() and not (file.exists() and file.samefile(earlier)):
                earlier.replace(file)
        shutil.rmtree(self._folder, ignore_errors=True)

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        return f"{destination.path}|layername={destination.table}" if destination.uri.table() else str(destination.path)

    def _earlier(self, file: Path) -> Path:
        return self._folder / "earlier" / file.name


def _link_or_move(source: Path, target: Path) -> None:
    """Give the file a second name, or else move it. Raises if the target exists."""
    try:
        os.link(source, target)
    except OSError:  # a folder, or a disk without links
        if target.exists():
            raise
        source.rename(target)


def check_complete(path: Path) -> None:
    """Raise if the disk is full, which many drivers do not report. The test is whether the file can still grow."""
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(size)
        file.write(bytes(8192))
        file.truncate(size)
        os.fsync(file.fileno())
