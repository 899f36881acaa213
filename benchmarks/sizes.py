"""Every algorithm with nothing set, from small inputs to ten million rows, and in each way that a user can run it."""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from scripts.desktop import run_in_desktop
from spatial_outliers import core

from . import inputs
from .in_qgis import (
    APPLY,
    COPY,
    GLOBAL,
    IN_DIALOG,
    LOCAL,
    MISPLACED,
    SITES,
    WARM_UP_ROWS,
    command,
    program,
    renamed,
    review_of,
    started_qgis,
)
from .measuring import fastest, print_heading, print_row

SIZES = (2000, 100_000, 1_000_000)
IN_PANEL = IN_DIALOG.with_name("in_panel.py")
FUNCTIONS = {
    GLOBAL: core.global_outliers,
    LOCAL: core.local_outliers,
    MISPLACED: core.misplaced_records,
    SITES: core.suggest_sites,
}


def in_python(function, path):
    import geopandas

    frame = geopandas.read_file(path)
    function(frame[:WARM_UP_ROWS])
    return partial(function, frame)


def interfaces(*sizes):
    """The dialog makes a temporary layer and the report, `qgis_process` a GeoPackage, and Python writes nothing."""
    print_heading("Algorithm", "Rows", "The dialog", "QGIS frozen", "qgis_process", "Python")
    with TemporaryDirectory() as name:
        folder = Path(name)
        small = inputs.roadkill(folder, WARM_UP_ROWS)
        for count in sizes or SIZES:
            layer = inputs.roadkill(folder, count)
            for algorithm in (COPY, *FUNCTIONS, APPLY):
                warm_up, source = map(review_of, (small, layer)) if algorithm == APPLY else (small, layer)
                _, in_dialog = run_in_desktop(IN_DIALOG, algorithm, warm_up, source)
                given = renamed({"INPUT": source, "OUTPUT": f"{folder}/{{name}}.gpkg"})
                jobs = {"program": (program, command(algorithm, **given))}
                if algorithm in FUNCTIONS:
                    jobs["python"] = (in_python, FUNCTIONS[algorithm], layer)
                seconds = [cost.seconds for cost in fastest(jobs, repeats=1).values()]
                print_row(algorithm.partition(":")[2], count, in_dialog["seconds"], in_dialog["frozen"], *seconds)


def review(*sizes):
    """A month's work in the panel, on a table with towns."""
    print_heading("Step", "Rows", "Seconds", "QGIS frozen")
    for count in sizes or SIZES:
        with TemporaryDirectory() as folder:
            for step, *seconds in run_in_desktop(IN_PANEL, inputs.shops(Path(folder), count), folder):
                print_row(step, count, *seconds)


def watched_run(algorithm, parameters):
    """A run that prints the longest time in which it would not have heard Cancel."""
    processing, *_ = started_qgis()
    from qgis.core import QgsProcessingFeedback

    def run():
        feedback = QgsProcessingFeedback()
        moments = []
        # Cancel is looked at with every call, though QGIS passes on only those that move the bar.
        feedback.setProgress = lambda percent: moments.append((percent, time.perf_counter()))
        processing.run(algorithm, parameters, feedback=feedback)
        percents, seconds = np.transpose(moments)
        waits = np.diff(seconds)
        print(f"longest wait for Cancel: {waits.max():.1f} s, at {percents[waits.argmax()]:.0f} %", flush=True)

    return run


def marathon(rows=10_000_000):
    """Memory and Cancel, with nothing set."""
    with TemporaryDirectory() as folder:
        table = inputs.towns(Path(folder), rows)
        review = Path(folder, "review.gpkg")
        runs = [
            (LOCAL, table, Path(folder, "local.gpkg")),
            (MISPLACED, table, review),
            (APPLY, review, Path(folder, "cleaned.gpkg")),
        ]
        for algorithm, source, target in runs:
            job = (watched_run, algorithm, {"INPUT": str(source), "OUTPUT": str(target)})
            (cost,) = fastest({algorithm: job}, repeats=1).values()
            what = f"{algorithm}, {source.suffix} to {target.suffix}"
            print(f"{what}: {cost.seconds:.0f} s, {cost.gigabytes:.2f} GB (target under 5)", flush=True)
