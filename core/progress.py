"""Progress, cancelling and threads. They travel in a context variable, so no signature carries them.

Every step takes a share of what is left of the enclosing one, so the bar can only move forwards.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from numbers import Integral
from threading import Event
from typing import TypeVar

from .errors import InvalidArgumentError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress = Callable[[float], object]

# While other threads work, the user gets a chance to cancel this often.
WAIT_SECONDS = 0.25


@dataclass
class _Bar:
    callback: Progress | None = None
    threads: int | None = None
    position: float = 0.0
    end: float = 1.0  # of the current step
    is_in_task: bool = False  # of `parallel`


_bar: ContextVar[_Bar | None] = ContextVar("bar", default=None)


@contextmanager
def reporting(callback: Progress | None, workers: int | None) -> Iterator[None]:
    """`callback` receives the fraction done, always on this thread, and cancels by raising."""
    if workers is not None and not (isinstance(workers, Integral) and workers >= -1):
        raise InvalidArgumentError(f"workers must be a number of threads, or -1 for all cores, not {workers!r}.")
    token = _bar.set(_Bar(callback, None if workers == -1 else workers))
    try:
        yield
        advance(1)
    finally:
        _bar.reset(token)


def advance(fraction: float) -> None:
    """Move on by this fraction of what is left of the current step, and give the user a chance to cancel."""
    bar = _bar.get()
    if bar and bar.callback:
        bar.position += min(fraction, 1) * (bar.end - bar.position)
        bar.callback(bar.position)


def allow_cancel() -> None:
    """Give the user a chance to cancel, without moving the bar."""
    advance(0)


@dataclass
class Countdown:
    """Moves the bar through the current step as rows go by. There may be more or fewer than were expected."""

    left: int

    def advance(self, rows: int) -> None:
        advance(rows / max(self.left, rows))
        self.left -= rows


@contextmanager
def share(fraction: float) -> Iterator[None]:
    """A step that takes this fraction of what is left of the current one. With 0, the bar stands still during it."""
    bar = _bar.get() or _Bar()
    outer_end = bar.end
    bar.end = bar.position + fraction * (bar.end - bar.position)
    try:
        yield
        advance(1)
    finally:
        bar.end = outer_end


def steps(items: Sequence[Item], costs: Iterable[float] | None = None) -> Iterator[Item]:
    """Make each turn of a loop a step, in proportion to its cost."""
    costs = [1] * len(items) if costs is None else list(costs)
    left = sum(costs)
    for item, cost in zip(items, costs):
        with share(cost / left if cost < left else 1):
            yield item
        left -= cost


def parallel(task: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """Run `task` on every item. Threads suffice because numpy and the KD-tree release the GIL.

    A task does not move the bar, but it is cancelled wherever it calls `advance` or `allow_cancel`.
    """
    bar = _bar.get() or _Bar()
    if bar.is_in_task:  # where a pool would only cost time
        return [task(item) for item in items]
    threads = min(len(items), thread_count())
    has_ended = Event()

    def check_cancel(_: float) -> None:
        if has_ended.is_set():
            raise CancelledError
        if bar.callback and threads == 1:
            bar.callback(bar.position)

    def quietly(item: Item) -> Outcome:
        context = copy_context()
        context.run(_bar.set, _Bar(check_cancel, threads=1, is_in_task=True))
        return context.run(task, item)

    if threads <= 1:
        return [quietly(item) for item in steps(items)]
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(quietly, item) for item in items]
        for future in steps(futures):
            while wait([future], WAIT_SECONDS).not_done:
                allow_cancel()
            future.result()  # raises a task's error without waiting for the rest
    finally:
        has_ended.set()
        pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def slices(count: int, size: int) -> list[slice]:
    """Cut range(count) into consecutive pieces of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def thread_count() -> int:
    """How many threads the work may keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (_bar.get() or _Bar()).threads or cores or 1
