"""What tests need from outside the checkout. Where it is absent they skip, except in CI."""

import os
import shutil
from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"
EXAMPLES = Path(__file__).parents[1] / "examples"


def shared_data(name=""):
    if not (DATA / name).exists():
        _absent(f"the development data ({name or 'all of it'}) is not beside the checkout")
    return DATA / name


def program(name):
    return shutil.which(name) or _absent(f"{name} is not on PATH")


def _absent(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
