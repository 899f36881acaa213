"""Timing jobs against each other, each in a process of its own so that its peak memory is its own."""

import importlib
import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASE = "7a2a8cd"  # version 1.0.0


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gigabytes: float


def _measure(prepare, arguments):
    job = prepare(*arguments)
    start = time.perf_counter()
    job()
    seconds = time.perf_counter() - start
    # Not getrusage, whose peak is inherited from the parent.
    kibibytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return Cost(seconds, int(kibibytes) * 1024 / 1e9)


def fastest(jobs, repeats=3):
    """Each job is a function that prepares and returns the work, and its arguments. They take turns."""
    costs = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, (prepare, *arguments) in jobs.items():
            # Not multiprocessing.Pool: inside its workers, scikit-learn falls back to one core.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                costs[name].append(pool.submit(_measure, prepare, arguments).result())
    return {name: min(measured) for name, measured in costs.items()}


@contextmanager
def released():
    """A temporary folder that holds version 1.0.0 as `spatial_outliers`."""
    repository = Path(__file__).resolve().parents[1]
    archive = subprocess.check_output(["git", "archive", "--prefix=spatial_outliers/", RELEASE], cwd=repository)
    with TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def core_from(folder=None):
    """This clone's core, or that in a folder from `released`. Call it in the job's own process."""
    if folder:
        sys.path.insert(0, str(folder))
        for name in [name for name in sys.modules if name.partition(".")[0] == "spatial_outliers"]:
            del sys.modules[name]
    return importlib.import_module("spatial_outliers.core")


def show(what, numerator, denominator, target, unit="s"):
    print(
        f"{what:58}{numerator / denominator:6.2f}  ({numerator:.2f} / {denominator:.2f} {unit}; target {target})",
        flush=True,
    )
