"""The page for global and local outliers: their charts and their list, and trying another threshold."""

from __future__ import annotations

from functools import partial
from math import ceil, isnan
from pathlib import Path

import numpy as np
from qgis.core import QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QSignalBlocker, pyqtSlot
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QFileDialog, QLabel, QLineEdit, QVBoxLayout, QWidget

from ..algorithms.compat import QgsProcessingException
from ..core.outliers.thresholds import ROUNDED_UP
from ..language import number, tr
from .apply_threshold import Wording, changes_for, description_for, end_trial, keep_in_step, rasters_of, show_trial
from .layer_page import Page, Worker, why_read_only
from .layer_scores import Scores, Verdicts, read_scores
from .map_marks import CHOSEN, in_units_of
from .neighbours import geometry_of, nearest_in_layer, nearest_in_reference, neighbor_count
from .score_charts import Bars, Distribution
from .widgets import Rows, Sentence, button, side_by_side, timer

MOST_PERCENT = 50  # as in the algorithms
MAP_DELAY = 80  # milliseconds between two drawings of the map, while the threshold is dragged
GROUP_COLUMN = 2
DESCRIPTION_COLUMN = 4
NEIGHBOUR = "#2f7fd6"
FEWEST_IN_VIEW = 5  # of the features around a chosen outlier


class ThresholdPage(Page):
    read = staticmethod(read_scores)

    scores: Scores
    verdicts: Verdicts  # those on show: the layer's own, or a trial

    def __init__(self, layer: QgsVectorLayer, canvas: QgsMapCanvas) -> None:
        super().__init__(layer, canvas)
        self._layer_id = layer.id()
        self._build()
        self.body.hide()

        self._judge = Worker(self)
        self._judge.done.connect(self._show_verdicts)
        self._reporter = Worker(self)
        self._reporter.done.connect(self._show_report_saved)
        self._reporter.failed.connect(self._show_report_failure)
        self._map_due = timer(self, self._draw_map)

        self._bars.clicked.connect(self._select_bar)
        self._histogram.range_chosen.connect(self._select_range)
        self._histogram.threshold_dragged.connect(self._try_threshold)
        self._percent.valueChanged.connect(self._try_percent)
        self._threshold.textEdited.connect(self._try_typed)
        self._threshold.returnPressed.connect(self._finish_typing)
        self._outliers.chosen.connect(self._zoom_to)
        layer.attributeValueChanged.connect(self.read_again)
        layer.afterCommitChanges.connect(self._save_raster_styles)
        layer.selectionChanged.connect(self._show_selection)

    def _build(self) -> None:
        self._rule = Sentence()
        self._bars = Bars()
        self._histogram = Distribution()
        self._hint = Sentence(name="hint")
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
        self._record = Sentence(name="record")
        report = button("saveReport", tr("Save report…"), self._save_report, tr("A report of the outliers shown here"))
        select = button("selectOutliers", tr("Select outliers"), partial(self._select_bar, 0))

        layout = QVBoxLayout(self.body)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._rule)
        layout.addWidget(self._bars)
        layout.addWidget(self._histogram, 2)
        layout.addLayout(
            side_by_side(*_captioned(tr("Flag"), self._percent), *_captioned(tr("or above"), self._threshold))
        )
        layout.addLayout(side_by_side(self._keep, self._reset))
        layout.addWidget(self._hint)
        layout.addWidget(self._outliers, 3)
        layout.addWidget(self._record)
        layout.addLayout(side_by_side(select, report))

    def present(self, scores: Scores) -> None:
        self.scores = scores
        self.body.setVisible(bool(len(scores.ids)))
        if not len(scores.ids):
            self.headline.say(tr("This layer has no features with a score."))
            return
        self._wording = Wording(self.result, scores)
        with QSignalBlocker(self._percent):
            self._percent.setDecimals(max(2, len(str(len(scores.ids))) - 2))
        self._percent.setEnabled(not scores.obstacle)
        self._threshold.setEnabled(not scores.obstacle)
        self._histogram.can_drag = not scores.obstacle
        self._histogram.show_scores(scores.values, scores.stored, self._wording.axis())
        self._outliers.setColumnHidden(GROUP_COLUMN, not scores.group_fields)
        self._outliers.setColumnHidden(DESCRIPTION_COLUMN, not self.result.describing_fields)
        for raster in rasters_of(self.layer):
            keep_in_step(raster, self.result, scores)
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

    def _try_typed(self, text: str) -> None:
        threshold = self._wording.score_in(text)
        if isnan(threshold):
            example = "2" if self.scores.is_local else self._wording.score(100_000)
            self._hint.say(tr("Type a threshold such as {example}.").format(example=example))
        else:
            self._show_verdicts(self.scores.above(threshold), is_being_typed=True)

    def _finish_typing(self) -> None:
        self._try_typed(self._threshold.text())
        if not isnan(self._wording.score_in(self._threshold.text())):
            self._show_threshold()

    def _end_trial(self) -> None:
        self._show_verdicts(self.scores.stored)

    def _keep_trial(self) -> None:
        if self._judge.is_busy:  # the percent that was just typed
            self._show_verdicts(self.scores.highest(self._percent.value()))
        changes, count = changes_for(self.result, self.scores, self.verdicts)
        description = description_for(self.layer, self.result, self.scores, self.verdicts)
        if self.edit(tr("Keep threshold"), changes, count, description):
            self.read_again()

    def _save_raster_styles(self) -> None:
        for raster in rasters_of(self.layer):
            raster.saveNamedStyle(raster.styleURI())
            raster.saveDefaultMetadata()

    def _show_verdicts(self, verdicts: Verdicts, is_being_typed: bool = False) -> None:
        self._judge.cancel()
        self.verdicts = verdicts
        is_trial = verdicts is not self.scores.stored
        counts = self.scores.counts(verdicts)
        self.headline.say(self._wording.headline(verdicts))
        self._rule.say(self._wording.legend(verdicts))
        self._bars.show_counts(counts)
        self._histogram.show_verdicts(verdicts)
        if not is_trial or verdicts.percent is None:
            self._show_percent(self.scores.percent_to_repeat(verdicts) or 0)
        if not is_being_typed:
            self._show_threshold()
        self._keep.setEnabled(is_trial and not self._why_not_kept())
        self._reset.setEnabled(is_trial)
        self._hint.say(self._hint_for(verdicts))
        self._listed = self.scores.by_rank[verdicts.is_outlier[self.scores.by_rank]]
        self._outliers.fill(len(self._listed), partial(self._cells, self.scores, self._listed))
        self.marks.clear()
        self._record.say("")
        if not self._map_due.isActive():
            self._map_due.start(MAP_DELAY)

    def _show_percent(self, percent: float) -> None:
        """Rounded up, since a percent's count is rounded down."""
        steps = 10 ** self._percent.decimals()
        with QSignalBlocker(self._percent):
            self._percent.setValue(ceil(percent * steps / ROUNDED_UP) / steps)

    def _show_threshold(self) -> None:
        threshold = self.scores.threshold_to_repeat(self.verdicts)
        self._threshold.setText("" if threshold is None else self._wording.score(threshold, 14))

    def _hint_for(self, verdicts: Verdicts) -> str:
        if self.scores.obstacle:
            return self.scores.obstacle
        if verdicts is self.scores.stored:
            return tr("Drag the dashed line, or type a percent or a threshold. Drag over the bars to select.")
        sentences = [self._why_not_kept() or tr("This is a trial. The layer changes only if you keep it.")]
        if self.scores.group_fields:
            is_dragged = verdicts.percent is None
            sentences.append(tr("This threshold is for all groups.") if is_dragged else tr("The percent is per group."))
        return " ".join(filter(None, sentences))

    def _why_not_kept(self) -> str:
        if self.scores.is_local and not self.scores.distances and self.result.column_name("OUT_DIST"):
            return tr(
                "To keep this threshold, run again with it. OUT_DIST cannot be worked out here: the run had a "
                "reference layer, or the layer has changed since."
            )
        return why_read_only(self.layer)

    def _draw_map(self) -> None:
        if self.verdicts is self.scores.stored:
            self._take_trial_off_map()
        elif self.result.is_spatial:
            show_trial(self.canvas, self.layer, self.result, self.scores, self.verdicts)

    def _take_trial_off_map(self) -> None:
        self._map_due.stop()
        end_trial(self.canvas, self._layer_id)

    # The report

    def _save_report(self) -> None:
        from .shown_report import ShownReport  # which needs all that a run does

        suggested = self.layer.name().replace(":", "") + ".html"
        path, _ = QFileDialog.getSaveFileName(self, tr("Save report"), suggested, tr("HTML files") + " (*.html)")
        if not path:
            return
        source = tr("The scores are those of “{layer}”, and the threshold is that of the panel.")
        remarks = [self._wording.legend(self.verdicts) + ".", source.format(layer=self.layer.name())]
        try:
            report = ShownReport(self.layer, self.result, self.scores, self.verdicts, remarks)
        except QgsProcessingException as error:
            self._show_report_failure(str(error))
            return
        self._hint.say(tr("Making the report") + "…")
        is_html = Path(path).suffix.lower() in (".html", ".htm")
        self._reporter.start(partial(report.save, Path(path if is_html else f"{path}.html")), reads_features=True)

    def _show_report_saved(self, path: Path) -> None:
        self._hint.say(tr("The report is saved as {file}.").format(file=path))

    def _show_report_failure(self, error: str) -> None:
        self._hint.say(tr("The report could not be saved: {error}").format(error=error))

    # The selection

    def _select_bar(self, bar: int) -> None:
        ids = self.scores.ids
        is_outlier = self.verdicts.is_outlier
        self.layer.selectByIds((ids[is_outlier], ids[~is_outlier], self.scores.skipped_ids)[bar].tolist())

    def _select_range(self, low: float, high: float) -> None:
        is_in_range = (low <= self.scores.values) & (self.scores.values <= high)
        self.layer.selectByIds(self.scores.ids[is_in_range].tolist())

    @pyqtSlot()  # so that Qt does not turn a million ids into arguments
    def _show_selection(self) -> None:
        if self.body.isEnabled():
            self._histogram.show_selection(np.isin(self.scores.ids, self.layer.selectedFeatureIds()))

    # The list

    def _cells(self, scores: Scores, rows: np.ndarray, position: int) -> list[str]:
        row = rows[position]
        rank = "" if np.isnan(scores.ranks[row]) else number(scores.ranks[row])
        group = scores.groups[scores.group_of_row[row]]
        return [rank, scores.names[row], group.label, self._wording.score(scores.values[row]), scores.descriptions[row]]

    def _zoom_to(self, position: int) -> None:
        row = self._listed[position]
        _, name, group, _, description = self._cells(self.scores, self._listed, position)
        nearest = self.result.text(self.layer.getFeature(int(self.scores.ids[row])), "NEAREST")
        parts = [name, group, description, nearest and tr("Nearest") + f": {nearest}"]
        self._record.say(" · ".join(filter(None, parts)))  # in full, since the list cuts its texts short
        crs = self.result.crs
        geometry = geometry_of(self.layer, self.scores, row)
        self.marks.clear()
        on_map = self.marks.on_map(geometry, crs)
        if not on_map:
            return
        k = neighbor_count(self.result)
        around = nearest_in_layer(self.layer, self.result, self.scores, row, max(k, FEWEST_IN_VIEW))
        neighbours = around[:k]
        if "REFERENCE" in self.result.settings:
            neighbours = nearest_in_reference(geometry, self.result, self.scores, row)
        for neighbour in filter(None, (self.marks.on_map(each, crs) for each in neighbours)):
            self.marks.add(neighbour, NEIGHBOUR, is_square=True)
        self.marks.add(on_map, CHOSEN)
        reaches = [geometry.distance(each) for each in around + neighbours]
        if not self.scores.is_local:  # the project may lack the reference
            reaches.append(in_units_of(crs, self.scores.values[row]))
        self.marks.zoom_to([on_map.boundingBox(), *self.marks.around(geometry, crs, max(reaches, default=0))])


def _captioned(text: str, box: QWidget) -> tuple[QLabel, QWidget]:
    caption = QLabel(text)
    caption.setBuddy(box)
    caption.setFixedWidth(caption.sizeHint().width())
    return caption, box
