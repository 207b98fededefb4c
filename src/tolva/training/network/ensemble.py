"""The trained members, each with the rows that it never saw."""

from collections.abc import Collection
from pathlib import Path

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
from tolva.training.network.trees import fit_trees, tree_logits
from tolva.training.recipe import Run
from tolva.training.steps import kept


class Ensemble:
    def __init__(
        self, examples: Examples, blocks: Collection[str], settings: NetworkSettings, run: Run
    ) -> None:
        # Batches are too small to gain from more, and one thread makes a seed repeatable.
        torch.set_num_threads(1)
        self.matrices = Matrices.of(examples.substitutions, blocks)
        count = min(settings.members, examples.folds.max() + 1)
        self.held_out = [examples.folds % count == index for index in range(count)]
        self.members: list[Member] = []
        self.trees: list[Trees] = []
        self._logits: dict[frozenset[str], np.ndarray] = {}
        for index, rows in enumerate(self.held_out):
            run.progress("Training networks", index, count)
            weights, seed = unbiased_weights(examples, ~rows), int(run.seed * count + index)
            self._add(examples.labels, weights, settings, seed, run.work)
        run.progress("Training networks", count, count)

    def graph(self) -> bytes:
        return ensemble_graph(self.members, self.trees, self.matrices)

    def held_out_logits(self, blocks: Collection[str]) -> np.ndarray:
        used = frozenset(blocks) & frozenset(self.matrices.blocks)
        if used not in self._logits:
            logits = np.zeros(len(self.matrices.variant))
            for index, rows in enumerate(map(np.flatnonzero, self.held_out)):
                logits[rows] = member_logits(self.members[index], self.matrices, rows, used)
                if self.trees:
                    values = self.matrices.raw(rows, self.matrices.kept_if_only(used))
                    logits[rows] = (logits[rows] + tree_logits(self.trees[index], values)) / 2
            self._logits[used] = logits
        return self._logits[used]

    def _add(
        self,
        labels: np.ndarray,
        weights: np.ndarray,
        settings: NetworkSettings,
        seed: int,
        work: Path,
    ) -> None:
        lesson = self.matrices, labels, weights, settings, seed
        state = kept(
            work / f"network-{seed}", lambda: tensors.save(fit_member(*lesson).state_dict())
        )
        member = Member(self.matrices, settings).eval()
        member.load_state_dict(tensors.load(state))
        self.members.append(member)
        if settings.trees:
            nodes = kept(work / f"trees-{seed}", lambda: arrays.save(fit_trees(*lesson)._asdict()))
            self.trees.append(Trees(**arrays.load(nodes)))
