"""The manual as its window shows it. test_packages.py presses the Help buttons of an installed plugin."""

import re

import pytest
from desktop import ROOT
from qgis.PyQt.QtCore import QCoreApplication, QUrl
from qgis.PyQt.QtGui import QTextDocument
from qgis.PyQt.QtWidgets import QPushButton, QTextBrowser

from spatial_outliers.manual import ManualWindow

PAGES = sorted(path.relative_to(ROOT).as_posix() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.fixture
def window(qgis_app):
    opened = ManualWindow(None)
    opened.show()
    yield opened
    opened.close()


def browser_at(window, page):
    window.open_page(page)
    QCoreApplication.processEvents()
    return window.findChild(QTextBrowser)


def press(window, text):
    (button,) = (each for each in window.findChildren(QPushButton) if each.text() == text)
    button.click()


@pytest.mark.parametrize("page", PAGES)
def test_a_page_is_shown_whole_without_its_markup(page, window):
    markdown = (ROOT / page).read_text(encoding="utf-8")
    shown = browser_at(window, page).toPlainText()
    readable = re.sub(r"!\[[^]]*\]\([^)]*\)|(?<=\])\([^)]*\)|```\w*|^ *\d+\. ", " ", markdown, flags=re.MULTILINE)
    assert set(re.findall(r"\w+", readable.replace("`", ""))) - set(re.findall(r"\w+", shown)) == set()
    assert not re.search(r"```|\|---|\]\(|^## ", shown, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES)
def test_every_picture_is_there_and_fits_the_window(page, window):
    browser = browser_at(window, page)
    for name in re.findall(r'<img src="([^"]*)"', browser.toHtml()):
        picture = browser.document().resource(QTextDocument.ResourceType.ImageResource, QUrl(name))
        assert 0 < picture.width() < browser.viewport().width(), name


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_to_its_file_and_heading(page, window):
    links = map(QUrl, set(re.findall(r'<a href="([^"]*)"', browser_at(window, page).toHtml())))
    for link in filter(QUrl.isRelative, links):
        browser = browser_at(window, page)
        browser.anchorClicked.emit(link)
        target = (ROOT / page).parent / link.path() if link.path() else ROOT / page
        assert browser.source().toLocalFile() == str(target.resolve())
        assert target.is_file()
        assert not link.fragment() or f'<a name="{link.fragment()}">' in browser.toHtml(), link.toString()


def test_contents_lists_the_pages_and_back_returns_to_the_same_place(window):
    browser = browser_at(window, "docs/reference.md#formats")
    place = browser.verticalScrollBar().value()
    assert place > 0
    press(window, "Contents")
    assert '<a name="manual">' in browser.toHtml()
    assert '<a href="docs/walkthrough.md">' in browser.toHtml()
    press(window, "Back")
    assert browser.source().fileName() == "reference.md"
    assert browser.verticalScrollBar().value() == place
