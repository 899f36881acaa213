"""What every algorithm shares: checking first, progress, errors, and committing its outputs together."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING, Any, Callable

from qgis.core import QgsApplication, QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingFeedback
from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon

from .. import about
from ..language import tr
from .compat import QgsProcessingException, thread_limit
from .dependencies import require
from .errors import explained, redacted

# Anything that needs numpy or GDAL is imported late, so that QGIS starts quickly and lists the algorithms without them.
if TYPE_CHECKING:
    from .output.transaction import Transaction
    from .parameters.arguments import Arguments

# Runs on the worker thread, so it must touch no layer or project. Returns the numbers among the results.
Run = Callable[["Transaction", QgsProcessingFeedback], dict[str, Any]]


class Algorithm(QgsProcessingAlgorithm):
    def plan(self, arguments: Arguments) -> Run:
        """Check the arguments, raising if one is bad, and return the work to do."""
        raise NotImplementedError

    def explanation(self) -> str:
        """The help text, in paragraphs."""
        raise NotImplementedError

    def shortHelpString(self) -> str:
        questions = tr(
            "Which points are remote? “Find global outliers”.\n"
            "Which do not fit their surroundings? “Find local outliers”.\n"
            "Which are wrong? “Find misplaced records”, then “Apply review decisions”.\n"
            "Where should the next one go? “Suggest new sites”."
        )
        return f"{self.explanation()}\n{questions}"

    def createInstance(self) -> Algorithm:
        return type(self)()

    def icon(self) -> QIcon:
        return QIcon(about.ICON)

    def svgIconPath(self) -> str:
        return about.ICON

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        try:
            self._checked(parameters, context)
        except Exception as error:
            return False, explained(error, self)
        accepted, problem = super().checkParameterValues(parameters, context)
        return accepted, redacted(problem or "")

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> bool:
        # Models skip checkParameterValues. A problem waits for processAlgorithm, whose errors every caller shows.
        self._problem = ""
        try:
            self._work: tuple[Arguments, Run, Transaction] = self._checked(parameters, context)
            for source in self._work[0].sources.values():
                source.capture()
        except Exception as error:
            self._problem = explained(error, self)
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        results = {} if self._problem else self._run(context, feedback or QgsProcessingFeedback())
        if self._problem:
            # QGIS never frees an exception, so this one must hold no frame of the run.
            raise QgsProcessingException(self._problem)
        return results

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        from .output.showing import show

        # Layer post-processors never run in qgis_process and get lost in models; this step runs everywhere.
        if not self._problem:
            show(self._written, context)
        return {}  # anything else would replace the results

    def _checked(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[Arguments, Run, Transaction]:
        require("numpy", "scipy.spatial")
        from .output.transaction import Transaction
        from .parameters.arguments import Arguments

        arguments = Arguments(self, parameters, context)
        if arguments.is_set("OUTPUT_REPORT"):
            require("matplotlib.figure")
        from .parameters.destinations import read_destinations
        from .stored_review import protect_review

        run = self.plan(arguments)
        inputs = [store for source in arguments.sources.values() for store in source.stores]
        return arguments, run, Transaction(read_destinations(arguments), inputs, context, protect_review)

    def _run(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        from ..core import progress

        def report(done: float) -> None:
            feedback.setProgress(100 * done)
            if is_command_line:  # which runs on the main thread, and notices Ctrl-C only while events are processed
                QCoreApplication.processEvents()
            if feedback.isCanceled() and not transaction.is_committed:
                raise QgsProcessingException(tr("Cancelled. No result was written."))

        is_command_line = QgsApplication.platform() == "qgis_process"
        run, transaction = self._work[1:]
        del self._work
        results = {}
        try:
            with progress.reporting(report, thread_limit(context)):
                with progress.share(0.85):
                    results = run(transaction, feedback)
                self._written = transaction.commit(context)
            results |= {written.destination.parameter: written.address for written in self._written}
        except Exception as error:
            self._problem = explained(error, self)
        if self._problem:
            gc.collect()  # with the traceback go the iterators, files and memory that its frames held
        transaction.close()
        for warning in transaction.warnings:
            feedback.pushWarning(redacted(warning))
        return results
