"""The zip and the wheel of the last commit, installed outside the checkout."""

import ast
import os
import platform
import re
import subprocess
import sys
import zipfile
from configparser import ConfigParser
from importlib.metadata import distributions
from pathlib import Path

import pytest
from desktop import ROOT, run_in_desktop
from support.commands import make_inputs
from support.layers import qgis_process

from spatial_outliers import OLDEST_PYTHON
from spatial_outliers.about import version

QGIS, OPTIONAL = "qgis osgeo PyQt5", "pandas geopandas shapely pyproj"
pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="packages are built from git")


def run(*words, **options):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("any name")
    run("git", "clone", ROOT, folder)
    return folder


@pytest.fixture(scope="module")
def plugin_zip(clone):
    return Path(run(clone / "scripts/dev", "package").strip())


@pytest.fixture
def without_the_checkout(monkeypatch, tmp_path):
    link_folder = os.environ["QGIS_PLUGINPATH"]
    monkeypatch.delenv("QGIS_PLUGINPATH")
    monkeypatch.setenv("PYTHONPATH", os.environ["PYTHONPATH"].replace(link_folder, str(tmp_path / "nothing")))
    monkeypatch.chdir(tmp_path)


def test_the_zip_meets_the_plugin_repositorys_rules(plugin_zip):
    assert plugin_zip.name == f"spatial_outliers-{version()}.zip"
    assert plugin_zip.stat().st_size < 25e6
    with zipfile.ZipFile(plugin_zip) as archive:
        paths = [Path(name) for name in archive.namelist()]
        metadata = ConfigParser()
        metadata.read_string(archive.read("spatial_outliers/metadata.txt").decode())
    assert {path.parts[0] for path in paths} == {"spatial_outliers"}
    assert {"LICENSE", "__init__.py", "README.md", "icon.svg", "spatial_outliers_es.qm"} <= {
        path.name for path in paths
    }
    assert not [path for path in paths if path.name.startswith((".", "__pycache__", "tests")) or path.suffix == ".pyc"]
    assert all(package in metadata["general"]["about"] for package in ("numpy", "scipy", "matplotlib"))
    assert "supportsQt6" not in metadata["general"]


def test_the_oldest_python_is_stated_and_can_parse_the_source(clone, plugin_zip):
    oldest = ".".join(map(str, OLDEST_PYTHON))
    assert f"Python {oldest} or later" in (clone / "metadata.txt").read_text("utf-8")
    assert f'requires-python = ">={oldest}"' in (clone / "pyproject.toml").read_text("utf-8")
    with zipfile.ZipFile(plugin_zip) as archive:
        for name in archive.namelist():
            if name.endswith(".py"):
                ast.parse(archive.read(name), name, feature_version=OLDEST_PYTHON)
    for name in ("__init__.py", "old_python.py"):
        source = (clone / name).read_text("utf-8")
        ast.parse(source, name, feature_version=(3, 6))
        assert "__future__" not in source  # Python 3.6 refuses its `annotations`


def test_a_python_that_is_too_old_gets_a_sentence(plugin_zip, tmp_path, monkeypatch):
    with zipfile.ZipFile(plugin_zip) as archive:
        archive.extractall(tmp_path)
    entry = tmp_path / "spatial_outliers" / "__init__.py"
    entry.write_text(entry.read_text("utf-8").replace(str(OLDEST_PYTHON), "(99, 0)"), "utf-8")
    monkeypatch.setenv("PYTHONPATH", os.environ["PYTHONPATH"].replace(os.environ["QGIS_PLUGINPATH"], str(tmp_path)))
    monkeypatch.setenv("QGIS_PLUGINPATH", str(tmp_path))
    sentence = f"needs Python 99.0 or later, but this QGIS has {platform.python_version()}"

    printed = qgis_process("list").stderr
    assert sentence in printed
    assert "Traceback" not in printed

    script = tmp_path / "messages.py"
    script.write_text("""
from qgis.utils import iface
def main():
    return [item.text() for item in iface.messageBar().items()]
""")
    assert any(sentence in message for message in run_in_desktop(script))


@pytest.mark.usefixtures("without_the_checkout")
@pytest.mark.parametrize("folder", ["spatial_outliers", "spatial-outliers-main"], ids=["README", "code host"])
def test_install_from_zip_gives_a_working_plugin(folder, clone, qgis_app, tmp_path):
    (command,) = re.findall(r"^git archive .*", (clone / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    run(*command.replace("=spatial_outliers/", f"={folder}/").split(), cwd=clone)
    plugin_zip = clone / "spatial_outliers.zip"
    make_inputs(tmp_path)
    seen = run_in_desktop(Path(__file__).with_name("installed_session.py"), plugin_zip, tmp_path, enabled=False)
    assert seen["outliers"] == {"globaloutliers": 1, "localoutliers": 1, "misplacedrecords": 2}
    assert seen["town"].endswith(", Australia")
    assert seen["help"] == {
        "globaloutliers": "Which points are remote?",
        "localoutliers": "Which points do not fit their surroundings?",
        "misplacedrecords": "Which points are wrong?",
        "applydecisions": "Which points are wrong?",
        "suggestsites": "Where should the next one go?",
    }


@pytest.mark.usefixtures("without_the_checkout")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_gives_a_package_that_works_without_qgis(source, clone, plugin_zip, tmp_path):
    def printed_without(modules, script):
        script = f"import sys; sys.modules.update(dict.fromkeys({modules.split()}))\n{script}"
        return run(sys.executable, "-c", script, env={**os.environ, "PYTHONPATH": str(site), "MPLBACKEND": "agg"})

    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, clone)
    package, site = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}", tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, package)
    assert (site / "spatial_outliers" / "py.typed").exists()
    with zipfile.ZipFile(plugin_zip) as archive:
        needed = [name for name in archive.namelist() if name.endswith(".py") or "/resources/" in name]
    assert [name for name in needed if not (site / name).exists()] == []
    assert not (site / "spatial_outliers" / "tests").exists()
    (installed,) = distributions(path=[str(site)])
    assert installed.version == version()
    assert [each for each in installed.requires if "extra" in each] == ['matplotlib>=3.3; extra == "report"']

    of_arrays = """
from spatial_outliers.core import global_outliers
print(global_outliers([(x, 0) for x in (0, 1, 3, 7, 20)], groups=[1] * 5).fits[1].threshold)
"""
    assert printed_without(f"{QGIS} {OPTIONAL} matplotlib sklearn", of_arrays).strip() == "8.5"
    with_towns = """
from spatial_outliers.core import WGS84, suggest_sites
(site,) = suggest_sites(None, 1, demand=[(144.28, -36.76)], ellipsoid=WGS84).to_frame()["NEAR_TOWN"]
print(site)
"""
    assert "Bendigo" in printed_without(QGIS, with_towns)
    printed_without(
        QGIS, re.search(r"```python\n(.*?)```", (clone / "docs/python.md").read_text("utf-8"), re.DOTALL)[1]
    )
    assert "<h1>Misplaced records in “Trees”</h1>" in (tmp_path / "report.html").read_text("utf-8")
