"""The frame of every report: its finding, its own sections, and how to repeat the run."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Callable
from xml.etree.ElementTree import tostring  # nosec B405: builds markup, parses none

import numpy as np

from .. import about
from ..core import progress
from ..language import tr
from .markup import element, section
from .overview import Coastlines
from .stories.base import Story


@dataclass(frozen=True)
class Host:
    """What only the program that ran the analysis knows."""

    program: str
    command: Sequence[str]  # up to the arguments; empty if there is none
    arguments: Mapping[str, object]
    labels: Callable[[np.ndarray], tuple[str, list[str]]]  # a heading, and a name for each of these rows
    coastlines: Coastlines


def render(story: Story, host: Host) -> str:
    title = story.title()
    body = [element("h1", title), element("p", story.headline(), class_="finding")]
    body += [element("p", caution, class_="caution") for caution in story.cautions()]
    for part in story.sections(host):
        body.append(part)
        progress.advance(0.3)
    settings = [element("ul", *(element("li", line) for line in story.method()))]
    if host.command:
        words = [
            *host.command,
            *(f"{name}={value}" for name, value in {**host.arguments, **story.fixed_settings()}.items()),
        ]
        advice = tr(
            "To repeat the run, give this command in the folder of the data; on Windows, in the OSGeo4W Shell. "
            "It reads whole files. For a name in <>, put that layer's path."
        )
        settings += [element("p", advice), element("pre", " ".join(map(_quoted, words)))]
    body.append(section(tr("Settings"), *settings))
    footer = tr("Made on {date} with Spatial Outliers {version} in {program}.")
    body.append(element("footer", footer.format(date=date.today(), version=about.version(), program=host.program)))
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", (about.RESOURCES / "report.css").read_text(encoding="utf-8")),
    )
    # Each translation names its own language.
    page = element("html", head, element("body", element("main", *body)), lang=tr("en"))
    return "<!DOCTYPE html>\n" + tostring(page, encoding="unicode", method="html")


def _quoted(word: str) -> str:
    """Windows's shell knows only double quotes, and splits a batch file's arguments at = and commas too."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w:.-]+", word) else '"' + word.replace('"', '""') + '"'
