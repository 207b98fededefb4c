"""The trained members, each with the rows that it never saw."""

from collections.abc import Collection

import numpy as np
import torch
from safetensors.torch import load_file, save

from tolva.files import replacing
from tolva.training.examples import Examples
from tolva.training.network.ascertainment import unbiased_weights
from tolva.training.network.export import ensemble_graph
from tolva.training.network.matrices import Matrices
from tolva.training.network.member import Member, fit_member, member_logits
from tolva.training.network.settings import NetworkSettings
from tolva.training.recipe import Run


class Ensemble:
    def __init__(
        self, examples: Examples, blocks: Collection[str], settings: NetworkSettings, run: Run
    ) -> None:
        # Batches are too small to gain from more, and one thread makes a seed repeatable.
        torch.set_num_threads(1)
        self.matrices = Matrices.of(examples.substitutions, blocks)
        count = min(settings.members, examples.folds.max() + 1)
        self.held_out = [examples.folds % count == index for index in range(count)]
        self.members = []
        self._logits: dict[frozenset[str], np.ndarray] = {}
        for index, rows in enumerate(self.held_out):
            run.progress("Training networks", index, count)
            path = run.work / f"member-{index}.safetensors"
            if not path.exists():
                weights, seed = unbiased_weights(examples, ~rows), run.seed * count + index
                trained = fit_member(self.matrices, examples.labels, weights, settings, int(seed))
                with replacing(path) as scratch:
                    scratch.write_bytes(save(trained.state_dict()))
            member = Member(self.matrices, settings).eval()
            member.load_state_dict(load_file(path))
            self.members.append(member)
        run.progress("Training networks", count, count)

    def graph(self) -> bytes:
        return ensemble_graph(self.members, self.matrices)

    def held_out_logits(self, blocks: Collection[str]) -> np.ndarray:
        used = frozenset(blocks) & frozenset(self.matrices.blocks)
        if used not in self._logits:
            logits = np.zeros(len(self.matrices.variant))
            for member, rows in zip(self.members, self.held_out, strict=True):
                logits[rows] = member_logits(member, self.matrices, np.flatnonzero(rows), used)
            self._logits[used] = logits
        return self._logits[used]
