"""The folder that holds references, the store and jobs, and whether the network may be used."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Home:
    root: Path
    offline: bool = False

    @classmethod
    def locate(cls, root: StrPath | None = None, *, offline: bool = False) -> Self:
        """The given folder, else `TOLVA_HOME`, else the platform's data directory."""
        chosen = root or os.environ.get("TOLVA_HOME") or platformdirs.user_data_dir("tolva")
        setting = os.environ.get("TOLVA_OFFLINE", "").lower()
        return cls(
            Path(chosen).expanduser().absolute(), offline or setting not in ("", "0", "false", "no")
        )

    @property
    def references(self) -> Path:
        return self.root / "references"

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def language_models(self) -> Path:
        return self.root / "language-models"

    @property
    def programs(self) -> Path:
        return self.root / "programs"

    @property
    def jobs(self) -> Path:
        return self.root / "jobs"

    def find_program(self, name: str) -> str | None:
        return shutil.which(name) or shutil.which(name, path=self.programs / "bin")
