"""The fields that an algorithm adds, to a layer and to a data frame alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Values(Protocol):
    """An array, or something that computes a part of one when it is asked."""

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Column:
    """A field to add, with a value for each row. It is NULL where `known` is false."""

    name: str
    kind: type[int | float | str]
    values: Values
    known: np.ndarray


def measured(name: str, values: np.ndarray) -> Column:
    """A column of decimal numbers, NULL where they are NaN."""
    return Column(name, float, values, ~np.isnan(values))


def counted(name: str, values: np.ndarray, known: np.ndarray | None = None) -> Column:
    """A column of whole numbers."""
    return Column(name, int, values, np.ones(len(values), bool) if known is None else known)


def repeated(text: str | None, count: int) -> np.ndarray:
    """Values for `texts`. `np.full` would make a copy of the text for every row."""
    return np.array([text], object).repeat(count)


def texts(name: str, values: np.ndarray) -> Column:
    """A column of text, NULL where the values are None."""
    return Column(name, str, values, values.astype(bool))
