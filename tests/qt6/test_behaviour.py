"""The parts that need only Qt, at work under PyQt6, whose enums are no integers and whose events differ."""

from unittest.mock import Mock

import numpy as np
import pytest
from PyQt6.QtCore import QByteArray, QDate, QDateTime, QMetaType, QPoint, Qt, QTime, QTimeZone, QUrl
from PyQt6.QtGui import QDesktopServices, QTextDocument
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QTextBrowser, QWidget

from spatial_outliers import language, plugin
from spatial_outliers.about import HELP_SCHEME
from spatial_outliers.algorithms import attributes
from spatial_outliers.algorithms.read.layer_source import _column
from spatial_outliers.algorithms.write.values import _has_zone, _lossless_text
from spatial_outliers.core.detection import Counts
from spatial_outliers.manual import PICTURE_WIDTH, HelpHandler
from spatial_outliers.panel.layer_scores import Verdicts
from spatial_outliers.panel.score_charts import Bars, Distribution
from spatial_outliers.panel.widgets import Rows

LEFT = Qt.MouseButton.LeftButton
NOON = (QDate(2024, 6, 1), QTime(12, 0))


def shown(widget):
    widget.resize(400, 240)
    widget.show()
    widget.grab()  # which paints it
    return widget


def heard(signal):
    """A list that grows by the arguments of each emission."""
    calls = []
    signal.connect(lambda *arguments: calls.append(arguments))
    return calls


def test_the_types_of_field_are_qts_own():
    assert attributes.TEXT is QMetaType.Type.QString
    assert attributes.LONG_INTEGER is QMetaType.Type.LongLong
    assert attributes.DATE_TIME is QMetaType.Type.QDateTime


def test_null_is_missing_in_each_of_its_forms():
    features = [[None], [QDate()], [QDateTime()], [QByteArray()], [0]]
    assert _column(features, 0) == [None, None, None, None, 0]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (QDate(2024, 6, 1), "2024-06-01"),
        (QDateTime(*NOON), "2024-06-01T12:00:00"),
        (QDateTime(*NOON, QTimeZone(19_800)), "2024-06-01T12:00:00+05:30"),
        (QByteArray(b"\0\xff"), "00ff"),
    ],
)
def test_a_value_becomes_text(value, text):
    assert _lossless_text(value) == text


def test_a_moment_has_a_zone_only_if_it_was_given_one():
    assert _has_zone(QDateTime(*NOON, QTimeZone.utc()))
    assert not _has_zone(QDateTime(*NOON))


def test_a_text_that_is_not_ascii_is_translated(monkeypatch):
    application = Mock()
    application.instance().translation.return_value = "es"
    monkeypatch.setattr(plugin, "QgsApplication", application)
    loaded = plugin.SpatialOutliersPlugin(None)
    loaded.initProcessing()
    translated = language.tr("Reading the layer…")
    loaded.unload()
    assert translated == "Leyendo la capa…"


def test_a_list_shows_its_cells_and_answers_keys():
    rows = shown(Rows("list", ["Name"], [0]))
    rows.fill(3, lambda row: [f"<{row}>"])
    chosen = heard(rows.chosen)
    rows.choose(0)
    QTest.keyClick(rows, Qt.Key.Key_Down)
    assert chosen == [(0,), (1,)]
    assert rows.currentIndex().data() == "<1>"
    assert rows.currentIndex().data(Qt.ItemDataRole.ToolTipRole) == "<p>&lt;1&gt;</p>"


def test_a_bar_can_be_clicked():
    bars = Bars()
    bars.show_counts(Counts(outliers=5, inliers=95, skipped=0))
    clicked = heard(shown(bars).clicked)
    QTest.mouseClick(bars, LEFT, pos=bars.position_of(50, 1))
    assert clicked == [(1,)]


def test_the_threshold_can_be_dragged():
    scores = np.linspace(1, 10, 100)
    chart = Distribution()
    chart.can_drag = True
    chart.show_scores(scores, Verdicts(scores > 8, 8), "Score")
    dragged = heard(shown(chart).threshold_dragged)
    start, end = (QPoint(chart.position_of(score, 0).x(), chart.height() // 2) for score in (8, 5))
    QTest.mousePress(chart, LEFT, pos=start)
    QTest.mouseMove(chart, end)
    QTest.mouseRelease(chart, LEFT, pos=end)
    assert dragged[-1] == pytest.approx((5,), abs=0.1)


def test_help_opens_the_manual_at_its_heading_with_its_pictures():
    main_window = QWidget()
    handler = HelpHandler(main_window)
    QDesktopServices.openUrl(QUrl(f"{HELP_SCHEME}:docs/walkthrough.md#which-points-are-wrong"))
    QApplication.processEvents()
    browser = main_window.findChild(QTextBrowser)
    first_line = browser.cursorForPosition(QPoint(50, 10)).block().text()
    picture = browser.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("images/stations.png"))
    handler.remove()
    assert first_line == "Which points are wrong?"
    assert 0 < picture.width() <= PICTURE_WIDTH
