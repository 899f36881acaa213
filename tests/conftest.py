"""Makes the repository root importable as `spatial_outliers`, whatever the clone is called."""

import gc
import importlib.util
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

spec = importlib.util.spec_from_file_location("spatial_outliers", ROOT / "__init__.py")
sys.modules["spatial_outliers"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["spatial_outliers"])


def pytest_collection_finish():
    """Each failed or cancelled run collects garbage. Spare it a walk through all that the tests have imported."""
    gc.collect()
    gc.freeze()
