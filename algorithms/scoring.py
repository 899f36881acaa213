"""The steps of a run that scores points by their neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from qgis.core import Qgis, QgsProcessingFeedback, QgsWkbTypes

from ..core import progress
from ..core.analysis import Analysis, analyse, frames_for
from ..core.detectors import Detector
from ..core.fitting import largest_k
from ..core.surface import Surface
from ..report import terms
from ..report.findings import Findings
from ..report.language import tr
from .compat import QgsProcessingException
from .errors import label
from .parameters.arguments import Arguments
from .read.coastlines import coastlines
from .read.crs import Transformer
from .read.mask import Mask
from .read.points import PointReader
from .write import styles, tables
from .write.raster import write_surface
from .write.transaction import Transaction


class Scoring:
    def __init__(self, arguments: Arguments, detector: Detector) -> None:
        self._detector = detector
        self._distances = arguments.choice("DISTANCES", terms.distances())
        self._outliers_only, use_z = arguments.flag("OUTLIERS_ONLY"), arguments.flag("USE_Z")
        self._transform = Transformer(arguments.context.transformContext(), planar=self._distances == "planar")
        reader = partial(PointReader, transform=self._transform, group_field=arguments.raw("GROUP_FIELD"), use_z=use_z)
        self._input = reader(arguments.source("INPUT"))
        self._reference = reader(arguments.source("REFERENCE")) if arguments.is_set("REFERENCE") else None

        self._cell_size, self._extent = arguments.number("CELL_SIZE"), arguments.extent("EXTENT", self._input.source)
        self._mask = arguments.optional_source("MASK")
        self._wants_raster = arguments.is_set("OUTPUT_RASTER")
        self._ignores_settings = not self._wants_raster and any(map(arguments.is_set, ("CELL_SIZE", "EXTENT", "MASK")))
        if self._wants_raster and self._cell_size is not None and self._cell_size <= 0:
            raise arguments.refusal("CELL_SIZE", tr("Give a value above 0, or leave it empty."))
        if self._wants_raster and (use_z or arguments.is_set("GROUP_FIELD")):
            message = tr("A raster cannot be made together with {parameter}. Clear that setting, or skip the raster.")
            parameter = label(arguments.algorithm, "USE_Z" if use_z else "GROUP_FIELD")
            raise QgsProcessingException(message.format(parameter=parameter))

        self.remarks = [tr("Heights (Z) are included in the distances.")] if use_z else []
        if not use_z and QgsWkbTypes.hasZ(self._input.source.wkb_type):
            self.remarks = [
                tr("The layer has Z values, which were not used. Turn on “Use heights (Z)” to include them.")
            ]
        self._command = arguments.algorithm.id(), arguments.for_command_line()
        count = max(reader.source.count for reader in (self._input, self._reference) if reader)
        # Rough seconds per million features, to keep the progress bar steady.
        self._costs = {
            "read": 4 if self._reference else 2,
            "analyse": 0.7 + largest_k(detector, count) / 13,
            "raster": 3e6 / max(count, 1e5) if self._wants_raster else 0,
            "report": 0.3,
            "write": 3 if self._outliers_only else 5,
        }

    def read_and_analyse(self, feedback: QgsProcessingFeedback) -> Analysis:
        self._feedback = feedback
        with self._phase("read", tr("Reading points")):
            with progress.share(0.5 if self._reference else 1):
                points = self._input.read()
            reference = self._reference.read() if self._reference else None
        with self._phase("analyse", tr("Finding outliers")):
            if self._wants_raster:  # planned first, so that too many cells are refused at once
                (frame,) = frames_for(points, reference, self._distances, self._transform)
                layers = [
                    replace(a, reasons=b.reasons)
                    for a, b in ((points, frame.points), (reference, frame.reference))
                    if a and b
                ]
                extent = self._transform.box(self._extent) if self._extent else None
                self._surface = Surface.covering(layers, extent, self._cell_size, self._transform)
            return analyse(self._detector, points, reference, self._distances, self._transform)

    def write_raster(self, transaction: Transaction, analysis: Analysis, unit: str) -> None:
        if self._ignores_settings:
            transaction.warnings.append(
                tr("The cell size, extent and mask apply only to the raster, and none was asked for.")
            )
        if not (self._wants_raster and (result := analysis.result)):
            return
        with self._phase("raster", tr("Computing the raster")):
            with progress.share(0.01):
                mask = Mask(self._mask, self._surface, self._transform) if self._mask else None
            scores = partial(
                self._surface.scores, result=result, metric=analysis.groups[0].metric, transform=self._transform
            )
            write = partial(
                write_surface, self._surface, lambda window: scores(window, mask.covers(window) if mask else True)
            )
            transaction.add_raster(
                "OUTPUT_RASTER", write, partial(styles.raster, threshold=result.as_reference().threshold, unit=unit)
            )

    def write_report(self, transaction: Transaction, findings: Findings) -> None:
        if "OUTPUT_REPORT" in transaction:
            from ..report.page import Host, render  # matplotlib is needed for this alone

            with self._phase("report", tr("Making the report")):
                host = Host(f"QGIS {Qgis.version().partition('-')[0]}", *self._command, self._input.labels, coastlines)
                transaction.add_text("OUTPUT_REPORT", render(findings, host))

    def write_tables(self, transaction: Transaction, analysis: Analysis, columns: list[tables.Column]) -> None:
        with self._phase("write", tr("Writing the layer")):
            if "OUTPUT_SUMMARY" in transaction:
                with progress.share(0.01):
                    transaction.add_layer("OUTPUT_SUMMARY", tables.summary(analysis, self._input))
            wanted = analysis.is_outlier if self._outliers_only else None
            layer = tables.extended(self._input, columns, wanted)
            transaction.add_layer("OUTPUT", layer, partial(styles.verdicts, field=layer.added["OUTLIER"]))

    def conclude(self, findings: Findings) -> dict[str, Any]:
        """Log the findings, and return the numbers among the results."""
        for line in (*findings.method(), *findings.top_groups()):
            self._feedback.pushInfo(line)
        for line in findings.cautions():
            self._feedback.pushWarning(line)
        self._feedback.pushInfo(findings.counts())
        self._feedback.pushInfo(findings.headline())
        counts, result = findings.analysis.counts, findings.analysis.result
        numbers = {"OUTLIER_COUNT": counts.outliers, "INLIER_COUNT": counts.inliers, "SKIPPED_COUNT": counts.skipped}
        if not result:
            return numbers
        used = {"NEIGHBORS_USED": result.neighbors, "THRESHOLD_USED": result.threshold}
        return {**numbers, **used, "OUTLIER_PERCENT": counts.percent}

    @contextmanager
    def _phase(self, name: str, text: str) -> Iterator[None]:
        self._feedback.setProgressText(text)
        left = sum(self._costs.values())
        with progress.share(self._costs.pop(name) / left):
            yield
