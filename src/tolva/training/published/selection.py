"""Feature selection: elimination, which both papers use, and PON-P2's forward step."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tolva.features.published.matrix import feature_matrix
from tolva.models.published.ensemble import Ensemble
from tolva.threads import map_in_threads
from tolva.training.boosting import Grown
from tolva.training.examples import Examples
from tolva.training.published.growers import Grower
from tolva.training.published.training_set import TrainingSet, held_out_rows
from tolva.training.recipe import Run
from tolva.training.steps import kept_as_json


@dataclass(frozen=True)
class Trial:
    """Grows single models on one balanced sample, so that they differ only in their features."""

    grower: Grower
    training: TrainingSet
    counts: np.ndarray
    seed: int

    def grow(self, features: Sequence[str]) -> Grown:
        matrix = self.training.matrix[self.training.places(features)]
        random = np.random.default_rng(self.seed)
        return self.grower.grow(matrix, self.training.labels, self.counts, random)

    def eliminate(
        self, features: Sequence[str], step: float, stops: Collection[int]
    ) -> Iterator[tuple[list[str], Grown]]:
        """Ever shorter lists of features with their models, through each size in `stops`.

        `step` is how many features go each time or, below 1, what share of those that are left.
        """
        left = list(features)
        while True:
            grown = self.grow(left)
            yield left, grown
            if not (ahead := [stop for stop in stops if stop < len(left)]):
                return
            dropped = max(int(step if step >= 1 else step * len(left)), 1)
            best = np.argsort(-grown.importances, kind="stable")[: max(len(left) - dropped, *ahead)]
            left = [left[index] for index in best]


class Fold:
    """A trial on all folds but one, with that one to test on."""

    def __init__(
        self, grower: Grower, examples: Examples, rows: np.ndarray, features: list[str], seed: int
    ) -> None:
        training = TrainingSet(examples.take(~rows), features, seed)
        self.trial = Trial(grower, training, training.bootstrap(np.random.default_rng(seed)), seed)
        self._matrix = feature_matrix(features, examples.substitutions.take(rows), training.tables)
        self._labels = examples.labels[rows]

    def correct(self, features: Sequence[str], grown: Grown | None = None) -> int:
        trees = (grown or self.trial.grow(features)).trees
        ensemble = Ensemble(features, [trees], self.trial.grower.boosted)
        (probability,) = ensemble.probabilities(self._matrix[self.trial.training.places(features)])
        return int(((probability > 0.5) == self._labels).sum())


@dataclass(frozen=True)
class TwoStepSelection:
    grower: Grower
    step: float
    most_per_fold: int
    """The longest list that a fold may keep; 0 for no limit."""

    def select(self, examples: Examples, candidates: list[str], run: Run) -> list[str]:
        """In the order in which the forward step added them."""
        by_fold = self.backward(examples, candidates, run)
        union = list(dict.fromkeys(name for each in by_fold for name in each))
        return self.forward(examples, union, run)

    def backward(self, examples: Examples, candidates: list[str], run: Run) -> list[list[str]]:
        """For each fold, the most accurate of the lists that elimination passes through."""
        masks, limit = list(held_out_rows(examples)), self.most_per_fold or len(candidates)

        def best(index: int) -> list[str]:
            fold = Fold(self.grower, examples, masks[index], candidates, run.seed)
            tried = [
                (fold.correct(features, grown), -len(features), features)
                for features, grown in fold.trial.eliminate(candidates, self.step, (limit, 1))
                if len(features) <= limit
            ]
            return max(tried)[-1]

        def kept_best(index: int) -> list[str]:
            return kept_as_json(run.work / f"backward-{index}.json", partial(best, index))

        by_fold = []
        for features in map_in_threads(kept_best, range(len(masks)), run.threads):
            by_fold.append(features)
            run.progress("Eliminating features in each fold", len(by_fold), len(masks))
        return by_fold

    def forward(self, examples: Examples, union: list[str], run: Run) -> list[str]:
        """Starts from the most important feature, and adds the best while accuracy rises."""
        folds = [
            Fold(self.grower, examples, rows, union, run.seed) for rows in held_out_rows(examples)
        ]

        def correct(features: list[str]) -> int:
            return sum(fold.correct(features) for fold in folds)

        def gains(chosen: list[str]) -> dict[str, int]:
            others = [name for name in union if name not in chosen]
            trials = [chosen, *([*chosen, name] for name in others)]
            base, *results = map_in_threads(correct, trials, run.threads)
            return {name: result - base for name, result in zip(others, results, strict=True)}

        importances = np.sum([fold.trial.grow(union).importances for fold in folds], axis=0)
        chosen = [union[importances.argmax()]]
        while True:
            run.progress("Adding features", len(chosen), None)
            gained = kept_as_json(run.work / f"forward-{len(chosen)}.json", partial(gains, chosen))
            if max(gained.values(), default=0) <= 0:
                return chosen
            chosen.append(max(gained, key=gained.__getitem__))
