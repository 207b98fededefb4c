"""A model's folder: `manifest.json`, and the files that it lists with their checksums."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from tolva.errors import SetupError
from tolva.format_version import check_format

FORMAT = 1
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    recipe: str
    scorer: str
    """A key of `tolva.models.model.SCORERS`."""
    blocks: list[str]
    requires: list[str]
    """Empty, or `orthologs` for a model that declines to answer without them."""
    language_model: str | None
    settings: dict[str, Any]
    """The scorer's own."""
    acmg: dict[str, dict[str, float]]
    """By combination of evidence, the probability at which each strength starts."""
    files: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT

    @property
    def version(self) -> str:
        return _checksum(json.dumps(asdict(self), sort_keys=True).encode())[:12]

    def write(self, folder: Path) -> None:
        """Call it last: it lists the files that are there."""
        files = {path.name: _checksum(path.read_bytes()) for path in sorted(folder.iterdir())}
        content = json.dumps(asdict(replace(self, files=files)), indent=1)
        (folder / MANIFEST).write_text(content + "\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            content = json.loads((folder / MANIFEST).read_bytes())
            check_format(f"The model in {folder}", content["format"], FORMAT)
            return cls(**content)
        except (ValueError, KeyError, TypeError) as error:
            raise SetupError(f"{folder / MANIFEST} is damaged. Copy or train it again.") from error

    def checked(self, folder: Path, name: str) -> Path:
        path = folder / name
        if not path.is_file() or _checksum(path.read_bytes()) != self.files.get(name):
            raise SetupError(f"{path} is missing or damaged. Install, copy or train it again.")
        return path


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
