"""One network of the ensemble, and its training in PyTorch.

A tower reads the residue once. A small head then combines its output with the features of each
substitution, so most of the work is shared by a residue's 19 substitutions.
"""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import nn

from tolva.evidence.block import HOMOLOGS, LANGUAGE_MODEL, ORTHOLOGS
from tolva.training.network.matrices import Matrices


@dataclass(frozen=True)
class NetworkSettings:
    members: int = 5
    tower: int = 192
    joint: int = 64
    head: int = 32
    epochs: int = 10
    least_steps: int = 400
    batch: int = 512
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    dropout: float = 0.2
    embedding_noise: float = 0.5
    block_dropout: dict[str, float] = field(
        default_factory=lambda: {LANGUAGE_MODEL: 0.15, HOMOLOGS: 0.25, ORTHOLOGS: 0.3}
    )


class Member(nn.Module):
    def __init__(self, matrices: Matrices, settings: NetworkSettings) -> None:
        super().__init__()
        self.tower = nn.Linear(matrices.by_residue.shape[1], settings.tower)
        self.dropout = nn.Dropout(settings.dropout)
        self.to_joint = nn.Linear(settings.tower, settings.joint)
        self.to_amino_acids = nn.Linear(settings.tower, 20)
        self.variant = nn.Linear(matrices.by_variant.shape[1], settings.joint, bias=False)
        self.head = nn.Linear(settings.joint, settings.head)
        self.output = nn.Linear(settings.head, 1, bias=False)

    def forward(
        self, by_residue: torch.Tensor, by_variant: torch.Tensor, variant: torch.Tensor
    ) -> torch.Tensor:
        tower = self.dropout(self.tower(by_residue).relu())
        joint = (self.to_joint(tower) + self.variant(by_variant)).relu()
        direct = self.to_amino_acids(tower).gather(1, variant[:, None])
        return (self.output(self.head(joint).relu()) + direct)[:, 0]
