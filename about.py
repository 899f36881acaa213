"""Where the plugin's own files are, and what they say of it."""

from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).parent
RESOURCES = ROOT / "resources"
ICON = str(RESOURCES / "icon.svg")
HELP_SCHEME = "spatialoutliers"  # of the addresses that manual.py opens


def version() -> str:
    metadata = ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
