"""Every module imports under PyQt6."""

from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FILES = [
    *ROOT.glob("*.py"),
    *(path for top in ("algorithms", "panel", "report", "core") for path in (ROOT / top).rglob("*.py")),
]
MODULES = sorted(".".join(("spatial_outliers", *path.relative_to(ROOT).with_suffix("").parts)) for path in FILES)


@pytest.mark.parametrize("module", [name.removesuffix(".__init__") for name in MODULES])
def test_a_module_imports(module):
    assert import_module(module).__name__ == module
