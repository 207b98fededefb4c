"""One network of the ensemble, and its training in PyTorch.

A tower reads the residue once. A small head then combines its output with the features of each
substitution, so most of the work is shared by a residue's 19 substitutions.
"""

from collections.abc import Collection

import numpy as np
import torch
from torch import nn

from tolva.evidence.block import LANGUAGE_MODEL
from tolva.evidence.esm.summary import COMPONENTS
from tolva.training.network.matrices import Matrices
from tolva.training.network.settings import NetworkSettings


class Member(nn.Module):
    def __init__(self, matrices: Matrices, settings: NetworkSettings) -> None:
        super().__init__()
        self.tower = nn.Linear(matrices.by_residue.values.shape[1], settings.tower)
        self.dropout = nn.Dropout(settings.dropout)
        self.to_joint = nn.Linear(settings.tower, settings.joint)
        self.to_amino_acids = nn.Linear(settings.tower, 20)
        self.variant = nn.Linear(matrices.by_variant.values.shape[1], settings.joint, bias=False)
        self.head = nn.Linear(settings.joint, settings.head)
        self.output = nn.Linear(settings.head, 1, bias=False)

    def forward(
        self, by_residue: torch.Tensor, by_variant: torch.Tensor, variant: torch.Tensor
    ) -> torch.Tensor:
        tower = self.dropout(self.tower(by_residue).relu())
        joint = (self.to_joint(tower) + self.variant(by_variant)).relu()
        direct = self.to_amino_acids(tower).gather(1, variant[:, None])
        return (self.output(self.head(joint).relu()) + direct)[:, 0]


def fit_member(
    matrices: Matrices,
    labels: np.ndarray,
    weights: np.ndarray,
    settings: NetworkSettings,
    seed: int,
) -> Member:
    """Learns from the rows whose weight is not 0."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    member = Member(matrices, settings)
    rows = np.flatnonzero(weights)
    batches = -(-len(rows) // settings.batch)
    epochs = max(settings.epochs, settings.least_steps // batches)
    optimiser = torch.optim.AdamW(
        member.parameters(), weight_decay=settings.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings.learning_rate, total_steps=epochs * batches, pct_start=0.15
    )
    targets, importance = torch.tensor(labels).float(), torch.tensor(weights).float()
    for _ in range(epochs):
        for batch in np.array_split(random.permutation(rows), batches):
            kept = matrices.kept_at_random(len(batch), settings.block_dropout, random)
            by_residue, by_variant, variant = _inputs(matrices, batch, kept)
            if LANGUAGE_MODEL in matrices.blocks:
                _blur_embedding(by_residue, matrices, settings.embedding_noise)
            logits = member(by_residue, by_variant, variant)
            loss = nn.functional.binary_cross_entropy_with_logits(
                logits, targets[batch], importance[batch]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return member.eval()


@torch.no_grad()
def member_logits(
    member: Member, matrices: Matrices, rows: np.ndarray, blocks: Collection[str]
) -> np.ndarray:
    """For `rows`, as if only `blocks` were installed."""
    kept = matrices.kept_if_only(blocks)
    batches = np.array_split(rows, len(rows) // 2048 + 1)
    return np.concatenate([member(*_inputs(matrices, each, kept)).numpy() for each in batches])


def _blur_embedding(by_residue: torch.Tensor, matrices: Matrices, noise: float) -> None:
    marker = int(np.argmax(matrices.by_residue.block == matrices.blocks.index(LANGUAGE_MODEL)))
    components = by_residue[:, marker + 1 : marker + 1 + COMPONENTS]
    components += torch.randn_like(components) * (noise * by_residue[:, marker, None])


def _inputs(matrices: Matrices, rows: np.ndarray, kept: np.ndarray) -> list[torch.Tensor]:
    arrays = (*matrices.standardised(rows, kept), matrices.variant[rows])
    return [torch.from_numpy(each) for each in arrays]
