"""The HTML report."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import Qgis, QgsProcessingFeedback

from ...core import progress
from ...core.space.area import Area
from ...language import tr
from ...report.summary import Summary
from ..compat import command_line_program
from ..output.transaction import Transaction
from ..read.crs import Transformer
from ..read.records import RecordReader
from .backdrops import backdrops
from .feedback import phase
from .raster import WrittenRaster
from .reading import read_names


@dataclass(frozen=True)
class Report:
    """A report that was asked for."""

    algorithm_id: str
    arguments: dict[str, object]  # that repeat the run
    transform: Transformer

    def write(
        self,
        outputs: Transaction,
        feedback: QgsProcessingFeedback,
        summary: Summary,
        listed: RecordReader,
        *,
        raster: WrittenRaster | None = None,
        area: Area | None = None,
    ) -> None:
        """`listed` has the features that the report lists by name. The maps show the raster or the area."""
        from ...report.pages import RunInfo, render  # a run without a report needs no matplotlib

        with phase(feedback, tr("Making the report"), 0.06):
            with progress.share(0.2):
                run = RunInfo(
                    program=f"QGIS {Qgis.version().partition('-')[0]}",
                    names=read_names(listed, summary),
                    basemaps=backdrops(summary, self.transform, raster, area),
                    command=[command_line_program(), "run", self.algorithm_id, "--"],
                    arguments=self.arguments,
                )
            outputs.add_text("OUTPUT_REPORT", render(summary, run))
