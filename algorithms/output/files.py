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
from ..formats import format_of
from . import layers
from .destinations import Destination
from .saved_styles import Style
from .stage import Stage, memory_layer
from .table import Table


class FileStage(Stage):
    _folder: Path | None = None
    _touched: tuple[Path, ...] = ()

    @cached_property
    def path(self) -> Path:
        return cast(Path, self.destination.path).resolve()

    @property
    def staged(self) -> Path:
        if self._folder is None:
            # Not by tempfile: on Windows, files that are moved out of its folders stay private to their owner.
            self._folder = self.path.with_name(f".unfinished-{uuid4().hex[:8]}")
            (self._folder / "new").mkdir(parents=True)
            (self._folder / "earlier").mkdir()
        return self._folder / "new" / self.path.name

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
        self.warnings += layers.write_file(self.staged, destination, table)
        if style and format_of(self.path).has_geometry:
            self.add_style(style, memory_layer(destination, table))

    def add_style(self, style: Style, layer: QgsMapLayer) -> None:
        signature = f"<!-- The style of the {self.path.suffix} file -->"
        if not self.guard.may_write_style(self.path, signature):
            reason = tr("Another layer has the same file name, and would share its .qml style file.")
            self.warn_unstyled(self.path.name, reason)
            return
        document = QDomDocument()
        style(layer)
        layer.exportNamedStyle(document)
        self.staged.with_suffix(".qml").write_text(f"{document.toString()}{signature}\n", encoding="utf-8")

    def prepare(self) -> None:
        for file in filter(Path.is_file, self.staged.parent.rglob("*")):
            check_complete(file)
        produced = {self.path.with_name(file.name) for file in self.staged.parent.iterdir()}
        style = produced & {self.path.with_suffix(".qml")}
        files = self.guard.check_files(self.destination, self.path, produced - style) | style
        # The main file comes last, so that a new output appears with its companions in place.
        self._existed = {file: file.exists() for file in sorted(files, key=lambda file: file == self.path)}

    def install(self) -> None:
        for file, existed in self._existed.items():
            new = self.staged.with_name(file.name)
            if not new.exists():
                with suppress(FileNotFoundError):
                    file.rename(self._earlier(file))
                    self._touched += (file,)
                continue
            if existed:
                shutil.copymode(file, new)
                _link_or_move(file, self._earlier(file))  # so that the name is never without a file
                self._touched += (file,)
                new.replace(file)
            else:
                _link_or_move(new, file)  # which, unlike a rename, replaces nothing that has just appeared
                self._touched += (file,)

    def close(self, undo: bool) -> None:
        for file in self._touched if undo else ():
            earlier = self._earlier(file)
            if file.is_dir() or (file.exists() and not earlier.exists()):
                file.rename(self.staged.with_name(f"undone-{file.name}"))
            if earlier.exists() and not (file.exists() and file.samefile(earlier)):
                earlier.replace(file)
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        return destination.address

    def _earlier(self, file: Path) -> Path:
        return self.staged.parent.with_name("earlier") / file.name


def _link_or_move(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # a folder, or a disk without links
        if target.exists():
            raise
        source.rename(target)


def check_complete(path: Path) -> None:
    """Many drivers say nothing of a full disk. A file that one has cut short cannot grow either."""
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(size)
        file.write(bytes(8192))
        file.truncate(size)
        os.fsync(file.fileno())
