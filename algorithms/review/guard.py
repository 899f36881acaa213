"""Recognising someone's work at the place where an output is to go, so that no run replaces it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransformContext, QgsGeometry

from ...core.origins import Origins, Traits
from ...language import tr
from ..read.crs import Transformer
from ..tables.notation import coordinate
from ..tables.pairs import pair_in
from ..write.destinations import Destination
from ..write.stored_tables import StoredTable
from . import version_1
from .fields import DECISIONS, ReviewFields
from .history import MOST_NOISE
from .pairs import first_values
from .projections import Projections


def protect_review(destination: Destination, tables: Iterable[StoredTable]) -> None:
    """Refuse the destination if one of its tables holds a decision, a typed fix or a finding that has been moved."""
    if any(_StoredReview(table).holds_work() for table in tables):
        raise destination.refusal(tr("It holds review decisions, which would be lost."))


class _StoredReview:
    """A table that may be a review. Its methods take the cells of one row, as text."""

    def __init__(self, table: StoredTable) -> None:
        self._table = table
        self._fields = ReviewFields(table.names)
        self._decision_fields = self._fields.named("DECISION")

    def holds_work(self) -> bool:
        ours = [index for name in ("FIX_X", "FIX_Y", "OUT_CAUSE") for index in self._fields.indices(name)]
        telling = self._decision_fields + ours
        if not telling:
            return False
        for row in self._table.rows(telling):
            missing = [""] * (len(self._table.names) - len(row))
            cells = [cell.strip() for cell in row] + missing
            if any(cells[index] for index in telling) and self._is_work(cells):
                return True
        return False

    def _is_work(self, cells: list[str]) -> bool:
        decisions = self._decisions(cells)
        origin_field = self._fields.index("OUT_ORIGIN")
        origin_text = "" if origin_field is None else cells[origin_field]
        origin = Origins.from_texts([origin_text])
        if origin.is_known[0]:
            is_typed = any(not origin.is_proposed(0, *fix) for fix in self._fixes(cells))
            return bool(decisions) or is_typed or self._has_moved(cells, origin, Traits.from_text(origin_text))
        notes = [cells[index] for index in self._fields.indices("OUT_NOTE")]
        is_typed = any(not version_1.is_quoted_in_notes(*fix, notes) for fix in self._fixes(cells))
        return (bool(decisions) or is_typed) and not self._is_applied(cells, decisions)

    def _decisions(self, cells: list[str]) -> set[str]:
        """Any text in our own field, even misspelt. In one that may be the data's own, only our words."""
        in_ours = {cells[index].lower() for index in self._fields.indices("DECISION")}
        in_any = {cells[index].lower() for index in self._decision_fields}
        return (in_ours - {""}) | in_any.intersection(DECISIONS)

    def _fixes(self, cells: list[str]) -> list[tuple[float, float]]:
        runs = zip(self._fields.indices("FIX_X"), self._fields.indices("FIX_Y"))
        return [(coordinate(cells[x]), coordinate(cells[y])) for x, y in runs if cells[x] or cells[y]]

    def _is_applied(self, cells: list[str], decisions: set[str]) -> bool:
        """Whether the row is only a copy, which release 2.0.0 wrote among the removed or cleaned records."""
        our_reasons = (tr("Removed on review."), tr("Removed without review."))
        if any(cells[index].startswith(our_reasons) for index in self._fields.named("REASON")):
            return decisions <= {"remove"}
        is_cleaned = re.fullmatch(r"OLD_X(_\d+)? OLD_Y(_\d+)?", " ".join(self._fields.names[-2:]))
        return bool(is_cleaned) and decisions <= {"keep", "move"}

    def _has_moved(self, cells: list[str], origin: Origins, traits: Traits | None) -> bool:
        """Whether its point has been dragged, or its coordinate columns edited."""
        if traits is None:
            return False
        projections = self._projections
        point = QgsGeometry.fromWkt(cells[-1] if self._table.crs is not None else "")
        if point.constGet() and point.constGet().nCoordinates() == 1:  # type: ignore[union-attr]
            crs = projections.text_of(QgsCoordinateReferenceSystem.fromWkt(self._table.crs))
            now = np.array([point.vertexAt(0).x(), point.vertexAt(0).y()])
            first = projections.reproject(origin.places, traits.crs, crs)[0]
            if MOST_NOISE < projections.gaps(first, now, crs or traits.crs) < np.inf:
                return True
        for number, (x, y, crs) in enumerate(traits.coordinate_columns):
            first = first_values(number, crs, origin, traits.crs, projections)[0]
            readings = self._readings(cells, x, y)
            if readings and all(projections.gaps(first, np.array(each), crs) > MOST_NOISE for each in readings):
                return True
        return False

    def _readings(self, cells: list[str], x_name: str, y_name: str) -> list[tuple[float, float]]:
        """What these columns may mean. Only the whole column tells their order, and whether 530,000 has decimals."""
        by_name = {name.casefold(): cell for name, cell in zip(self._fields.names, cells)}
        texts = [by_name.get(name.casefold(), "") for name in (x_name, y_name)]
        if y_name:
            orders = [texts]
        elif pair := pair_in(texts[0]):
            orders = [[pair["first"], pair["second"]], [pair["second"], pair["first"]]]
        else:
            orders = []
        numbers = [(coordinate(x, 0), coordinate(y, 1)) for x, y in orders]
        scales = ((1, 1), (1000, 1), (1, 1000), (1000, 1000))
        return [(x * of_x, y * of_y) for x, y in numbers if np.isfinite(x + y) for of_x, of_y in scales]

    @cached_property
    def _projections(self) -> Projections:
        return Projections(Transformer(QgsCoordinateTransformContext(), planar=True))
