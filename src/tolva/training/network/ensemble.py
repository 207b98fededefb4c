"""The trained members, each with the rows that it never saw."""

from collections.abc import Collection

import numpy as np
import torch
from safetensors import numpy as arrays
from safetensors import torch as tensors

from tolva.models.published.trees import Trees
from tolva.training.examples import Examples
from tolva.training.network.ascertainment import unbiased_weights
from tolva.training.network.export import ensemble_graph
from tolva.training.network.matrices import Matrices
from tolva.training.network.member import Member, fit_member, member_logits
from tolva.training.network.settings import NetworkSettings
from tolva.training.network.teaching import taught, with_others
from tolva.training.network.trees import fit_trees, tree_logits
from tolva.training.recipe import Run
from tolva.training.steps import kept


class Ensemble:
    def __init__(
        self, examples: Examples, blocks: Collection[str], settings: NetworkSettings, run: Run
    ) -> None:
        # Batches are too small to gain from more, and one thread makes a seed repeatable.
        torch.set_num_threads(1)
        self._examples, self._settings, self._work = examples, settings, run.work
        substitutions = examples.substitutions
        if examples.lessons:
            substitutions = with_others(substitutions, examples.lessons.other_variant)
        self.matrices = Matrices.of(substitutions, blocks)
        count = min(settings.members, examples.folds.max() + 1)
        self.held_out = [examples.folds % count == index for index in range(count)]
        self.members: list[Member] = []
        self.trees: list[Trees] = []
        self._logits: dict[frozenset[str], np.ndarray] = {}
        for index, rows in enumerate(self.held_out):
            run.progress("Training networks", index, count)
            weights, seed = unbiased_weights(examples, ~rows), int(run.seed * count + index)
            self.members.append(self._network(index, weights, seed))
            if settings.trees:
                self.trees.append(self._boosted(index, weights, seed))
        run.progress("Training networks", count, count)

    def graph(self) -> bytes:
        return ensemble_graph(self.members, self.trees, self.matrices)

    def held_out_logits(self, blocks: Collection[str]) -> np.ndarray:
        used = frozenset(blocks) & frozenset(self.matrices.blocks)
        if used not in self._logits:
            logits = np.zeros(len(self._examples))
            for index, rows in enumerate(map(np.flatnonzero, self.held_out)):
                logits[rows] = member_logits(self.members[index], self.matrices, rows, used)
                if self.trees:
                    values = self.matrices.raw(rows, self.matrices.kept_if_only(used))
                    logits[rows] = (logits[rows] + tree_logits(self.trees[index], values)) / 2
            self._logits[used] = logits
        return self._logits[used]

    def _network(self, index: int, weights: np.ndarray, seed: int) -> Member:
        targets = self._examples.labels
        if lessons := self._examples.lessons:
            targets, weights = taught(targets, weights, lessons.probability[index])

        def fit() -> bytes:
            trained = fit_member(self.matrices, targets, weights, self._settings, seed)
            return tensors.save(trained.state_dict())

        member = Member(self.matrices, self._settings).eval()
        member.load_state_dict(tensors.load(kept(self._work / f"network-{index}", fit)))
        return member

    def _boosted(self, index: int, weights: np.ndarray, seed: int) -> Trees:
        if self._examples.stands_for is not None:
            # Trees would learn to spot imputed evidence, and that its rows are mostly neutral.
            weights = weights * self._examples.stands_for
            weights /= weights[weights > 0].mean()

        def fit() -> bytes:
            grown = fit_trees(self.matrices, self._examples.labels, weights, self._settings, seed)
            return arrays.save(grown._asdict())

        return Trees(**arrays.load(kept(self._work / f"trees-{index}", fit)))
