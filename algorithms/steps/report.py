"""The HTML report."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import Qgis, QgsProcessingFeedback

from ...language import tr
from ...report.stories import Story
from ..compat import command_line_program
from ..output.transaction import Transaction
from ..read.coastlines import coastlines
from ..read.points import PointReader
from .feedback import phase


@dataclass(frozen=True)
class Report:
    algorithm_id: str
    arguments: dict[str, object]  # that repeat the run

    def write(self, outputs: Transaction, feedback: QgsProcessingFeedback, story: Story, listed: PointReader) -> None:
        """`listed` has the features that the report lists by name."""
        from ...report.page import Host, render  # a run without a report needs no matplotlib

        program = f"QGIS {Qgis.version().partition('-')[0]}"
        command = [command_line_program(), "run", self.algorithm_id, "--"]
        with phase(feedback, tr("Making the report"), 0.06):
            host = Host(program, command, self.arguments, listed.names, coastlines)
            outputs.add_text("OUTPUT_REPORT", render(story, host))
