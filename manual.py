"""The manual in a window of QGIS, which the Help buttons open.

Qt shows the Markdown pages of docs/ as they are. A browser would need them converted, and on some systems may not
read the plugin's folder.
"""

from __future__ import annotations

import re
from typing import Any

from qgis.PyQt.QtCore import QObject, Qt, QUrl, pyqtSlot
from qgis.PyQt.QtGui import (
    QColor,
    QDesktopServices,
    QIcon,
    QImage,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)
from qgis.PyQt.QtWidgets import QApplication, QDialog, QHBoxLayout, QPushButton, QTextBrowser, QVBoxLayout, QWidget

from .about import HELP_SCHEME, ICON, ROOT
from .language import tr

CONTENTS = "README.md#manual"
PICTURE_WIDTH = 720  # pixels, at most


class HelpHandler(QObject):
    """Receives the addresses that our algorithms give as their `helpUrl`, until it is removed."""

    def __init__(self, main_window: QWidget | None) -> None:
        super().__init__()
        self._main_window = main_window
        QDesktopServices.setUrlHandler(HELP_SCHEME, self._open)

    def remove(self) -> None:
        QDesktopServices.unsetUrlHandler(HELP_SCHEME)
        _close_windows()

    @pyqtSlot(QUrl)
    def _open(self, address: QUrl) -> None:
        _close_windows()
        # A modal dialog blocks every window but its own children.
        window = ManualWindow(QApplication.activeModalWidget() or self._main_window)
        window.show()
        window.open_page(f"{address.path()}#{address.fragment()}")


class ManualWindow(QDialog):
    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setObjectName("SpatialOutliersManual")
        self.setWindowTitle(tr("Spatial Outliers manual"))
        self.setWindowIcon(QIcon(ICON))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(PICTURE_WIDTH + 160, 700)
        self._browser = _Browser()

        back = QPushButton(tr("Back"))
        back.setEnabled(False)
        back.clicked.connect(self._browser.backward)
        self._browser.backwardAvailable.connect(back.setEnabled)
        contents = QPushButton(tr("Contents"))
        contents.clicked.connect(lambda: self.open_page(CONTENTS))
        buttons = QHBoxLayout()
        buttons.addWidget(back)
        buttons.addWidget(contents)
        buttons.addStretch()

        layout = QVBoxLayout(self)
        layout.addLayout(buttons)
        layout.addWidget(self._browser)
        self._browser.setFocus()

    def open_page(self, page: str) -> None:
        """`page` is a link from the plugin's folder, such as docs/reference.md#formats."""
        self._browser.follow(QUrl.fromLocalFile(f"{ROOT}/").resolved(QUrl(page)))


class _Browser(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setOpenLinks(False)
        self.anchorClicked.connect(self.follow)
        self.sourceChanged.connect(self._finish_page)

    def follow(self, link: QUrl) -> None:
        address = self.source().resolved(link)
        if address.isLocalFile():
            self.setSource(address, QTextDocument.ResourceType.MarkdownResource)
        else:
            QDesktopServices.openUrl(address)

    def loadResource(self, kind: int, name: QUrl) -> Any:
        """Shrinks a picture that is wider than the window."""
        if kind != QTextDocument.ResourceType.ImageResource:
            return super().loadResource(kind, name)
        picture = QImage(self.source().resolved(name).toLocalFile())
        density = self.devicePixelRatioF()
        width = round(min(picture.width(), PICTURE_WIDTH) * density)
        picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(density)
        return picture

    def _finish_page(self, address: QUrl) -> None:
        """Add what Qt's Markdown lacks: headings that a link can lead to, code that stands out, and ruled tables."""
        document: Any = self.document()
        editing = QTextCursor(document)
        editing.beginEditBlock()  # laid out after each change, the page loses paragraphs
        document.setDocumentMargin(20)
        for block in map(document.findBlockByNumber, range(document.blockCount())):
            if block.blockFormat().headingLevel():
                _finish_heading(block)
            elif block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeLanguage):
                _finish_code(block)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _finish_table(frame)
        editing.endEditBlock()
        self.scrollToAnchor(address.fragment())


def _finish_heading(heading: QTextBlock) -> None:
    cursor = QTextCursor(heading)
    spacing = heading.blockFormat()
    spacing.setTopMargin(20)
    spacing.setBottomMargin(8)
    cursor.setBlockFormat(spacing)

    # Named as code hosts name it, so that one link serves in both.
    name = re.sub(r"[^\w -]", "", heading.text().lower()).replace(" ", "-")
    anchor = QTextCharFormat()
    anchor.setAnchor(True)
    anchor.setAnchorNames([name])
    cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
    cursor.mergeCharFormat(anchor)


def _finish_code(line: QTextBlock) -> None:
    look = line.blockFormat()
    look.setBackground(QColor(128, 128, 128, 32))  # suits a light theme and a dark one
    QTextCursor(line).setBlockFormat(look)


def _finish_table(table: QTextTable) -> None:
    look = table.format()
    look.setBorder(1)
    look.setBorderCollapse(True)
    look.setCellPadding(5)
    look.setTopMargin(8)
    look.setBottomMargin(8)
    table.setFormat(look)


def _close_windows() -> None:
    for window in QApplication.topLevelWidgets():
        if isinstance(window, ManualWindow):
            window.close()
