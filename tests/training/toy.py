"""Made-up proteins and labels with a rule that any recipe can learn.

`python -m tests.training.toy` writes the sample model again.
"""

import random
import shutil
import tempfile
from pathlib import Path

import polars as pl

from tests.support import fasta_text
from tolva.alphabet import AMINO_ACIDS
from tolva.training.train import train

SAMPLE_MODEL = Path(__file__).with_name("model-format-1")
HARMFUL, NEUTRAL = "DKPW", "AISV"
TINY_NETWORK = {
    **{f"network.{layer}": 4 for layer in ("tower", "joint", "head")},
    "network.members": 2,
    "network.least_steps": 60,
    "network.batch": 64,
    "network.learning_rate": 0.03,
}


def relative(sequence, seed):
    """About 70% identical."""
    dice = random.Random(seed)
    return "".join(dice.choice(AMINO_ACIDS) if dice.random() < 0.3 else old for old in sequence)


def protein(seed):
    return "M" + "".join(random.Random(seed).choices(AMINO_ACIDS, k=79))


PROTEINS = {
    f"{family}{member}": relative(protein(family), family + member)
    for family in "abcdefghij"
    for member in "12"
}


def labels_for(proteins):
    rows = []
    for name, sequence in proteins.items():
        changes = random.Random(name).sample((HARMFUL + NEUTRAL) * 3, 24)
        rows += [
            (name, f"{sequence[at]}{at + 1}{new}", int(new in HARMFUL))
            for at, new in enumerate(changes, 1)
            if sequence[at] != new
        ]
    return pl.DataFrame(rows, ["protein", "substitution", "label"], orient="row")


LABELS = labels_for(PROTEINS)
WITH_FAMILIES = LABELS.with_columns(family=pl.col("protein").str.head(1))


def write_fasta(path, proteins):
    path.write_text(fasta_text(proteins))
    return path


def train_tiny(labels, folder, **options):
    defaults = {"fasta": PROTEINS, "recipe": "fast", "settings": TINY_NETWORK, "threads": 1}
    return train(labels, folder, **defaults | options)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        train_tiny(WITH_FAMILIES, SAMPLE_MODEL, home=home, offline=True)
    shutil.rmtree(SAMPLE_MODEL / "report")
