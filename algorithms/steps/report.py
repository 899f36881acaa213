"""The HTML report."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import Qgis, QgsProcessingFeedback

from ...language import tr
from ...report.host import Host, Names
from ...report.stories import Story
from ...report.views import views_of
from ..compat import command_line_program
from ..output.transaction import Transaction
from ..read.coastlines import land_in
from ..read.points import PointReader
from .feedback import phase


@dataclass(frozen=True)
class Report:
    algorithm_id: str
    arguments: dict[str, object]  # that repeat the run

    def write(self, outputs: Transaction, feedback: QgsProcessingFeedback, story: Story, listed: PointReader) -> None:
        """`listed` has the features that the report lists by name."""
        from ...report.pages import render  # a run without a report needs no matplotlib

        with phase(feedback, tr("Making the report"), 0.06):
            host = Host(
                program=f"QGIS {Qgis.version().partition('-')[0]}",
                names=_names(listed, story),
                land={view: land_in(view) for view in views_of(story)},
                command=[command_line_program(), "run", self.algorithm_id, "--"],
                arguments=self.arguments,
            )
            outputs.add_text("OUTPUT_REPORT", render(story, host))


def _names(reader: PointReader, story: Story) -> Names:
    rows = story.listed_rows()
    if not len(rows):
        return Names("", {})
    heading, names = reader.names(rows)
    return Names(heading, dict(zip(rows.tolist(), names)))
