"""What every page has around its own sections: the headline, the cautions, and how to repeat the run."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from datetime import date
from xml.etree.ElementTree import tostring  # it builds markup and parses none  # nosec B405

from ... import about
from ...core import progress
from ...language import tr
from ..host import Host
from ..stories import Story
from .markup import Element, element, section


def framed(story: Story, sections: Iterable[Element], host: Host) -> str:
    body = [element("h1", story.title()), element("p", story.headline(), class_="headline")]
    body += [element("p", caution, class_="caution") for caution in story.cautions()]
    for part in sections:
        body.append(part)
        progress.advance(0.3)
    body.append(section(tr("Settings"), *_settings(story, host)))
    footer = tr("Made on {date} with Spatial Outliers {version} in {program}.")
    body.append(element("footer", footer.format(date=date.today(), version=about.version(), program=host.program)))
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", story.title()),
        element("style", (about.RESOURCES / "report.css").read_text(encoding="utf-8")),
    )
    # Each translation names its own language.
    page = element("html", head, element("body", element("main", *body)), lang=tr("en"))
    return "<!DOCTYPE html>\n" + tostring(page, encoding="unicode", method="html")


def _settings(story: Story, host: Host) -> Iterator[Element]:
    yield element("ul", *(element("li", line) for line in story.method()))
    if not host.command:
        return
    advice = tr(
        "To repeat the run, give this command in the folder of the data; on Windows, in the OSGeo4W Shell. "
        "It reads whole files. For a name in <>, put that layer's path."
    )
    yield element("p", advice)
    arguments = {**host.arguments, **story.fixed_settings()}
    words = [*host.command, *(f"{name}={value}" for name, value in arguments.items())]
    yield element("pre", " ".join(map(_quoted, words)))


def _quoted(word: str) -> str:
    """Windows's shell knows only double quotes, and splits a batch file's arguments at = and commas too."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w:.-]+", word) else '"' + word.replace('"', '""') + '"'
