"""Driving the real QGIS desktop, for the tests and for the manual's pictures."""

import faulthandler
import json
import os
import shutil
import subprocess
import sys
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
LONGEST_SESSION = 240  # seconds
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
        environment = make_profile(folder, **profile)
        outcome = Path(folder, "outcome.json")
        code = Path(folder, "code.py")
        code.write_text(
            f"import sys\nsys.path.insert(0, {str(ROOT / 'scripts')!r})\nimport desktop\n"
            f"desktop.serve({str(script)!r}, {list(map(str, arguments))!r}, {str(outcome)!r})\n"
        )
        words = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", folder, "--code", str(code)]
        if shutil.which("xvfb-run"):
            words = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1400x1000x24", *words]
            environment["QT_QPA_PLATFORM"] = "xcb"
        run = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=LONGEST_SESSION + 60)
        answer = json.loads(outcome.read_text()) if outcome.exists() else {"error": run.stderr}
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return answer["result"]


def serve(script, arguments, outcome):
    """The other end of `run_in_desktop`, inside QGIS."""
    import runpy

    from qgis.PyQt.QtCore import QTimer

    def finish(**answer):
        Path(outcome).write_text(json.dumps(answer))
        os._exit(0)  # quitting properly would ask whether to save the project

    def call():
        # QGIS would show an error in a box, also one in a slot, and wait for a click.
        sys.excepthook = lambda *error: finish(error="".join(traceback.format_exception(*error)))
        # A desktop that hangs prints where, and exits.
        faulthandler.dump_traceback_later(LONGEST_SESSION, exit=True, file=sys.__stderr__)
        finish(result=runpy.run_path(script)["main"](*arguments))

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


def end_worker_threads():
    """Do at once what QGIS does when a user takes half a minute over the next step."""
    from qgis.core import QgsApplication
    from qgis.PyQt.QtCore import QThreadPool

    tasks = QgsApplication.taskManager()
    wait_until(lambda: not tasks.countActiveTasks())
    # QGIS 3.22 runs its tasks in the global pool, and later versions in a pool of their own.
    for pool in (QThreadPool.globalInstance(), *tasks.findChildren(QThreadPool)):
        wait_until(lambda pool=pool: pool.waitForDone(10))  # which also ends its idle threads


def open_dialog(algorithm, **parameters):
    """Takes the name of one of our algorithms, or a model."""
    import processing

    if isinstance(algorithm, str):
        algorithm = f"spatialoutliers:{algorithm}"
    dialog = processing.createAlgorithmDialog(algorithm, parameters)
    dialog.resize(980, 720)
    dialog.show()
    pause(0.3)
    return dialog


def press_run(dialog):
    """Wait for the run to end. If it is refused or fails, raise with what the user would read."""
    from qgis.PyQt.QtCore import Qt, QTimer
    from qgis.PyQt.QtTest import QTest
    from qgis.PyQt.QtWidgets import QApplication, QMessageBox, QTextEdit

    finished = []
    refusals = []

    def dismiss_refusal():
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox):
            refusals.append(box.text())
            box.reject()

    watch = QTimer(interval=100, timeout=dismiss_refusal)
    watch.start()
    dialog.algorithmFinished.connect(lambda succeeded, _: finished.append(succeeded))
    QTest.mouseClick(dialog.runButton(), Qt.MouseButton.LeftButton)
    watch.stop()
    assert not refusals, refusals[0]
    wait_until(lambda: finished)
    pause(0.1)
    assert finished[0], dialog.findChild(QTextEdit, "txtLog").toPlainText()


def run_dialog(algorithm, **parameters):
    """Run it and let its worker thread end. Returns the layers that the run loads, by name, without any backdrop."""
    from qgis.core import QgsProject

    before = set(QgsProject.instance().mapLayers())
    dialog = open_dialog(algorithm, **parameters)
    press_run(dialog)
    dialog.close()
    end_worker_threads()
    added = [layer for key, layer in QgsProject.instance().mapLayers().items() if key not in before]
    return {layer.name(): layer for layer in added if not layer.customProperty("spatial_outliers/backdrop")}


def decide_in_form(layer, feature, choice):
    """Pick an entry of the DECISION drop-down, and return the open form."""
    from qgis.gui import QgsAttributeDialog
    from qgis.PyQt.QtWidgets import QComboBox

    form = QgsAttributeDialog(layer, feature, False)
    form.show()
    choices = form.findChild(QComboBox, "DECISION")
    choices.setCurrentIndex(choices.findData(choice))
    return form
