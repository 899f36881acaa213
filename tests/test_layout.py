"""Imports run one way: plugin → algorithms, panel → report → core."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = [
    *ROOT.glob("*.py"),
    *(path for top in ("algorithms", "panel", "report", "core") for path in (ROOT / top).rglob("*.py")),
]


def imported_files(node, path):
    """Those of our files that an import statement names."""
    if not isinstance(node, ast.ImportFrom) or not node.level:
        return set()
    module = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
    return {file_of(module / alias.name) or file_of(module) for alias in node.names}


def file_of(module):
    return next((path for path in (module.with_suffix(".py"), module / "__init__.py") if path in FILES), None)


TREES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in FILES}
IMPORTS = {
    path: {file for node in ast.walk(tree) for file in imported_files(node, path)} for path, tree in TREES.items()
}


def test_there_is_no_circle_even_for_type_checking_or_inside_a_function():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(FILES)


def test_few_of_our_modules_are_imported_inside_a_function():
    hidden = {
        (path, node.lineno)
        for path, tree in TREES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if imported_files(node, path)
    }
    assert len(hidden) <= 12, hidden


@pytest.mark.parametrize(
    ("folder", "unknown"),
    [
        ("core", "report algorithms panel plugin.py"),
        ("report", "algorithms panel plugin.py"),
        ("algorithms", "panel plugin.py"),
        (
            "algorithms/write",
            "report core/detection.py core/outliers core/misplaced core/siting algorithms/review algorithms/setup.py "
            "algorithms/styles.py algorithms/run.py",
        ),
    ],
)
def test_a_folder_knows_nothing_of_what_is_built_on_it(folder, unknown):
    crossings = [
        (path, file)
        for path, files in IMPORTS.items()
        for file in files
        if path.is_relative_to(ROOT / folder) and any(file.is_relative_to(ROOT / name) for name in unknown.split())
    ]
    assert crossings == []


def test_no_two_folders_beside_each_other_import_each_other():
    folders = {}
    for path, files in IMPORTS.items():
        beside = {file.parent for file in files if file.parent.parent == path.parent.parent} - {path.parent}
        folders.setdefault(path.parent, set()).update(beside)
    assert len(list(TopologicalSorter(folders).static_order())) == len(folders)


def test_no_two_files_share_a_name():
    names = Counter(path.name for path in FILES if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []
