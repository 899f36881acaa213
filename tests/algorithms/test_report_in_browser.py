"""The report in a real browser. .ci/run installs one."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from support.layers import layer, records
from support.pages import Page

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]

# In CSS pixels: phones, both sides of the width at which tables change their layout, and a desktop.
SCREENS = (320, 412, 800, 801, 1280)
A4_PAPER = 718

# Of each frame: the texts that are clipped or stick out, and how many rows are not shown.
MEASURE = """
onload = () => {
  const found = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument;
    if (!frame.name.endsWith("paper")) page.querySelectorAll("details").forEach(each => each.open = true);
    const edge = page.querySelector("main").getBoundingClientRect().right + 1;
    const cut = [...page.querySelectorAll("main *")].filter(
      each => each.getBoundingClientRect().right > edge || each.scrollWidth > each.clientWidth + 1 && each.clientWidth);
    const hidden = [...page.querySelectorAll("tbody tr")].filter(each => !each.checkVisibility());
    found[frame.name] = {cut: cut.slice(-3).map(each => each.textContent.slice(0, 40)), hidden: hidden.length};
  }
  document.body.textContent = JSON.stringify(found);
};
"""


def pages_with_long_texts():
    """Each kind of table at its widest: long names, long groups, heights, fixes, and rows that are folded away."""
    points = records(120)[0]
    points[:30] = points[:30, ::-1] * np.linspace(1, 1.3, 30)[:, None]
    long_word = "Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch"
    fields = {f"name_{long_word}": [f"{long_word} {row}" for row in range(120)], long_word: [long_word] * 120}
    flat = layer(points + 0.00001234, "EPSG:4326", name=long_word, **fields)
    high = layer(np.c_[points, np.full(120, 1234.56789)], "EPSG:4326", "PointZ", **fields)
    return {
        "global": Page("global", high, PERCENT=30, GROUP_FIELD=long_word, USE_Z=True),
        "sensitivities": Page("global", flat),
        "local": Page("local", flat),
        "misplaced": Page("misplaced", flat, GROUP_FIELD=long_word),
        "sites": Page("suggestsites", layer(points[40:45], "EPSG:4326"), DEMAND=flat, CANDIDATES=flat, COUNT=30),
    }


@pytest.mark.skipif(not BROWSER, reason="needs chromium")
def test_no_table_is_cut_off_on_a_screen_or_on_paper(tmp_path):
    frames = {}
    for kind, page in pages_with_long_texts().items():
        assert "<table" in page.html
        light = re.sub(r'src="data:[^"]*"', "", page.html)
        frames |= {f"{kind} at {width}": (width, light) for width in SCREENS}
        frames[f"{kind} on paper"] = (
            A4_PAPER,
            light.replace("@media print", "@media all").replace("screen and", "print and"),
        )
    tags = (
        f'<iframe name="{name}" width="{width}" scrolling="no" srcdoc="{html.escape(text)}"></iframe>'
        for name, (width, text) in frames.items()
    )
    path = tmp_path / "frames.html"
    path.write_text(f'<!DOCTYPE html><meta charset="utf-8"><script>{MEASURE}</script>{"".join(tags)}', "utf-8")

    flags = ["--headless", "--disable-gpu", "--no-first-run", f"--user-data-dir={tmp_path / 'profile'}", *OFFLINE]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # without which it does not start as root
    shown = subprocess.run([BROWSER, *flags, "--dump-dom", path.as_uri()], capture_output=True, check=True, timeout=120)
    found = json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown.stdout.decode(), re.DOTALL)[1]))
    assert found == {name: {"cut": [], "hidden": 0} for name in frames}
