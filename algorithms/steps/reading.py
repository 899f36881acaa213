"""Reading the inputs of a run."""

from __future__ import annotations

from ...core import progress
from ...core.records import Records
from ...core.space.area import Area
from ...report.summary import Names, Summary
from ..output.table import extended
from ..output.transaction import Transaction
from ..read import shapes
from ..read.crs import Transformer
from ..read.records import RecordReader
from ..read.source import Source


def read_for_output(reader: RecordReader, outputs: Transaction, with_shapes: bool = False) -> Records:
    """The records that OUTPUT will hold. It is told as soon as their places can be had, to start on its index."""
    if reader.plain_table:
        outputs.expect("OUTPUT", extended(reader, []))
        return reader.read(with_shapes)
    records = reader.read(with_shapes)
    outputs.expect("OUTPUT", extended(reader, []))
    return records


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


def read_names(reader: RecordReader, summary: Summary) -> Names:
    """The names of the features that the summary lists."""
    rows = summary.listed_rows()
    if not len(rows):
        return Names("", {})
    heading, names = reader.names(rows)
    return Names(heading, dict(zip(rows.tolist(), names)))


def remarks(*readers: RecordReader | None) -> list[str]:
    """What the log should say of how these inputs were read."""
    return [remark for reader in readers if reader for remark in reader.remarks]
