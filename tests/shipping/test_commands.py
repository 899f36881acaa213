"""Every command in the README and the manual runs."""

import re
from pathlib import Path

import pytest
from desktop import ROOT, make_profile
from qgis.core import QgsRasterLayer, QgsVectorLayer
from support.commands import commands_in, make_inputs, review
from support.layers import qgis_process

PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
COMMANDS = {name: commands_in(page) for name, page in sorted(PAGES.items())}
RUNS = {name: [words for words in commands if words[0] == "qgis_process"] for name, commands in COMMANDS.items()}


def outputs_of(words):
    """The files that a command writes. A model names its outputs as step:output."""
    return [Path(found[1]) for word in words if (found := re.fullmatch(r"(?:OUTPUT\w*|\w+:\w+)=(.+)", word))]


def has_content(path):
    if path.suffix == ".html":
        return "</h1>" in path.read_text(encoding="utf-8")
    if path.suffix == ".tif":
        return QgsRasterLayer(str(path)).width() > 0
    return QgsVectorLayer(str(path)).featureCount() > 0


@pytest.mark.parametrize("page", [name for name in RUNS if RUNS[name]])
def test_the_commands_of_a_page_run_in_order_and_fill_their_outputs(page, qgis_app, tmp_path):
    make_inputs(tmp_path)
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    for words in RUNS[page]:
        run = qgis_process(*words[1:], cwd=tmp_path)
        assert run.returncode == 0, (words, run.stderr)
        assert "Traceback" not in run.stderr
        outputs = [tmp_path / path for path in outputs_of(words)]
        assert outputs or words[1] != "run"
        assert [path for path in outputs if not has_content(path)] == []
        if "spatialoutliers:misplacedrecords" in words:
            review(outputs[0])


def test_the_command_that_enables_the_plugin_does_so(tmp_path):
    (command,) = set(re.findall(r"qgis_process (plugins enable \w+)", "".join(PAGES.values())))
    environment = make_profile(tmp_path, enabled=False)
    qgis_process(*command.split(), env=environment, check=True)
    assert "spatialoutliers:globaloutliers" in qgis_process("list", env=environment, check=True).stdout


def test_every_other_command_is_run_elsewhere():
    others = {" ".join(words[:2]) for commands in COMMANDS.values() for words in commands if words[0] != "qgis_process"}
    by_test_packages = {"git archive", "pip install"}
    assert others <= by_test_packages | {"scripts/dev demo", "scripts/dev test"}  # which .ci/run runs


def test_every_development_command_that_is_named_exists():
    named = set(re.findall(r"scripts/dev (\w+)", "".join(PAGES.values())))
    offered = set(re.findall(r"^  (\w+) ", (ROOT / "scripts/dev").read_text(encoding="utf-8"), re.MULTILINE))
    assert {"demo", "test"} <= named <= offered
