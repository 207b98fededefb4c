"""The development data as examples, and the selections of it that the experiments use."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from tolva.evidence.block import GO, HOMOLOGS, ORTHOLOGS, SITES
from tolva.evidence.setup import gatherer_for
from tolva.home import Home
from tolva.inputs.labels import read_labels
from tolva.inputs.proteins import read_proteins
from tolva.prediction.locating import Locator
from tolva.progress import Progress
from tolva.reference.library import References
from tolva.training.examples import Examples, gather_examples


@dataclass(frozen=True)
class Data:
    train: Examples
    test: Examples
    """Its table also has a column for each peer, in which higher is more harmful."""

    @classmethod
    def read(cls, folder: Path, home: Home, threads: int, progress: Progress) -> Self:
        labels = read_labels(folder / "variants.tsv.gz")
        proteins = read_proteins(folder / "proteins.fasta.gz")
        peers = pl.read_csv(folder / "peers.tsv.gz", separator="\t", infer_schema_length=None)
        references = References(home)
        locator = Locator(references, None, "canonical")
        blocks = (HOMOLOGS, ORTHOLOGS, GO, SITES)
        gatherer = gatherer_for(blocks, None, references, home, threads=threads)
        train, test = (labels.filter(split=split) for split in ("train", "test"))
        test = test.join(peers, ["protein", "substitution"], "left", maintain_order="left")
        return cls(
            *(
                gather_examples(rows, proteins, locator, gatherer, progress)
                for rows in (train, test)
            )
        )


def matching(examples: Examples, condition: pl.Expr) -> np.ndarray:
    return examples.table.select(condition.fill_null(False)).to_series().to_numpy()


def where(examples: Examples, condition: pl.Expr) -> Examples:
    return examples.take(matching(examples, condition))


def drawn(among: np.ndarray, most: int | None, seed: int) -> np.ndarray:
    """A mask of at most `most` of the rows `among`, at random."""
    chosen = np.zeros(len(among), bool)
    chosen[np.random.default_rng(seed).permutation(np.flatnonzero(among))[:most]] = True
    return chosen


def sample(examples: Examples, most: int | None, seed: int) -> Examples:
    return examples.take(drawn(np.ones(len(examples), bool), most, seed))
