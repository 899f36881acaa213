"""The small widgets that the pages share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from html import escape
from typing import Any, Optional

from qgis import processing
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

OnEdit = Optional[Callable[[int, str], None]]  # gets the row, and what the user has typed into its last cell

# Half of a Processing dialog is Python's. Unless something holds on to that, its Run button soon does nothing.
_open_dialogs: list[Any] = []


class Sentence(QLabel):
    """Wrapped text that is never taken for HTML. It takes no room while it is empty."""

    def __init__(self, name: str = "", style: str = "") -> None:
        super().__init__()
        self.setObjectName(name)
        self.setStyleSheet(style)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)  # else one long word would widen the dock
        self.hide()

    def say(self, text: str) -> None:
        self.setText(text)
        self.setVisible(bool(text))


def button(name: str, text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setObjectName(name)
    made.setToolTip(tip)
    made.setMinimumWidth(made.fontMetrics().horizontalAdvance(text) + 12)
    made.clicked.connect(lambda: action())
    return made


def text_box(name: str, on_done: Callable[[], object]) -> QLineEdit:
    """`on_done` is called on Enter, and when the user leaves the box."""
    made = QLineEdit()
    made.setObjectName(name)
    made.setStyleSheet("color: palette(text)")  # or its hint keeps the faint colour that it had while disabled
    made.editingFinished.connect(on_done)
    return made


def open_dialog(algorithm: str, **parameters: object) -> Any:
    dialog: Any = processing.createAlgorithmDialog(f"spatialoutliers:{algorithm}", parameters)
    _open_dialogs[:] = [*(each for each in _open_dialogs if not sip.isdeleted(each)), dialog]
    dialog.show()
    return dialog


def timer(parent: QObject, action: Callable[[], object]) -> QTimer:
    """It acts once, however often it was started, and never after its parent has gone."""
    made = QTimer(parent)
    made.setSingleShot(True)
    made.timeout.connect(action)
    return made


def stack(parent: QWidget, *parts: QWidget | Sequence[QWidget]) -> QVBoxLayout:
    """Lay the parts out from the top down, without margins. The widgets of a list go side by side."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            row = QHBoxLayout()
            layout.addLayout(row)
            for widget in part:
                row.addWidget(widget)
    return layout


class Rows(QTableView):
    """A list with columns. It asks only for the rows in view, so it may have millions."""

    chosen = pyqtSignal(int)  # by the user or by `choose`

    def __init__(self, name: str, headings: Sequence[str], widths: Sequence[int], on_edit: OnEdit = None) -> None:
        """`widths` are in characters. The columns with 0 share the rest."""
        super().__init__()
        self.setObjectName(name)
        self._model = _Cells(self, headings, on_edit)
        self.setModel(self._model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked | QAbstractItemView.EditTrigger.EditKeyPressed)

        row_height = self.fontMetrics().height() + 6
        self.setMinimumHeight(3 * row_height)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(row_height)
        self.verticalHeader().setDefaultSectionSize(row_height)
        header = self.horizontalHeader()
        header.setVisible(any(headings))
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for column, width in enumerate(widths):
            if width:
                header.resizeSection(column, width * self.fontMetrics().horizontalAdvance("0") + 10)
            else:
                header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().currentRowChanged.connect(self._announce)

    @property
    def row(self) -> int:
        """The chosen one, or -1."""
        return self.currentIndex().row()

    def fill(self, count: int, cells: Callable[[int], Sequence[str]]) -> None:
        """Show this many rows, of which none is chosen."""
        self._model.beginResetModel()
        self._model.count = count
        self._model.cells = cells
        self._model.endResetModel()

    def choose(self, row: int) -> None:
        if row == self.row:
            self.chosen.emit(row)
        elif 0 <= row < self._model.count:
            self.setCurrentIndex(self._model.index(row, 0))

    def mousePressEvent(self, event: Any) -> None:
        """A choice may resize the list, so that another row comes under the mouse. The press alone counts."""
        index = self.indexAt(event.pos())
        if index.row() == self.row:
            self._announce(index)
        super().mousePressEvent(event)
        self.setCurrentIndex(self.currentIndex())  # which selects its row

    def mouseMoveEvent(self, event: Any) -> None:
        """Dragging chooses nothing."""

    def keyboardSearch(self, search: str | None) -> None:
        """Qt would jump to a row that starts with a mistyped key, and the next key would decide that row."""

    def focusInEvent(self, event: Any) -> None:
        """Qt would choose the first row, and so move the map unasked."""
        self.viewport().update()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())

    def _announce(self, current: QModelIndex) -> None:
        if current.isValid():
            self.chosen.emit(current.row())


class _Cells(QAbstractTableModel):
    def __init__(self, parent: QWidget, headings: Sequence[str], on_edit: OnEdit) -> None:
        super().__init__(parent)
        self._on_edit = on_edit
        self.count = 0
        self.cells: Callable[[int], Sequence[str]] = lambda row: ()
        self._headings = headings

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return self.count

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._headings)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self.cells(index.row())[index.column()]
        # A narrow column cuts its text short, so the tip has all of it. A tip is HTML.
        return f"<p>{escape(text)}</p>" if text and role == Qt.ItemDataRole.ToolTipRole else text

    def flags(self, index: QModelIndex) -> Any:
        is_editable = self._on_edit and index.column() == len(self._headings) - 1
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable if is_editable else super().flags(index)

    def setData(self, index: QModelIndex, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if self._on_edit and value != self.data(index):
            self._on_edit(index.row(), value.strip())
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headings[section] if is_heading else None
