"""The page for global and local outliers: their charts and their list, and trying another threshold."""

from functools import partial
from math import ceil, isnan
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QSignalBlocker, pyqtSlot
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QFileDialog, QFrame, QLabel, QLineEdit, QScrollArea, QWidget

from ..core.outliers.thresholds import ROUNDED_UP
from ..language import number, tr
from ..report.summary import group_name
from .apply_threshold import Wording, changes_for, description_for, draw_trial, keep_in_step, rasters_of, save_report
from .layer_page import Page, Worker, why_read_only
from .layer_scores import Scores, Verdicts
from .map_marks import BLUE, CHOSEN
from .score_charts import Bars, Distribution
from .widgets import Rows, Sentence, button, stack, timer

MOST_PERCENT = 50  # as in the algorithms
MAP_DELAY = 80  # milliseconds between two drawings of the map, while the threshold is dragged
GROUP_COLUMN = 2
DESCRIPTION_COLUMN = 4
FEWEST_IN_VIEW = 5  # of the features around a chosen outlier


class ThresholdPage(Page):
    read = Scores

    scores: Scores
    verdicts: Verdicts  # those on show: the layer's own, or a trial

    def __init__(self, layer: QgsVectorLayer, canvas: QgsMapCanvas) -> None:
        super().__init__(layer, canvas)
        self._build()
        self.body.hide()
        self._judge = Worker(self, self._show_verdicts)
        self._finder = Worker(self, self._show_on_map)
        self._reporter = Worker(self, self._hint.say, self._show_report_failure)
        self._map_due = timer(self, self._draw_map)
        self._bars.clicked.connect(self._select_bar)
        self._histogram.range_chosen.connect(self._select_range)
        self._histogram.threshold_dragged.connect(self._try_threshold)
        self._percent.valueChanged.connect(self._try_percent)
        self._threshold.textEdited.connect(self._try_typed)
        self._threshold.returnPressed.connect(self._try_typed)
        self._outliers.chosen.connect(self._show_outlier)
        layer.attributeValueChanged.connect(self.read_again)
        layer.afterCommitChanges.connect(self._save_raster_styles)
        layer.selectionChanged.connect(self._show_selection)

    def _build(self) -> None:
        self._rule = Sentence()
        self._bars = Bars()
        self._histogram = Distribution()
        self._hint = Sentence("hint")
        self._percent = QDoubleSpinBox()
        self._percent.setObjectName("percent")
        self._percent.setRange(0, MOST_PERCENT)
        self._percent.setSuffix(" %")
        self._percent.setSpecialValueText(" ")  # where no percent repeats the verdicts
        self._threshold = QLineEdit()
        self._threshold.setObjectName("threshold")
        self._keep = button("keepThreshold", tr("Keep threshold"), self._keep_trial)
        self._reset = button("reset", tr("Reset"), self._end_trial, tr("Back to the layer's own threshold"))
        headings = [tr("Rank"), tr("Name"), tr("Group"), tr("Score"), tr("Description")]
        self._outliers = Rows("outliers", headings, [4, 0, 0, 8, 0])
        self._record = Sentence("record")
        report = button("saveReport", tr("Save report…"), self._save_report, tr("A report of the outliers shown here"))
        select = button("selectOutliers", tr("Select outliers"), partial(self._select_bar, 0))

        boxes = [*_captioned(tr("Flag"), self._percent), *_captioned(tr("or above"), self._threshold)]
        controls = (boxes, [self._keep, self._reset], self._hint)
        charts = (self._rule, self._bars, self._histogram)
        contents = QWidget()
        layout = stack(contents, *charts, *controls, self._outliers, self._record, [select, report])
        layout.setStretchFactor(self._histogram, 2)
        layout.setStretchFactor(self._outliers, 3)
        scrolling = QScrollArea()  # for a small screen
        scrolling.setWidgetResizable(True)
        scrolling.setFrameShape(QFrame.Shape.NoFrame)
        scrolling.setWidget(contents)
        stack(self.body, scrolling)

    def present(self, scores: Scores) -> None:
        self._outliers.fill(0, self._cells)
        self.scores = scores
        self.body.setVisible(bool(len(scores.ids)))
        if not len(scores.ids):
            self.headline.say(tr("This layer has no features with a score."))
            return
        self._wording = Wording(scores)
        with QSignalBlocker(self._percent):
            self._percent.setDecimals(max(2, len(str(len(scores.ids))) - 2))
        self._percent.setEnabled(not scores.obstacle)
        self._threshold.setEnabled(not scores.obstacle)
        self._histogram.can_drag = not scores.obstacle
        self._histogram.show_scores(scores.values, scores.stored, self._wording.axis())
        self._outliers.setColumnHidden(GROUP_COLUMN, not self.result.group_fields)
        self._outliers.setColumnHidden(DESCRIPTION_COLUMN, not self.result.describing_fields)
        for raster in rasters_of(self.layer):
            keep_in_step(raster, scores)
        self._end_trial()
        self._show_selection()

    @pyqtSlot()
    def read_again(self) -> None:
        """Meanwhile the scores are out of date, so nothing may be done with them."""
        if self.body.isEnabled():
            self.body.setEnabled(False)
            self._judge.cancel()
            self._take_trial_off_map()
        super().read_again()

    def leave(self) -> None:
        self._take_trial_off_map()
        super().leave()

    # Trying a threshold

    def _try_threshold(self, threshold: float) -> None:
        self._show_verdicts(self.scores.above(threshold))

    def _try_percent(self, percent: float) -> None:
        if percent:
            self._judge.start(partial(self.scores.highest, percent))

    def _try_typed(self) -> None:
        threshold = self._wording.score_in(self._threshold.text())
        if isnan(threshold):
            example = "2" if self.scores.is_local else self._wording.score(100_000)
            self._hint.say(tr("Type a threshold such as {example}.").format(example=example))
        else:
            self._show_verdicts(self.scores.above(threshold), is_typed=True)

    def _end_trial(self) -> None:
        self._show_verdicts(self.scores.stored)

    def _keep_trial(self) -> None:
        if self._judge.is_busy:  # the percent that was just typed
            self._show_verdicts(self.scores.highest(self._percent.value()))
        description = description_for(self.layer, self.scores, self.verdicts)
        if self.edit(tr("Keep threshold"), changes_for(self.scores, self.verdicts), description):
            self.read_again()

    def _save_raster_styles(self) -> None:
        for raster in rasters_of(self.layer):
            raster.saveNamedStyle(raster.styleURI())
            raster.saveDefaultMetadata()

    def _show_verdicts(self, verdicts: Verdicts, is_typed: bool = False) -> None:
        """The box that gave them stays as the user has it, and the other shows what would repeat them."""
        scores = self.scores
        self._judge.cancel()
        self.verdicts = verdicts
        is_trial = verdicts is not scores.stored
        self.headline.say(self._wording.headline(verdicts))
        self._rule.say(self._wording.legend(verdicts))
        self._bars.show_counts(scores.counts(verdicts))
        self._histogram.show_verdicts(verdicts)
        if not is_trial or verdicts.percent is None:
            percent = scores.percent_to_repeat(verdicts) or 0
            steps = 10 ** self._percent.decimals()
            with QSignalBlocker(self._percent):  # rounded up, since a percent's count is rounded down
                self._percent.setValue(ceil(percent * steps / ROUNDED_UP) / steps)
        if not is_typed:
            threshold = scores.threshold_to_repeat(verdicts)
            self._threshold.setText("" if threshold is None else self._wording.score(threshold, 14))
        self._keep.setEnabled(is_trial and not self._why_not_kept())
        self._reset.setEnabled(is_trial)
        advice = tr("Drag the dashed line, or type a percent or a threshold. Drag over the bars to select.")
        self._hint.say(self._remarks_on_trial() if is_trial else scores.obstacle or advice)
        self._listed = scores.by_rank[verdicts.is_outlier[scores.by_rank]]
        self._outliers.fill(len(self._listed), self._cells)
        self._finder.cancel()
        self.marks.clear()
        self._record.say("")
        if not self._map_due.isActive():
            self._map_due.start(MAP_DELAY)

    def _remarks_on_trial(self) -> str:
        remarks = [self._why_not_kept() or tr("This is a trial. The layer changes only if you keep it.")]
        if self.result.group_fields:
            is_percent = self.verdicts.percent is not None
            remarks.append(tr("The percent is per group.") if is_percent else tr("This threshold is for all groups."))
        return " ".join(remarks)

    def _why_not_kept(self) -> str:
        if self.scores.can_be_kept:
            return why_read_only(self.layer)
        return tr(
            "To keep this threshold, run again with it. OUT_DIST cannot be worked out here: the run had a "
            "reference layer, or the layer has changed since."
        )

    def _draw_map(self) -> None:
        if self.verdicts is self.scores.stored:
            self._take_trial_off_map()
        elif self.result.is_spatial:
            draw_trial(self.canvas, self.layer, self.scores, self.verdicts)

    def _take_trial_off_map(self) -> None:
        self._map_due.stop()
        overrides: Any = self.canvas.layerStyleOverrides()
        if overrides.pop(self.layer.id(), None):
            self.canvas.setLayerStyleOverrides(overrides)
            self.canvas.refresh()

    # The report

    def _save_report(self) -> None:
        suggested = self.layer.name().replace(":", "") + ".html"
        path, _ = QFileDialog.getSaveFileName(self, tr("Save report"), suggested, tr("HTML files") + " (*.html)")
        if not path:
            return
        source = tr("The scores are those of “{layer}”, and the threshold is that of the panel.")
        remarks = [self._wording.legend(self.verdicts) + ".", source.format(layer=self.layer.name())]
        self._hint.say(tr("Making the report") + "…")
        file = Path(path if path.lower().endswith((".html", ".htm")) else f"{path}.html")
        self._reporter.start(partial(save_report, file, self.scores, self.verdicts, remarks), reads_features=True)

    def _show_report_failure(self, error: str) -> None:
        self._hint.say(tr("The report could not be saved: {error}").format(error=error))

    # The selection

    def _select_bar(self, bar: int) -> None:
        ids = self.scores.ids
        is_outlier = self.verdicts.is_outlier
        skipped = np.delete(self.result.ids, self.scores.rows)
        self.layer.selectByIds((ids[is_outlier], ids[~is_outlier], skipped)[bar].tolist())

    def _select_range(self, low: float, high: float) -> None:
        is_in_range = (low <= self.scores.values) & (self.scores.values <= high)
        self.layer.selectByIds(self.scores.ids[is_in_range].tolist())

    @pyqtSlot()  # so that Qt does not turn a million ids into arguments
    def _show_selection(self) -> None:
        if self.body.isEnabled():
            self._histogram.show_selection(np.isin(self.scores.ids, self.layer.selectedFeatureIds()))

    # The list

    def _cells(self, position: int) -> list[str]:
        scores = self.scores
        entry = self._listed[position]
        records = scores.result.records
        rank = "" if np.isnan(scores.ranks[entry]) else number(scores.ranks[entry])
        name = scores.names[entry] or f"#{scores.ids[entry]}"
        group = group_name(records.labels[records.groups[scores.rows[entry]]]) if records.grouped_by else ""
        return [rank, name, group, self._wording.score(scores.values[entry]), scores.descriptions[entry]]

    def _show_outlier(self, position: int) -> None:
        result = self.result
        self._row = self.scores.rows[self._listed[position]]
        _, name, group, _, description = self._cells(position)
        nearest = result.text(self.layer.getFeature(int(result.ids[self._row])), "NEAREST")
        parts = [name, group, description, nearest and tr("Nearest") + f": {nearest}"]
        self._record.say(" · ".join(filter(None, parts)))  # in full, since the list cuts its texts short
        self._finder.start(partial(self.scores.neighbours, self._row, max(self.scores.k, FEWEST_IN_VIEW)))

    def _show_on_map(self, neighbours: list[int]) -> None:
        result = self.result
        self.marks.clear()
        here = self.marks.on_map(result.geometry_at(self._row), result.crs)
        if not here:
            return
        among = result.reference or result
        around = list(filter(None, (self.marks.on_map(among.geometry_at(each), among.crs) for each in neighbours)))
        if result.reference or "REFERENCE" not in result.settings:  # else they only give the map its scale
            for neighbour in around[: self.scores.k]:
                self.marks.add(neighbour, BLUE, is_square=True)
        self.marks.add(here, CHOSEN)
        self.marks.zoom_to([here.boundingBox().buffered(max(map(here.distance, around), default=0))])


def _captioned(text: str, box: QWidget) -> tuple[QLabel, QWidget]:
    caption = QLabel(text)
    caption.setBuddy(box)
    caption.setFixedWidth(caption.sizeHint().width())
    return caption, box
