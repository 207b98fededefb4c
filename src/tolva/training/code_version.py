"""Names the code that training runs, so that no step kept by other code is taken up again."""

from functools import cache
from pathlib import Path

from tolva import __version__
from tolva.evidence.block import fingerprint

_PACKAGE = Path(__file__).parents[1]
# The version alone would miss the edits made in a clone.
_SOURCES = (
    "chemistry.py",
    *(f"{name}/**/*.py" for name in ("evidence", "features", "models", "training", "evaluation")),
)


@cache
def code_version() -> str:
    paths = sorted(path for pattern in _SOURCES for path in _PACKAGE.glob(pattern))
    return fingerprint(__version__, *(path.read_bytes() for path in paths))
