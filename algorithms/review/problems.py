"""Stopping a run over records that cannot be dealt with, and naming them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...language import number, shortened, tr
from ..compat import QgsProcessingException
from ..read.points import PointReader

MOST_NAMED = 5


class RecordError(Exception):
    """What is wrong with one record, and the remedy. `{record}` in its text stands for the record's name."""


def stop_for(errors: dict[int, RecordError], reader: PointReader) -> None:
    """Raise if there are any. They are by row."""
    if not errors:
        return
    rows = sorted(errors)[:MOST_NAMED]
    lines = [str(errors[row]).replace("{record}", name, 1) for row, name in zip(rows, named(rows, reader))]
    if len(errors) > len(rows):
        lines.append(tr("Further records with a problem: {count}.").format(count=number(len(errors) - len(rows))))
    raise QgsProcessingException("\n".join([tr("In “{layer}”:").format(layer=reader.source.name), *lines]))


def named(rows: Sequence[int], reader: PointReader) -> list[str]:
    """Such as: site “Mill pond”."""
    heading, names = reader.names(np.array(rows))
    return [f"{heading} “{shortened(name)}”" for name in names]
