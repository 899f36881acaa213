"""What local and global outliers add to a job: a reference, heights and a raster."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from qgis.core import QgsProcessingFeedback, QgsWkbTypes

from ..core import progress
from ..core.columns import score_columns
from ..core.outliers.analysis import Analysis, analyse, frames_for
from ..core.outliers.detectors import Detector
from ..core.outliers.fitting import largest_k
from ..core.outliers.surface import Surface
from ..core.placement import Placement
from ..core.records import Records
from ..core.space.grid import Grid
from ..language import tr
from ..report.scores import ScoreFindings
from .compat import QgsProcessingException, chosen_raster_format
from .contents import tables
from .errors import label
from .job import Job
from .output.raster import write_raster
from .output.transaction import Transaction
from .parameters.arguments import Arguments
from .read import mask
from .styles import outliers as styles


class Scoring(Job):
    def __init__(self, arguments: Arguments, detector: Detector) -> None:
        super().__init__(arguments)
        self._detector, use_z = detector, arguments.flag("USE_Z")
        self._cell_size, self._mask = arguments.number("CELL_SIZE"), arguments.sources.get("MASK")
        self._extent = arguments.extent("EXTENT", self.input.geometries.crs)
        self._wants_raster = arguments.is_set("OUTPUT_RASTER")
        self._raster_format = chosen_raster_format(arguments.parameters.get("OUTPUT_RASTER"))
        if self._wants_raster and self._cell_size is not None and self._cell_size <= 0:
            raise arguments.refusal("CELL_SIZE", tr("Give a value above 0, or leave it empty."))
        if self._wants_raster and (use_z or self.input.group_fields):
            message = tr("A raster cannot be made together with {parameter}. Clear that setting, or skip the raster.")
            parameter = label(arguments.algorithm, "USE_Z" if use_z else "GROUP_FIELD")
            raise QgsProcessingException(message.format(parameter=parameter))
        if use_z:
            self.input.remarks.append(tr("Heights (Z) are included in the distances."))
        elif QgsWkbTypes.hasZ(self.input.source.wkb_type):
            unused = tr("The layer has Z values, which were not used. Turn on “Use heights (Z)” to include them.")
            self.input.remarks.append(unused)
        count = max(reader.source.count for reader in self.readers.values())
        self.costs["analyse"] = 0.7 + largest_k(detector, count) / 13
        self.costs["raster"] = 3e6 / max(count, 1e5) if self._wants_raster else 0

    def read_and_analyse(self, feedback: QgsProcessingFeedback) -> Analysis:
        layers = self.read(feedback)
        points, reference = layers["INPUT"], layers.get("REFERENCE")
        with self.phase("analyse", tr("Finding outliers")):
            frames = frames_for(points, reference, self.distances, self.transform)
            if self._wants_raster:  # planned first, so that too many cells are refused at once
                with progress.share(0.01):
                    self._surface = self._plan_raster(points, reference, frames[0])
            return analyse(self._detector, points, frames)

    def write_raster(self, transaction: Transaction, findings: ScoreFindings) -> None:
        result, metric = findings.analysis.result, findings.analysis.map_placement.metric
        if not (self._wants_raster and result):
            if self._cell_size or self._extent or self._mask:
                unused = tr("The cell size, extent and mask apply only to the raster, and none was asked for.")
                transaction.warnings.append(unused)
            return

        def scores(window: Grid) -> np.ndarray:
            return self._surface.scores(
                window, inside.covers(window) if inside else True, result, metric, self.transform
            )

        with self.phase("raster", tr("Computing the raster")):
            with progress.share(0.01):
                inside = mask.Mask(self._mask, self._surface, self.transform) if self._mask else None
            text = partial(findings.score_text, metric=metric)
            style = partial(styles.raster, threshold=result.as_reference().threshold, text=text)
            transaction.add_raster(
                "OUTPUT_RASTER",
                partial(write_raster, self._surface.grid, self._surface.crs.wkt, scores, driver=self._raster_format),
                style,
            )

    def write_scores(self, transaction: Transaction, findings: ScoreFindings) -> None:
        analysis = findings.analysis
        columns = score_columns(analysis)
        layer = self.flagged(findings, columns)
        size = styles.growing_size(layer.added[columns[0].name], analysis.scores[analysis.is_outlier])
        style = partial(styles.verdicts, field=layer.added["OUTLIER"], label=findings.legend(), size=size)
        own: dict[str, type[int | float]] = {"NEIGHBORS": int, "THRESHOLD": float}
        summary = tables.summary(self.input, analysis.groups, own, lambda g: [g.result.neighbors, g.result.threshold])
        self.write_tables(transaction, layer, style, summary)

    def _plan_raster(self, points: Records, reference: Records | None, frame: Placement) -> Surface:
        pairs = (points, frame.points), (reference, frame.reference)
        layers = [replace(given, reasons=placed.reasons) for given, placed in pairs if given and placed]
        outline = self.transform.outline(self._extent) if self._extent else None
        if self._mask and not outline:
            outline = mask.outline(self._mask, self.transform)
        return Surface.covering(layers, outline, self._cell_size, self.transform)
