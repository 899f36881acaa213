"""A run with a report, and what its page says."""

import base64
import re
from html.parser import HTMLParser
from pathlib import Path

from .layers import Run


class Page(HTMLParser):
    def __init__(self, kind, source, **parameters):
        super().__init__()
        self.run = Run(kind, source, OUTPUT_REPORT="TEMPORARY_OUTPUT", **parameters)
        self.html = Path(self.run["OUTPUT_REPORT"]).read_text(encoding="utf-8")
        self.tags, self.texts = [], []
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def after(self, text, count):
        start = self.texts.index(text) + 1
        return self.texts[start : start + count]

    @property
    def images(self):
        return [attributes for tag, attributes in self.tags if tag == "img"]

    @property
    def chart_texts(self):
        svgs = (base64.b64decode(image["src"].partition(",")[2]).decode() for image in self.images)
        return [text for svg in svgs for text in re.findall(r"<!-- (.*?) -->", svg)]
