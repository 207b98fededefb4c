"""PON-All: bootstrap LightGBM models on 20 features, with and without GO, and the reject option."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from tolva.errors import UsageError
from tolva.features.published.aaindex import complete_entries
from tolva.features.published.conservation import OF_HOMOLOGS
from tolva.features.published.log_ratios import ANNOTATIONS
from tolva.features.published.sequence import NEIGHBOURHOOD, PLACE, TYPES
from tolva.threads import map_in_threads
from tolva.training.examples import Examples
from tolva.training.published import checks
from tolva.training.published.growers import KINDS, LIGHTGBM, Grower
from tolva.training.published.plan import Plan, by_ensemble
from tolva.training.published.selection import Trial
from tolva.training.published.training_set import TrainingSet, available
from tolva.training.recipe import Fitted, Run
from tolva.training.steps import kept_as_json

FEATURE_COUNTS = (100, 50, 20, 10)


def candidates() -> list[str]:
    return [*ANNOTATIONS, *OF_HOMOLOGS, *PLACE, *NEIGHBOURHOOD, *complete_entries(), *TYPES]


@dataclass(frozen=True)
class PonAllLearner:
    """A setting that no tree depends on is left out of the repr, which names the work folder."""

    scorer: ClassVar[str] = "trees"
    kind: str = LIGHTGBM
    bootstraps: int = field(default=200, repr=False)
    trees: int = 100
    features: tuple[str, ...] = ()
    """Those to eliminate from; by default all candidates."""
    feature_count: int = 20
    step: float = 0.25
    """How many features each round eliminates or, below 1, what share of those left."""
    selection_rows: int = 50_000
    """Elimination works on a balanced sample of at most this size."""
    confidence: float = field(default=0.95, repr=False)
    bootstraps_per_fold: int = field(default=3, repr=False)
    """For the held-out scores."""

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise UsageError(f"`kind` is one of {', '.join(KINDS)}; not {self.kind!r}.")
        checks.check_at_least(self, bootstraps=2, bootstraps_per_fold=2, trees=1, feature_count=1)
        checks.check_at_least(self, selection_rows=100)
        checks.check_share("confidence", self.confidence, 0)
        checks.check_step(self.step)

    def fit(self, examples: Examples, blocks: Collection[str], folder: Path, run: Run) -> Fitted:
        names = checks.known_features(self.features, candidates()) or candidates()
        names = available(names, blocks)
        lists = kept_as_json(
            run.work / "features.json", lambda: self.eliminate(examples, names, run)
        )
        plan = self.plan({name: each[-1] for name, each in lists.items()})
        return plan.fit(examples, blocks, folder, run, self.bootstraps_per_fold)

    def plan(self, features: Mapping[str, Sequence[str]]) -> Plan:
        members = dict.fromkeys(features, self.bootstraps)
        return Plan(Grower(self.kind, self.trees), features, members, self.confidence)

    def eliminate(
        self, examples: Examples, features: Sequence[str], run: Run
    ) -> dict[str, list[list[str]]]:
        """By ensemble, each list of features on the way down to `feature_count`."""
        starts = by_ensemble(features)
        training = TrainingSet(examples, features, run.seed)
        stops = [
            each for each in (*FEATURE_COUNTS, self.feature_count) if each >= self.feature_count
        ]
        report = partial(run.progress, "Eliminating features")

        def lists(ensemble: str) -> list[list[str]]:
            counts = training.bootstrap(
                np.random.default_rng(run.seed), ensemble, self.selection_rows
            )
            trial = Trial(Grower(self.kind, self.trees), training, counts, run.seed)
            return [each for each, _ in trial.eliminate(starts[ensemble], self.step, stops)]

        report(0, len(starts))
        found = dict(zip(starts, map_in_threads(lists, list(starts), run.threads), strict=True))
        report(len(starts), len(starts))
        return found
