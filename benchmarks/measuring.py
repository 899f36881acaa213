"""Timing jobs against each other, each in a process of its own so that its peak memory is its own."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gigabytes: float
    processor_seconds: float  # of all its threads and programs; a busy machine changes these least


def _processor_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def cost_of(prepare, *arguments):
    """`prepare` returns the work, and only that is timed. The memory is the peak of the whole process."""
    job = prepare(*arguments)
    used_before = _processor_seconds()
    start = time.perf_counter()
    job()
    seconds = time.perf_counter() - start
    used = _processor_seconds() - used_before
    # Not getrusage, whose peak is inherited from the parent.
    kibibytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return Cost(seconds, int(kibibytes) * 1024 / 1e9, used)


def fastest(jobs, repeats=3):
    """Each job is a function that prepares and returns the work, and its arguments. They take turns."""
    costs = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, (prepare, *arguments) in jobs.items():
            # Not multiprocessing.Pool: inside its workers, scikit-learn falls back to one core.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                costs[name].append(pool.submit(cost_of, prepare, *arguments).result())
    return {name: min(measured) for name, measured in costs.items()}


def show(what, numerator, denominator, target, unit="s"):
    print(
        f"{what:58}{numerator / denominator:6.2f}  ({numerator:.2f} / {denominator:.2f} {unit}; target {target})",
        flush=True,
    )


def print_heading(*names):
    """Start a table in Markdown, as the manual has them."""
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells):
    texts = (format(cell, {int: ",", float: ".2f"}.get(type(cell), "")) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
