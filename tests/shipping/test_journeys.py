"""The stories of the walk-through, each in a desktop of its own. They are written in journeys.py."""

import ast
from pathlib import Path

import pytest
from desktop import run_in_desktop

SCRIPT = Path(__file__).with_name("journeys.py")
# The script can be imported only inside the desktop.
FUNCTIONS = [node.name for node in ast.parse(SCRIPT.read_bytes()).body if isinstance(node, ast.FunctionDef)]


@pytest.mark.parametrize("story", [name for name in FUNCTIONS if name.startswith("story_")])
def test_a_user_gets_to_the_last_output(story, tmp_path):
    assert run_in_desktop(SCRIPT, story, tmp_path) == "finished"
