"""The steps of a run that reads points, and gives a layer, a report and a log."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import Qgis, QgsProcessingFeedback

from ..core import progress
from ..core.columns import Column
from ..core.records import Records
from ..language import tr
from ..report import terms
from ..report.findings import Findings, Story
from .compat import POLYGON_SOURCE, command_line_program
from .output.saved_styles import Style
from .output.table import Table, extended
from .output.transaction import Transaction
from .parameters.arguments import Arguments
from .read.coastlines import coastlines
from .read.crs import Transformer
from .read.points import PointReader


class Job:
    """Opens every layer parameter of the algorithm: polygons as `arguments.sources`, the others as `readers`."""

    def __init__(self, arguments: Arguments) -> None:
        self.distances = arguments.choice("DISTANCES", terms.distances())
        self.transform = Transformer(arguments.context.transformContext(), planar=self.distances == "planar")
        self.input = PointReader(arguments, "INPUT", self.transform)
        self.readers = {"INPUT": self.input}
        for definition in arguments.algorithm.parameterDefinitions():
            name = definition.name()
            if definition.type() == "source" and name != "INPUT" and arguments.is_set(name):
                if POLYGON_SOURCE in definition.dataTypes():  # type: ignore[attr-defined]
                    arguments.source(name)
                else:
                    self.readers[name] = PointReader(arguments, name, self.transform)
        self._command = arguments.algorithm.id(), arguments.for_command_line(self.input.geometries.crs)
        self._outliers_only = arguments.flag("OUTLIERS_ONLY")
        # Rough seconds per million features, to keep the progress bar steady.
        self.costs = {"read": 2.0 * len(self.readers), "analyse": 2, "report": 0.3, "write": 5}

    @property
    def remarks(self) -> list[str]:
        return [remark for reader in self.readers.values() for remark in reader.remarks]

    def expect_flagged(self, transaction: Transaction) -> None:
        """Let the output get a head start, if it will have every feature."""
        if not self._outliers_only:
            transaction.expect("OUTPUT", extended(self.input, []))

    def read(self, feedback: QgsProcessingFeedback) -> dict[str, Records]:
        """By parameter."""
        self._feedback = feedback
        with self.phase("read", tr("Reading points")):
            counts = [1 + reader.source.count for reader in self.readers.values()]
            return {name: reader.read() for name, reader in progress.steps(list(self.readers.items()), counts)}

    @contextmanager
    def phase(self, name: str, text: str) -> Iterator[None]:
        self._feedback.setProgressText(text)
        left = sum(self.costs.values())
        with progress.share(self.costs.pop(name) / left):
            yield

    def write_report(self, transaction: Transaction, story: Story, named: PointReader | None = None) -> None:
        """`named` has the features that the report lists, if those are not the input's."""
        if "OUTPUT_REPORT" in transaction:
            from ..report.page import Host, render

            program = f"QGIS {Qgis.version().partition('-')[0]}"
            command = [command_line_program(), "run", self._command[0], "--"]
            with self.phase("report", tr("Making the report")):
                host = Host(program, command, self._command[1], (named or self.input).labels, coastlines)
                transaction.add_text("OUTPUT_REPORT", render(story, host))

    def flagged(self, findings: Findings[Any], columns: list[Column]) -> Table:
        """The input with these columns, or only its outliers if that was asked."""
        return extended(self.input, columns, findings.analysis.is_outlier if self._outliers_only else None)

    def write_tables(self, transaction: Transaction, layer: Table, style: Style, summary: Table) -> None:
        with self.phase("write", tr("Writing the layer")):
            if "OUTPUT_SUMMARY" in transaction:
                with progress.share(0.01):
                    transaction.add_layer("OUTPUT_SUMMARY", summary)
            transaction.add_layer("OUTPUT", layer, style)

    def conclude(self, story: Story) -> dict[str, Any]:
        """Write the log, and return the numbers among the results."""
        for line in story.method():
            self._feedback.pushInfo(line)
        for line in story.cautions():
            self._feedback.pushWarning(line)
        for line in (*story.details(), story.headline()):
            self._feedback.pushInfo(line)
        return story.numbers()
