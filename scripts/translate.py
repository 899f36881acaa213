"""Bring the Qt translation files up to date with the tr() calls, and compile them."""

import ast
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "resources" / "i18n"
CONTEXT = "SpatialOutliers"


def source_texts():
    """Every string given to tr(), in the order of the code. Qt's own extractor misses wrapped ones."""
    texts = []
    packages = [path for folder in ("algorithms", "core", "panel", "report") for path in (ROOT / folder).rglob("*.py")]
    for path in sorted([*ROOT.glob("*.py"), *packages]):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        calls = [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr"]
        texts += [ast.literal_eval(call.args[0]) for call in sorted(calls, key=lambda call: call.lineno)]
    return list(dict.fromkeys(texts))


def read(path):
    """The finished translations by source text; an unfinished one is empty."""
    return {
        message.findtext("source"): "" if message.find("translation").get("type") else message.findtext("translation")
        for message in ElementTree.parse(path).iter("message")
    }


def write(path, translations):
    root = ElementTree.Element("TS", version="2.1", language=path.stem.removeprefix("spatial_outliers_"))
    context = ElementTree.SubElement(root, "context")
    ElementTree.SubElement(context, "name").text = CONTEXT
    for text in source_texts():
        message = ElementTree.SubElement(context, "message")
        ElementTree.SubElement(message, "source").text = text
        state = {} if translations.get(text) else {"type": "unfinished"}
        ElementTree.SubElement(message, "translation", state).text = translations.get(text)
    ElementTree.indent(root)
    markup = ElementTree.tostring(root, encoding="unicode")
    path.write_text(f'<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE TS>\n{markup}\n', encoding="utf-8")


if __name__ == "__main__":
    if not shutil.which("lrelease"):
        raise SystemExit("Qt's lrelease is missing. On Debian or Ubuntu: sudo apt install qttools5-dev-tools")
    for path in sorted(FOLDER.glob("*.ts")):
        write(path, read(path))
        subprocess.run(["lrelease", path], check=True)
