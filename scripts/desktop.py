"""Driving the real QGIS desktop, for the tests and for the manual's pictures."""

import json
import os
import shutil
import subprocess
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
SETTINGS = """[PythonPlugins]
processing=true
{enabled}
[app]
plugin-manager\\automatically-check-for-updates=false
[plugins]
automatically-check-for-updates=false
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
[fonts]
downloadMissingFonts=false
[locale]
overrideFlag=true
userLocale={locale}
"""


def make_profile(folder, locale="en_US", enabled=True):
    """A profile in which nothing goes online. Returns the environment that selects it."""
    settings = Path(folder, "profiles/default/QGIS")
    settings.mkdir(parents=True)
    for name in ("QGIS3.ini", "QGIS4.ini"):
        (settings / name).write_text(SETTINGS.format(locale=locale, enabled="spatial_outliers=true" if enabled else ""))
    return {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(folder), "QGIS_OPTIONS_PATH": str(folder)}


def run_in_desktop(script, *arguments, **profile):
    """Start QGIS, call `main(*arguments)` of the script there, and return what that returns."""
    with TemporaryDirectory() as folder:
        environment, outcome, code = (
            make_profile(folder, **profile),
            Path(folder, "outcome.json"),
            Path(folder, "code.py"),
        )
        code.write_text(
            f"import sys\nsys.path.insert(0, {str(ROOT / 'scripts')!r})\nimport desktop\n"
            f"desktop.serve({str(script)!r}, {list(map(str, arguments))!r}, {str(outcome)!r})\n"
        )
        words = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", folder, "--code", str(code)]
        if shutil.which("xvfb-run"):
            words = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1400x1000x24", *words]
            environment["QT_QPA_PLATFORM"] = "xcb"
        run = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=300)
        answer = json.loads(outcome.read_text()) if outcome.exists() else {"error": run.stderr}
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return answer["result"]


def serve(script, arguments, outcome):
    """The other end of `run_in_desktop`, inside QGIS."""
    import runpy

    from qgis.PyQt.QtCore import QTimer

    def call():
        try:
            answer = {"result": runpy.run_path(script)["main"](*arguments)}
        except Exception:
            answer = {"error": traceback.format_exc()}
        Path(outcome).write_text(json.dumps(answer))
        os._exit(0)  # quitting properly would ask whether to save the project

    QTimer.singleShot(0, call)


def wait_until(condition, seconds=60):
    from qgis.PyQt.QtCore import QCoreApplication

    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "QGIS did not get there in time"
        QCoreApplication.processEvents()
        time.sleep(0.01)


def pause(seconds):
    until = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > until)


def open_dialog(name, **parameters):
    import processing

    dialog = processing.createAlgorithmDialog(f"spatialoutliers:{name}", parameters)
    dialog.resize(980, 720)
    dialog.show()
    pause(0.3)
    return dialog


def press_run(dialog):
    finished = []
    dialog.algorithmFinished.connect(lambda succeeded, _: finished.append(succeeded))
    dialog.runButton().click()
    wait_until(lambda: finished)
    pause(0.3)
    return finished[0]


def run_dialog(name, **parameters):
    """Return the layers that the run loads, by name."""
    from qgis.core import QgsProject

    before, dialog = set(QgsProject.instance().mapLayers()), open_dialog(name, **parameters)
    assert press_run(dialog)
    dialog.close()
    return {layer.name(): layer for key, layer in QgsProject.instance().mapLayers().items() if key not in before}


def decide_in_form(layer, feature, choice):
    """Pick an entry of the DECISION drop-down, and return the open form."""
    from qgis.gui import QgsAttributeDialog
    from qgis.PyQt.QtWidgets import QComboBox

    form = QgsAttributeDialog(layer, feature, False)
    form.show()
    form.findChild(QComboBox, "DECISION").setCurrentIndex(1 + ("keep", "move", "remove").index(choice))
    return form
