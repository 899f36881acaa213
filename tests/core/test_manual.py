import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"## ([^\n]*)\n\n```python\n(.*?)```", PAGE, re.DOTALL))


def test_no_example_is_missed():
    assert len(EXAMPLES) == PAGE.count("```python") > 0


@pytest.mark.parametrize("title", EXAMPLES)
def test_the_example_runs_and_its_assertions_hold(title, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert "assert" in EXAMPLES[title]
    exec(EXAMPLES[title], {})
