"""The size of a network and how it is trained."""

from dataclasses import dataclass, field

from tolva.errors import UsageError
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
    trees: int = 0
    """Boosted beside each network. The member's log-odds are then the mean of the two."""
    block_dropout: dict[str, float] = field(
        default_factory=lambda: {LANGUAGE_MODEL: 0.15, HOMOLOGS: 0.25, ORTHOLOGS: 0.3}
    )

    def __post_init__(self) -> None:
        sizes = (self.tower, self.joint, self.head, self.epochs, self.batch)
        if (
            self.members < 2
            or min(sizes) < 1
            or self.learning_rate <= 0
            or min(self.weight_decay, self.trees) < 0
        ):
            raise UsageError("A network needs at least 2 members, and sizes and rates above 0.")
        if not all(0 <= rate < 1 for rate in (self.dropout, *self.block_dropout.values())):
            raise UsageError("A dropout rate is at least 0 and below 1.")
