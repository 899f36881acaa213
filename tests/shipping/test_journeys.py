"""The stories of the walk-through and of the panel, each in a desktop of its own."""

import ast
from pathlib import Path

import pytest
from desktop import run_in_desktop
from qgis.core import Qgis

# The scripts can be imported only inside the desktop.
STORIES = {
    node.name: script
    for script in Path(__file__).parent.glob("*journeys.py")
    for node in ast.parse(script.read_bytes()).body
    if isinstance(node, ast.FunctionDef) and node.name.startswith("story_")
}


@pytest.mark.parametrize("story", sorted(STORIES))
def test_a_user_gets_to_the_last_output(story, tmp_path):
    if "field_pickers" in story and Qgis.versionInt() < 34400:
        pytest.skip("Before QGIS 3.44 the dialog does not tell an algorithm that its input has changed")
    assert run_in_desktop(STORIES[story], story, tmp_path) == "finished"
