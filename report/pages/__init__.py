"""The HTML page of each story: a `frame` around its own sections, built of `markup`. Its charts need matplotlib."""

from __future__ import annotations

from collections.abc import Iterator

from ..host import Host
from ..stories import MisplacedStory, ScoreStory, SitesStory, Story
from . import misplaced, scores, sites
from .frame import framed
from .markup import Element


def render(story: Story, host: Host) -> str:
    """The whole report, as one HTML text that needs no other file."""
    return framed(story, _sections(story, host), host)


def _sections(story: Story, host: Host) -> Iterator[Element]:
    if isinstance(story, ScoreStory):
        return scores.sections(story, host)
    if isinstance(story, MisplacedStory):
        return misplaced.sections(story, host)
    if isinstance(story, SitesStory):
        return sites.sections(story, host)
    raise TypeError(f"{type(story).__name__} has no page.")
