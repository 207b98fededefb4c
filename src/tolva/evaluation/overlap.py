"""Which evaluated proteins a model has seen, itself or in a relative."""

import json
from collections.abc import Sequence

from tolva.evaluation.similarity import SAME_FAMILY, similar_pairs
from tolva.home import Home
from tolva.models.model import Model
from tolva.protein import Protein

TRAINING_SEQUENCES = "training_sequences.json"
"""In the models that users train. Those that ship hold only digests, which are far smaller."""


def like_training(proteins: Sequence[Protein], model: Model, home: Home, threads: int) -> set[str]:
    """The names of those `proteins` that are training proteins, or of the family of one."""
    digests = model.training_digests
    seen = {protein.name for protein in proteins if protein.digest in digests}
    others = [protein for protein in proteins if protein.name not in seen]
    if others and TRAINING_SEQUENCES in model.manifest.files:
        training = json.loads(model.manifest.checked(model.folder, TRAINING_SEQUENCES).read_bytes())
        sequences = [protein.sequence for protein in others]
        pairs = similar_pairs(sequences, training, SAME_FAMILY, home, threads)
        seen |= {others[query].name for query in pairs["query"]}
    return seen
