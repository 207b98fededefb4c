"""The size of a network and how it is trained."""

from dataclasses import dataclass, field

from tolva.evidence.block import HOMOLOGS, LANGUAGE_MODEL, ORTHOLOGS


@dataclass(frozen=True)
class NetworkSettings:
    members: int = 5
    tower: int = 192
    joint: int = 64
    head: int = 32
    epochs: int = 8
    least_steps: int = 400
    batch: int = 512
    learning_rate: float = 3e-3
    weight_decay: float = 0.7
    dropout: float = 0.2
    embedding_noise: float = 1.1
    """Added to the embedding's components, by which a network could recognise a protein."""
    block_dropout: dict[str, float] = field(
        default_factory=lambda: {LANGUAGE_MODEL: 0.15, HOMOLOGS: 0.25, ORTHOLOGS: 0.3}
    )
