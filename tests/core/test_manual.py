"""The examples of docs/python.md."""

import os
import re
import subprocess
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
(ON_DASK,) = (example for example in EXAMPLES if "import dask" in example)


@pytest.mark.parametrize("example", [each for each in EXAMPLES if each != ON_DASK], ids=lambda text: text.split()[1])
def test_the_example_runs_and_its_assertions_hold(example, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert "assert" in example
    exec(example, {})


def test_a_cluster_of_two_processes_gives_the_answers_of_a_single_run(tmp_path):
    words = [os.environ["DASK_PYTHON"], Path(__file__).with_name("on_a_cluster.py"), ON_DASK]
    environment = {"PYTHONPATH": os.environ["QGIS_PLUGINPATH"]}
    run = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.stdout.split() == ["local", "same", "global", "same"], run.stderr
