"""Running an algorithm for a benchmark: by `processing.run`, or as the program `qgis_process`."""

import os
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from uuid import uuid4

GLOBAL = "spatialoutliers:globaloutliers"
LOCAL = "spatialoutliers:localoutliers"
MISPLACED = "spatialoutliers:misplacedrecords"
APPLY = "spatialoutliers:applydecisions"
SITES = "spatialoutliers:suggestsites"
COPY = "native:addautoincrementalfield"

IN_DIALOG = Path(__file__).with_name("in_dialog.py")  # for `run_in_desktop`
WARM_UP_ROWS = 500


def command(algorithm, **parameters):
    settings = (f"{name}={value}" for name, value in parameters.items())
    return [os.environ["QGIS_PROCESS"], "run", algorithm, "--", *settings]


def program(words, environment=None):
    return partial(subprocess.run, words, check=True, capture_output=True, env=environment)


@cache
def started_qgis():
    """Returns the module `processing`, and what must stay alive for it."""
    from qgis.core import QgsApplication

    from spatial_outliers.algorithms.provider import Provider

    application = QgsApplication([], False)
    application.initQgis()
    sys.path.append(str(Path(application.pkgDataPath(), "python", "plugins")))
    import processing
    from qgis.analysis import QgsNativeAlgorithms

    providers = [Provider(), QgsNativeAlgorithms()]
    for provider in providers:
        application.processingRegistry().addProvider(provider)
    return processing, application, providers


def in_qgis(algorithm, parameters, warm_up):
    """A run by `processing.run`, after one with the parameters `warm_up` that has loaded the libraries."""
    processing, *_ = started_qgis()
    processing.run(algorithm, renamed(warm_up))
    results = []  # so that freeing a temporary layer is not timed
    return lambda: results.append(processing.run(algorithm, renamed(parameters)))


def renamed(parameters):
    """With a new name for the output, so that no run has to replace that of another."""
    return {**parameters, "OUTPUT": parameters["OUTPUT"].format(name=f"out_{uuid4().hex[:8]}")}


def review_of(layer):
    review = layer.with_name(f"review_of_{layer.name}")
    program(command(MISPLACED, INPUT=layer, OUTPUT=review))()
    return review
