"""The folder that `tolva train` writes, and may therefore replace."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tolva.errors import SetupError, UsageError
from tolva.evaluation.overlap import TRAINING_SEQUENCES
from tolva.models import report_files
from tolva.models.manifest import MANIFEST, Manifest
from tolva.outputs.write import METADATA_SUFFIX

_IN_REPORT = (
    report_files.PAGE,
    report_files.MEASURES,
    report_files.PREDICTIONS,
    report_files.IMPORTANCES,
)
_LEFT_BY_FILE_MANAGERS = (".DS_Store", "Thumbs.db")


def check_replaceable(folder: Path) -> None:
    """It has to be new, or empty, or to hold a model and nothing else."""
    above = next((each for each in folder.parents if each.exists()), folder)
    if not (above.is_dir() and os.access(above, os.W_OK | os.X_OK)):
        raise UsageError(f"{folder} cannot be written: {above} is a file, or is read-only.")
    if not folder.exists():
        return
    if not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder for the model.")
    if folder == Path.cwd():
        raise UsageError(f"{folder} is the current folder. Name a folder in it for the model.")
    own: set[Path] = set()
    with suppress(OSError, SetupError):
        own = {
            folder / name for name in (MANIFEST, report_files.REPORT, *Manifest.read(folder).files)
        }
        report = folder / report_files.REPORT
        own |= {report / (name + end) for name in _IN_REPORT for end in ("", METADATA_SUFFIX)}
    for path in folder.rglob("*"):
        if path not in own and path.name not in _LEFT_BY_FILE_MANAGERS:
            raise UsageError(
                f"{folder} holds {path.relative_to(folder)}, which is no part of a model and would "
                "be lost. Move it, or name a new folder."
            )


def add_training_sequences(folder: Path, sequences: Iterable[str]) -> None:
    """With them, `tolva evaluate` finds relatives under any name."""
    (folder / TRAINING_SEQUENCES).write_text(json.dumps(sorted(set(sequences)), indent=0))
    manifest = Manifest.read(folder)
    (folder / MANIFEST).unlink()
    manifest.write(folder)
