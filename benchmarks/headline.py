"""Five jobs, each beside what a user would do without the plugin; and a first run beside that of another checkout."""

import compileall
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from scripts.desktop import ROOT, run_in_desktop
from spatial_outliers import core

from . import inputs
from .in_qgis import GLOBAL, IN_DIALOG, LOCAL, MISPLACED, WARM_UP_ROWS, in_qgis
from .measuring import fastest, print_heading, print_row
from .shapes import clustered

MILLION = 1_000_000
JOIN = "native:joinbynearest"


def scikit_learn():
    from sklearn.neighbors import LocalOutlierFactor  # here, to keep it out of our memory figures

    return LocalOutlierFactor(n_neighbors=20, n_jobs=-1)


def their_fit():
    points = clustered(MILLION)
    model = scikit_learn().fit(points[:WARM_UP_ROWS])
    return lambda: model.fit(points)


def our_fit(neighbors):
    points = clustered(MILLION)
    core.local_outliers(points[:WARM_UP_ROWS], neighbors)  # which loads SciPy
    return lambda: core.local_outliers(points, neighbors).inlier_distances  # the plugin always asks for those


def their_script(source):
    import geopandas

    model = scikit_learn()

    def script():
        frame = geopandas.read_file(source, engine="pyogrio")
        frame["OUTLIER"] = model.fit_predict(frame.get_coordinates().to_numpy()) < 0
        frame["LOF"] = -model.negative_outlier_factor_
        frame.to_file(source.with_name(f"script{os.getpid()}.gpkg"), engine="pyogrio")

    return script


def file_to_file(algorithm, layers, **settings):
    """A job for `fastest`. `layers` are the input, and a small one to warm up on."""
    runs = [{"INPUT": str(layer), "OUTPUT": f"{layer.parent}/{{name}}.gpkg", **settings} for layer in layers]
    if algorithm == JOIN:
        runs = [run | {"INPUT_2": run["INPUT"]} for run in runs]
    return in_qgis, algorithm, *runs


def print_job(what, beside, ours, theirs, must, aim):
    ratios = theirs.seconds / ours.seconds, theirs.processor_seconds / ours.processor_seconds
    memory = f"{ours.gigabytes:.1f} / {theirs.gigabytes:.1f}"
    print_row(what, beside, f"{ours.seconds:.2f} / {theirs.seconds:.2f}", memory, *ratios, must, aim)


def jobs():
    """Neither side's time includes starting QGIS or loading libraries."""
    print_heading("Job", "Beside", "Seconds", "GB", "Times as fast", "In CPU time", "Must", "Aim")
    theirs, ours, search = fastest({"theirs": (their_fit,), "ours": (our_fit, 20), "search": (our_fit, None)}).values()
    print_job("Local outliers, k = 20, a million points in memory", "scikit-learn on all cores", ours, theirs, "4", "6")
    print_job("The same, with the whole search", "One scikit-learn fit", search, theirs, "3", "5")

    with TemporaryDirectory() as name:
        folder = Path(name)
        small = inputs.addresses(folder, WARM_UP_ROWS)
        large = inputs.addresses(folder, MILLION)
        pair = {"ours": file_to_file(LOCAL, (large, small), NEIGHBORS=20), "theirs": (their_script, large)}
        beside = "A script with GeoPandas, pyogrio and scikit-learn"
        print_job("The same at k = 20, GeoPackage to GeoPackage", beside, *fastest(pair, 2).values(), "2.5", "4")

        for what, make, count, must, aim in (
            ("points", inputs.addresses, 200_000, "8", "15"),
            ("buildings", inputs.buildings, 100_000, "2", "4"),
        ):
            layers = [make(folder, each) for each in (count, WARM_UP_ROWS)]
            costs = fastest({algorithm: file_to_file(algorithm, layers) for algorithm in (GLOBAL, JOIN)}, 2)
            print_job(f"Global outliers, {count:,} {what}", "*Join attributes by nearest*", *costs.values(), must, aim)


def installed(checkout, plugins):
    """Copy it into a folder of plugins, compiled as after its first use. Returns the variables that select it."""
    plugin = shutil.copytree(checkout, plugins / "spatial_outliers", ignore=shutil.ignore_patterns(".*", "tests"))
    compileall.compile_dir(plugin, quiet=1)
    return {"QGIS_PLUGINPATH": str(plugins), "PYTHONPATH": f"{plugins}{os.pathsep}{os.environ['PYTHONPATH']}"}


def first_run(other=None, repeats=6):
    """From the click on Run in a QGIS that has just started, on 2,000 rows, until the report and the panel show."""
    print_heading("First run", "Seconds", *(("The other", "Ratio", "In CPU time", "At most") if other else ()))
    with TemporaryDirectory() as name:
        folder = Path(name)
        layer = inputs.converted(inputs.towns(folder, 2000), ".gpkg")
        checkouts = [installed(path, folder / side) for side, path in (("this", ROOT), ("other", other)) if path]

        def timed(algorithm, variables):
            with patch.dict(os.environ, variables):
                (run,) = run_in_desktop(IN_DIALOG, algorithm, layer)
            assert run["has_panel"]
            return run["seconds"], run["processor"]

        for algorithm in (GLOBAL, LOCAL, MISPLACED):
            turns = [[timed(algorithm, variables) for variables in checkouts] for _ in range(repeats)]
            (seconds, used), *others = map(min, zip(*turns))
            beside = [(their, seconds / their, used / their_used, "1.2") for their, their_used in others]
            print_row(algorithm.partition(":")[2], seconds, *(beside[0] if other else ()))
