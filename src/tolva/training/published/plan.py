"""What both papers do once the features are chosen: bootstrap, grow, and cross-validate."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load, save

from tolva.errors import UsageError
from tolva.evidence.block import SITES
from tolva.features.published.matrix import GO_LOG_RATIO
from tolva.models.published.ensemble import Ensemble
from tolva.models.published.scorer import GENERAL, SITE_SHARES, WITH_GO, TreeScorer
from tolva.models.published.trees import Trees
from tolva.models.scores import Scores, combination_of
from tolva.threads import map_in_threads
from tolva.training.boosting import Grown
from tolva.training.examples import Examples
from tolva.training.published.annotations import SiteCriterion
from tolva.training.published.growers import Grower
from tolva.training.published.training_set import TrainingSet, held_out_rows
from tolva.training.recipe import Fitted, Run
from tolva.training.steps import kept, within


def by_ensemble(features: Sequence[str]) -> dict[str, list[str]]:
    """Proteins without GO terms get trees of their own: a log ratio of 0 reads as neutral."""
    general = [name for name in features if name != GO_LOG_RATIO]
    if not general:
        raise UsageError("`features` names nothing that these proteins have, apart from GO.")
    return {GENERAL: general} | ({WITH_GO: list(features)} if GO_LOG_RATIO in features else {})


class Trained(NamedTuple):
    scorer: TreeScorer
    importances: dict[str, float]
    """Shares of 1, in the ensemble that proteins with GO terms get."""


@dataclass(frozen=True)
class Plan:
    grower: Grower
    features: Mapping[str, Sequence[str]]
    members: Mapping[str, int]
    """Both by ensemble."""
    confidence: float
    site_criterion: SiteCriterion | None = None
    requires: tuple[str, ...] = ()

    def sized(self, members: int) -> Self:
        return replace(self, members=dict.fromkeys(self.features, members))

    def fit(
        self, examples: Examples, blocks: Collection[str], folder: Path, run: Run, per_fold: int
    ) -> Fitted:
        """Writes the model, and scores each fold with `per_fold` members that never saw it."""
        optional = sorted(set(blocks) - {SITES, *self.requires})
        subsets = (combinations(optional, size) for size in range(len(optional) + 1))
        omissions = [*((SITES, *each) for each in chain(*subsets)), ()]
        scores = self.sized(per_fold).held_out(examples, run, omissions)
        held_out = {
            combination_of(set(blocks) - set(omitted)): each
            for omitted, each in zip(omissions, scores, strict=True)
        }
        scorer, importances = self.train(examples, within(run, "final"))
        return Fitted(scorer.write(folder), held_out, importances)

    def held_out(
        self, examples: Examples, run: Run, omissions: Sequence[Collection[str]] = ((),)
    ) -> list[Scores]:
        """For each set of blocks to leave out, every row's score from the other folds' model."""
        folds = []
        for fold, rows in enumerate(held_out_rows(examples)):
            stage = f"fold {fold + 1}"
            scorer, _ = self.train(examples.take(~rows), within(run, f"fold-{fold}"), stage)
            own = examples.substitutions.take(rows)
            folds.append([scorer.score(own.without(blocks)) for blocks in omissions])
        order = np.argsort(np.argsort(examples.folds, kind="stable"))
        joined = map(Scores.joined, zip(*folds, strict=True))
        return [Scores(*(values[order] for values in each)) for each in joined]

    def train(self, examples: Examples, run: Run, stage: str = "the final model") -> Trained:
        usable = examples.take(examples.having(self.requires))
        every = list(dict.fromkeys(name for each in self.features.values() for name in each))
        training = TrainingSet(usable, every, run.seed)
        ensembles, importances = {}, {}
        for name, features in self.features.items():
            grown = []
            for member in self._members(training, name, within(run, name)):
                grown.append(member)
                task = f"Growing trees for {stage} ({name.replace('_', ' ')})"
                run.progress(task, len(grown), self.members[name])
            ensembles[name] = Ensemble(
                features, [each.trees for each in grown], self.grower.boosted
            )
            totals = np.sum([each.importances for each in grown], axis=0)
            shares = (totals / max(totals.sum(), 1e-12)).tolist()
            importances[name] = dict(zip(features, shares, strict=True))
        tables = dict(training.tables)
        if self.site_criterion:
            tables[SITE_SHARES] = self.site_criterion.shares(examples)
        scorer = TreeScorer(ensembles, tables, self.confidence, self.requires)
        return Trained(scorer, importances.get(WITH_GO) or importances[GENERAL])

    def _members(self, training: TrainingSet, ensemble: str, run: Run) -> Iterator[Grown]:
        matrix = training.matrix[training.places(self.features[ensemble])]

        def grow(index: int) -> bytes:
            random = np.random.default_rng([run.seed, index])
            counts = training.bootstrap(random, ensemble)
            trees, importances = self.grower.grow(matrix, training.labels, counts, random)
            return save({**trees._asdict(), "importances": importances})

        def member(index: int) -> Grown:
            arrays = load(kept(run.work / f"{index}.safetensors", lambda: grow(index)))
            importances = arrays.pop("importances")
            return Grown(Trees(**arrays), importances)

        return map_in_threads(member, range(self.members[ensemble]), run.threads)
