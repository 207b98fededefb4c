"""What tests need from outside the checkout. Where it is absent they skip, except in CI."""

import os
import random
import shutil
from pathlib import Path

import pytest

from tolva.alphabet import AMINO_ACIDS

DATA = Path(__file__).parents[2] / "shared" / "data"
EXAMPLES = Path(__file__).parents[1] / "examples"


def shared_data(name=""):
    if not (DATA / name).exists():
        _absent(f"the development data ({name or 'all of it'}) is not beside the checkout")
    return DATA / name


def program(name):
    return shutil.which(name) or _absent(f"{name} is not on PATH")


def _absent(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def example_sequence(name="btk.fasta"):
    return "".join((EXAMPLES / name).read_text().split(">")[1].splitlines()[1:])


def relatives(sequence, identities, *, fixed=(), seed=0):
    """Made-up relatives of a sequence, which all keep the residues at the indices in `fixed`."""
    choices = random.Random(seed)
    return [
        "".join(
            letter if index in fixed or choices.random() < identity else choices.choice(AMINO_ACIDS)
            for index, letter in enumerate(sequence)
        )
        for identity in identities
    ]


def fasta_text(sequences):
    return "".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items())
