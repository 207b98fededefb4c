"""Examples with made-up evidence, in which harm follows conservation and a GO term."""

import numpy as np
import polars as pl

from tolva.alphabet import AMINO_ACIDS, GAP
from tolva.evidence.block import BLOCKS
from tolva.evidence.homologs import profile as homologs
from tolva.evidence.orthologs import profile as orthologs
from tolva.evidence.residues import Residues, Substitutions
from tolva.protein import Protein
from tolva.reference.sites import SITE_KINDS
from tolva.training.examples import Examples

LENGTH = 30
DISEASE_TERM = 7
ACTIVE_SITE, DOMAIN = (1 << SITE_KINDS.index(kind) for kind in ("active_site", "domain"))


def toy_examples(proteins=40, seed=0):
    """A row at every residue. Every tenth protein lacks GO terms, and another its orthologs."""
    random = np.random.default_rng(seed)
    codes = random.integers(20, size=(proteins, LENGTH)).astype(np.uint8)
    owner, position = np.divmod(np.arange(codes.size), LENGTH)
    conserved = random.random(codes.shape) < 0.5
    stored = {"homologs": [], "orthologs": []}
    for query, fixed in zip(codes, conserved, strict=True):
        changed = (random.random((12, LENGTH)) < 0.6) & ~fixed
        rows = np.where(changed, random.integers(20, size=changed.shape), query).astype(np.uint8)
        stored["homologs"].append(homologs.summarise(query, rows))
        stored["orthologs"].append(orthologs.summarise(query, rows, np.where(fixed, 0.02, 0.8)))
    diseased = np.arange(proteins) % 2 == 1
    has = dict.fromkeys(BLOCKS, np.ones(len(owner), bool)) | {
        "language_model": np.zeros(len(owner), bool),
        "go": owner % 10 != 0,
        "orthologs": owner % 10 != 1,
    }
    padded = np.pad(codes, ((0, 0), (11, 11)), constant_values=GAP)
    residues = Residues(
        proteins=[
            Protein(f"P{index}", "".join(AMINO_ACIDS[code] for code in each))
            for index, each in enumerate(codes)
        ],
        go_terms=[
            np.array([] if index % 10 == 0 else [1, DISEASE_TERM if ill else 5], np.int32)
            for index, ill in enumerate(diseased)
        ],
        owner=owner,
        position=position,
        length=np.full(len(owner), LENGTH),
        window=padded[owner[:, None], position[:, None] + np.arange(23)],
        sites=((position == 3) * ACTIVE_SITE + (position > 20) * DOMAIN).astype(np.uint32),
        stored={block: np.concatenate(rows) for block, rows in stored.items()},
        has=has,
    )
    risk = np.where(conserved.ravel(), 0.8, 0.03) + 0.15 * diseased[owner]
    labels = (random.random(len(owner)) < risk) | (position == 3)
    variant = (codes.ravel() + random.integers(1, 20, size=len(owner))) % 20
    table = pl.DataFrame(
        {
            "label": labels.astype(np.int8),
            "family": (owner // 2).astype(str),
            "fold": owner // 2 % 3,
        }
    )
    return Examples(Substitutions(residues, np.arange(len(owner)), variant.astype(np.uint8)), table)
