"""Reading the inputs of a run."""

from __future__ import annotations

from ...core import progress
from ...core.records import Records
from ...core.space.area import Area
from ...report.stories import Names, Story
from ..read import shapes
from ..read.crs import Transformer
from ..read.records import RecordReader
from ..read.source import Source


def read_optional(reader: RecordReader | None, with_shapes: bool = False) -> Records | None:
    """The records of an optional input, which gets half of what is left of the bar."""
    if reader is None:
        return None
    with progress.share(0.5):
        return reader.read(with_shapes)


def read_area(source: Source | None, transform: Transformer) -> Area | None:
    """The polygons of an optional input."""
    if source is None:
        return None
    with progress.share(0.01):
        return shapes.read_area(source, transform)


def read_names(reader: RecordReader, story: Story) -> Names:
    """The names of the features that the story lists."""
    rows = story.listed_rows()
    if not len(rows):
        return Names("", {})
    heading, names = reader.names(rows)
    return Names(heading, dict(zip(rows.tolist(), names)))


def remarks(*readers: RecordReader | None) -> list[str]:
    """What the log should say of how these inputs were read."""
    return [remark for reader in readers if reader for remark in reader.remarks]
