"""Ways to stand between a predictor and the references, for one request."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tolva.prediction.locating import Locator
from tolva.prediction.predictor import Predictor
from tolva.protein import Protein
from tolva.reference.library import Unresolved

Resolved = dict[str, Protein | Unresolved]


@dataclass(frozen=True)
class WatchedLocator(Locator):
    watch: Callable[[Resolved], None]

    def resolve(self, *arguments: Any, **options: Any) -> Resolved:
        resolved = super().resolve(*arguments, **options)
        self.watch(resolved)
        return resolved


@dataclass(frozen=True)
class _FixedLocator(Locator):
    known: Mapping[str, Protein | Unresolved]

    def resolve(self, *arguments: Any, **options: Any) -> Resolved:
        return dict(self.known)


def knowing(predictor: Predictor, known: Mapping[str, Protein | Unresolved]) -> Predictor:
    """A copy that takes names for these proteins, whatever the references say now."""
    fixed = copy.copy(predictor)
    fixed.locator = _FixedLocator(predictor.references, None, "canonical", known)
    return fixed
