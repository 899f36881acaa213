"""The points of a table: its source's cells, through the reader in `tables.coordinates`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsWkbTypes

from ...core import progress
from ...core.records import Reason
from ...core.space.metric import DEGREES
from ...language import shortened, tr
from ..attributes import text_in
from ..compat import QgsProcessingException, is_geographic
from ..tables.column_names import say_degrees, say_grid
from ..tables.coordinates import can_be_degrees, check_one_zone, decide, srid_in
from ..tables.finding import Candidate, Cells, Columns, named_candidates, unnamed_candidates, with_parts
from ..tables.numbers import is_coordinate
from .geometry_column import Locator
from .opening import remarks_on_parts
from .source import Source
from .world import support_for


def cells_of(source: Source) -> Cells:
    """The progress bar stands still while they are read."""

    def blocks(indices: Sequence[int]) -> Iterator[Columns]:
        with progress.share(0):
            for block in source.blocks(indices):
                yield block.columns

    return Cells(source.fields.names(), blocks, source.name)


class ColumnLocator(Locator):
    """Its columns and its CRS are known only after `decide`."""

    def __init__(self, source: Source, named: list[str], crs: QgsCoordinateReferenceSystem) -> None:
        """`named` is the field with both coordinates, or those of x and y, if the user gave them. So is `crs`."""
        super().__init__(source, use_z=False)
        self.wkb_type = QgsWkbTypes.Type.Point
        self.crs = crs
        self._source = source
        self._named = tuple(map(source.field_index, named))

    def decide(self) -> None:
        """Choose the columns, their CRS and their notation, from all the rows."""
        self._cells = cells_of(self._source)
        chosen, *others = self._candidates()
        self.crs = self._crs_of(chosen)
        in_degrees = is_geographic(self.crs)
        parts = with_parts(chosen.columns, in_degrees, self._cells)
        support = partial(support_for, self._cells)
        self.reader, remarks = decide(self._cells, parts, in_degrees, self._presumed_decimal_marks(), support)
        if not in_degrees:
            check_one_zone(self.reader, _utm_zone(self.crs))
        self.columns = self.reader.indices
        self.remarks = [*self._remarks_on_choice(others), *remarks]
        # Other columns of the same kind are other places, such as the end of a trip.
        if unchecked := [each for each in others if each.in_degrees == chosen.in_degrees]:
            scope = tr(
                "This is for {used} only. To check {others}, run again with them as “X or longitude column” (X_FIELD) "
                "and “Y or latitude column” (Y_FIELD)."
            )
            self.scope = scope.format(used=self._listed([chosen]), others=self._listed(unchecked))

    def coordinates_in(self, columns: Sequence[Sequence[Any]]) -> tuple[np.ndarray, np.ndarray]:
        """From the values of `self.columns`."""
        xy = self.reader.read(columns)
        return xy, np.isnan(xy).any(axis=1) * np.uint8(Reason.UNREADABLE)

    def check(self, xy: np.ndarray) -> None:
        if not np.isnan(xy).any(axis=1).all():
            return
        names = ", ".join(self._names(self.columns))
        rows = (row for columns in self._cells.blocks(self.columns) for row in zip(*columns))
        if example := next((row for row in rows if any(map(text_in, row))), None):
            message = tr(
                "No coordinates can be read from {fields} in “{layer}”, which has values such as {values}. "
                "Write them like -3.57 or 3°34'W, or name other columns in X_FIELD and Y_FIELD."
            )
            values = ", ".join(f"“{shortened(text_in(cell))}”" for cell in example)
            raise QgsProcessingException(message.format(fields=names, layer=self._source.name, values=values))
        message = tr("“{layer}” has nothing in {fields}. Name other columns in X_FIELD and Y_FIELD.")
        raise QgsProcessingException(message.format(fields=names, layer=self._source.name))

    def _names(self, columns: Sequence[int]) -> list[str]:
        return [self._cells.names[column] for column in columns]

    def _listed(self, candidates: list[Candidate]) -> str:
        return "; ".join(", ".join(self._names(each.columns)) for each in candidates)

    def _candidates(self) -> list[Candidate]:
        names = self._names(self._named)
        texts = self._cells.with_digits(*self._named) if len(names) == 1 else []
        if texts and all(map(is_coordinate, texts)):
            message = tr("“{field}” holds one coordinate, not both. Name the column of the other in Y_FIELD.")
            raise QgsProcessingException(message.format(field=names[0]))
        if names:
            return [Candidate(self._named, say_degrees(names))]
        if found := named_candidates(self._cells) or unnamed_candidates(self._cells):
            return found
        message = tr(
            "“{layer}” has no geometry, and no columns such as lon and lat among: {fields}. "
            "Name the two in X_FIELD and Y_FIELD, or one that holds both in X_FIELD."
        )
        cause = message.format(layer=self._source.name, fields=", ".join(self._cells.names))
        raise QgsProcessingException(" ".join([cause, *remarks_on_parts(self._source)]))

    def _crs_of(self, chosen: Candidate) -> QgsCoordinateReferenceSystem:
        columns, in_degrees = chosen
        if self.crs.isValid():
            is_for_other_tables = in_degrees and not self._named and not is_geographic(self.crs)
            return QgsCoordinateReferenceSystem(DEGREES) if is_for_other_tables else self.crs
        if len(columns) == 1 and (srid := srid_in(self._cells, *columns)):
            return QgsCoordinateReferenceSystem(f"EPSG:{srid}")
        sizes_tell = len(columns) == 1 or (self._named and not say_grid(self._names(columns)))
        in_degrees = in_degrees or bool(sizes_tell and can_be_degrees(self._cells, columns))
        return QgsCoordinateReferenceSystem(DEGREES if in_degrees else "")

    def _remarks_on_choice(self, others: list[Candidate]) -> list[str]:
        names = [", ".join(self._names(parts.columns)) for parts in self.reader.parts]
        remark = (
            tr("Coordinates of “{layer}”: the column “{x}”, in {crs}.")
            if len(names) == 1
            else tr("Coordinates of “{layer}”: the columns “{x}” and “{y}”, in {crs}.")
        )
        crs_name = self.crs.authid() or self.crs.description() or tr("no CRS")
        remarks = [remark.format(layer=self._source.name, x=names[0], y=names[-1], crs=crs_name)]
        if others:
            remark = tr(
                "Not used: {columns}. To use other columns, name them in “X or longitude column” (X_FIELD) and "
                "“Y or latitude column” (Y_FIELD)."
            )
            remarks.append(remark.format(columns=self._listed(others)))
        return remarks

    def _presumed_decimal_marks(self) -> str:
        """The marks that stand before decimals where no number tells."""
        if self.crs.authid().startswith(("EPSG", "ESRI")):  # on a national grid, 530.000 may well be thousands
            return ""
        return ".," if self._source.form and self._source.form.separator == ";" else "."


def _utm_zone(crs: QgsCoordinateReferenceSystem) -> int | None:
    """0 for a CRS that is not UTM, and None without a CRS."""
    _, is_utm, rest = crs.toProj().partition("+proj=utm +zone=")
    if is_utm:
        return int(rest.split()[0])
    return 0 if crs.isValid() else None
