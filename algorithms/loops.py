"""Loops over every row, where a run spends its time."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Callable


def call_for_each(function: Callable[..., object], *arguments: Iterable[Any]) -> None:
    """Like a `for` loop, but in C, which saves a third of the time."""
    deque(map(function, *arguments), maxlen=0)


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Reading and writing make a list for each row, and no cycles. Looking for some takes a fifth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
