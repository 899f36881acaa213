"""On Windows, numpy 1's default integer has 32 bits. A copy of the core is rewritten here to behave so."""

import ast
import importlib
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from spatial_outliers import core

# Their result has the default integer unless they are told otherwise. Indices, as from argsort, have 64 bits there too.
DEFAULTING = {"arange", "array", "asarray", "astype", "cumsum", "cumprod", "full", "indices", "prod", "sum"}


def narrowed(result, *given):
    is_default = isinstance(result, (np.ndarray, np.integer)) and result.dtype == np.int64
    was_wide = any(isinstance(value, np.ndarray) and value.dtype == np.int64 for value in given)
    return result.astype(np.int32) if is_default and not was_wide else result


def call(function, *arguments, **options):
    return narrowed(function(*arguments, **options), getattr(function, "__self__", None), *arguments)


class Narrowing(ast.NodeTransformer):
    def visit_Call(self, node):
        self.generic_visit(node)
        given = ast.unparse(ast.Tuple([*node.args, *(keyword.value for keyword in node.keywords)]))
        if getattr(node.func, "attr", "") in DEFAULTING and not any(name in given for name in ("np.int64", "np.intp")):
            return ast.Call(
                ast.parse("__import__('narrow').call").body[0].value, [node.func, *node.args], node.keywords
            )
        return node


@pytest.fixture(scope="module")
def narrow_core(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    original = Path(core.__file__).parent
    shutil.copytree(original, folder / "copied" / "core", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(original.parent / "language.py", folder / "copied")
    for path in folder.rglob("*.py"):
        path.write_text(ast.unparse(Narrowing().visit(ast.parse(path.read_text("utf-8")))), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setitem(sys.modules, "narrow", type(sys)("narrow"))
        sys.modules["narrow"].call = call
        yield importlib.import_module("copied.core")


@pytest.mark.parametrize(
    ("function", "options"),
    [
        ("global_outliers", {}),
        ("local_outliers", {"neighbors": 5}),
        ("local_outliers", {"neighbors": 2, "coincident": "features", "min_distance": 2}),
        ("local_outliers", {"neighbors": 5, "search": "published"}),
    ],
)
def test_results_do_not_depend_on_the_default_integer(function, options, narrow_core):
    # Many runs of equal x, times many points in them, is the largest product of counts that the core forms.
    points = np.random.default_rng(0).integers(0, (60_000, 4), (130_000, 2)) * (1, 50.0)
    wide, narrow = (getattr(package, function)(points, **options) for package in (core, narrow_core))
    assert_array_equal(narrow.scores, wide.scores)
    assert_array_equal(narrow.is_outlier, wide.is_outlier)
    assert_array_equal(narrow.ranks, wide.ranks)
