"""A recipe is data: the evidence to read, and a learner with its settings."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tolva.models.scores import Scores
from tolva.progress import Progress, silent
from tolva.training.examples import Examples


@dataclass(frozen=True)
class Run:
    work: Path
    """Finished steps are kept here. It belongs to one recipe, seed and set of examples."""
    seed: int = 0
    threads: int = 1
    progress: Progress = silent


class Fitted(NamedTuple):
    settings: dict[str, Any]
    """For the manifest."""
    held_out: dict[int, Scores]
    """By combination of evidence: every row's score with no other evidence, from a model that
    saw nothing of the row's fold."""
    importances: dict[str, float]


class Learner(Protocol):
    @property
    def scorer(self) -> str:
        """The key in `tolva.models.model.SCORERS` of what reads its files."""

    def fit(self, examples: Examples, blocks: Collection[str], folder: Path, run: Run) -> Fitted:
        """Write the model's own files into `folder`."""


@dataclass(frozen=True)
class Recipe:
    name: str
    blocks: tuple[str, ...]
    learner: Learner
    language_model: str | None = None
    requires: tuple[str, ...] = ()
