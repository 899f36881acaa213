"""What every algorithm shares: its help, the check before a run, errors, and committing the outputs.

QGIS calls `prepareAlgorithm` on the main thread, `processAlgorithm` on a worker thread, and then
`postProcessAlgorithm` on the main thread again. Each algorithm writes the first two, with the decorators below.
"""

from __future__ import annotations

import gc
import threading
from contextlib import suppress
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Callable, TypeVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingMultiStepFeedback,
)
from qgis.PyQt.QtGui import QIcon

from .. import about
from ..language import tr
from .compat import QgsProcessingException, release_crss
from .lazy import load_result, opening, progress, run
from .messages import message_for, redacted, require

if TYPE_CHECKING:
    from .write.load_result import Written
    from .write.transaction import Transaction

Parameters = dict[str, Any]
Results = dict[str, Any]
Context = QgsProcessingContext
Feedback = QgsProcessingFeedback


class Algorithm(QgsProcessingAlgorithm):
    short_id: str  # by which models and scripts call it
    question: str  # the heading of its part of the walk-through, as a link names it
    has_panel = False  # its OUTPUT can be reviewed in the panel
    outputs: Transaction  # set by `prepareAlgorithm`
    problem = ""  # why the run cannot go on
    written: tuple[Written, ...] = ()
    worker = 0  # the thread on which `processAlgorithm` ran

    def name(self) -> str:
        return self.short_id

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

    def helpUrl(self) -> str:
        return f"{about.HELP_SCHEME}:docs/walkthrough.md#{self.question}"

    def createInstance(self) -> Algorithm:
        return type(self)()

    def icon(self) -> QIcon:
        return QIcon(about.ICON)

    def svgIconPath(self) -> str:
        return about.ICON

    def autogenerateParameterValues(self, parameters: Parameters, changed: str | None, _: Any) -> Parameters:
        """From QGIS 3.44 on, the dialog asks this. Its field pickers open a .txt or a zip only by GDAL's address."""
        path = parameters.get(changed or "")
        if changed in ("INPUT", "PLACES") and isinstance(path, str) and path.lower().endswith((".txt", ".gz", ".zip")):
            with suppress(Exception):  # a run explains what is wrong
                table = opening.Opener(None, Context(), "", []).table_at(path)
                if table and not path.startswith("CSV:"):
                    return {changed: f"CSV:{table.address}"}
        return {}

    def checkParameterValues(self, parameters: Parameters, context: Context) -> tuple[bool, str]:
        """Prepare a copy, so that the dialog reports whatever would stop the run from starting."""
        trial = self.createInstance()
        trial.setProvider(self.provider())
        trial.initAlgorithm()
        trial.prepareAlgorithm(parameters, context, None)
        if trial.problem:
            return False, trial.problem
        try:
            trial.outputs.check_reviews()  # the run itself does so only at its end, since this reads them through
        except Exception as error:
            return False, message_for(error, self)
        report = self.outputDefinition("OUTPUT_REPORT")
        if report is not None and "OUTPUT_REPORT" in trial.outputs:  # the dialog lists it in the Results Viewer by this
            report.setDescription(trial.outputs["OUTPUT"].title)
        # The trial has checked these. QGIS would load each file anew, and cannot see a .txt, or fields under a title.
        for name in [each.name() for each in trial.parameterDefinitions() if each.type() in ("source", "field")]:
            trial.removeParameter(name)
        accepted, problem = QgsProcessingAlgorithm.checkParameterValues(trial, _plain(parameters), context)
        return accepted, redacted(problem or "")

    def postProcessAlgorithm(self, context: Context, feedback: Feedback | None) -> Results:
        # Layer post-processors never run in qgis_process and get lost in models; this step runs everywhere.
        if self.written:
            listener = self.provider() if self.has_panel and self._is_from_dialog(feedback) else None
            load_result.load(self.written, context, listener)
        return {}  # anything else would replace the results

    def _is_from_dialog(self, feedback: Feedback | None) -> bool:
        """A script takes every step on one thread. A batch or a model gives feedback that spans several runs."""
        if feedback is None or self.worker == threading.get_ident():
            return False
        kind: Any = feedback.metaObject()  # Python is not told the subclass
        return not kind.inherits(QgsProcessingMultiStepFeedback.staticMetaObject)


def detector_tags(words: str) -> list[str]:
    """These words, which have commas between them, and the usual name of the task, also in English."""
    return [*words.split(","), tr("spatial outlier detection"), "spatial outlier detection"]


Self = TypeVar("Self", bound=Algorithm)


def preparing(
    prepare: Callable[[Self, Parameters, Context, Feedback], None],
) -> Callable[[Self, Parameters, Context, Feedback | None], bool]:
    """For `prepareAlgorithm`. An error waits for `processAlgorithm`, whose errors every caller shows."""

    def hook(self: Self, parameters: Parameters, context: Context, feedback: Feedback | None) -> bool:
        try:
            require("numpy", "scipy.spatial")
            prepare(self, _plain(parameters), context, feedback or Feedback())
        except Exception as error:
            self.problem = message_for(error, self)
        return True

    return hook


def processing(
    process: Callable[[Self, Parameters, Context, Feedback], Results],
) -> Callable[[Self, Parameters, Context, Feedback | None], Results]:
    """For `processAlgorithm`. The outputs that it adds are committed together at its end, or else not at all."""

    def hook(self: Self, parameters: Parameters, context: Context, feedback: Feedback | None) -> Results:
        feedback = feedback or Feedback()
        work = partial(process, self, parameters, context, feedback)
        results = {} if self.problem else _run_and_commit(self, work, context, feedback)
        _let_go(self)
        self.worker = threading.get_ident()
        if self.problem:
            # QGIS never frees an exception, so this one must hold no frame of the run.
            raise QgsProcessingException(self.problem)
        return results

    return hook


def _run_and_commit(algorithm: Algorithm, work: Callable[[], Results], context: Context, feedback: Feedback) -> Results:
    """An error becomes the algorithm's `problem`, and undoes the outputs."""
    outputs = algorithm.outputs
    try:
        with run.progress_bar(feedback, context, outputs):
            with progress.share(0.85):
                numbers = work()
            algorithm.written = tuple(outputs.commit(context))
        results = numbers | {each.destination.parameter: each.address for each in algorithm.written}
    except Exception as error:
        algorithm.problem = message_for(error, algorithm)
        results = {}
    if algorithm.problem:
        gc.collect()  # with the traceback go the iterators and files that its frames held
    outputs.close()
    for warning in outputs.warnings:
        feedback.pushWarning(redacted(warning))
    return results


def _let_go(algorithm: Algorithm) -> None:
    """Drop the readers and whatever else was prepared, since QGIS may keep the algorithm for long."""
    for name in set(vars(algorithm)) - {"problem", "written"}:
        delattr(algorithm, name)
    release_crss()


def _plain(parameters: Parameters) -> Parameters:
    """Scripts pass paths and numpy's numbers, which QGIS does not know."""

    def plain(value: Any) -> Any:
        if isinstance(value, PathLike):
            return value.__fspath__()
        return value.tolist() if hasattr(value, "dtype") else value

    return {name: plain(value) for name, value in parameters.items()}
