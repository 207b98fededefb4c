"""Turns a model's scores into the columns that users read."""

import numpy as np
import polars as pl

from tolva.evidence.block import BLOCKS, ORTHOLOGS
from tolva.evidence.residues import Substitutions
from tolva.features.sequence import starts_protein
from tolva.models import acmg
from tolva.models.model import Model
from tolva.models.scores import Call, blocks_in, combinations
from tolva.prediction.explain import explanation
from tolva.protein import HUMAN_TAXON
from tolva.status import Flag, Status

DECIMALS = 4

_CLASSES = pl.Series([call.name.lower() for call in Call])
_STRENGTHS = pl.Series(acmg.STRENGTHS)
_EVIDENCE = pl.Series(
    [",".join(["sequence", *blocks_in(each)]) for each in range(1 << len(BLOCKS))]
)
_STATUSES = pl.Series([Status.SCORED.value, Status.NO_ORTHOLOGS.value])
_MESSAGES = pl.Series(
    [None, "This model needs an alignment of mammals, and the references have none."]
)
_FLAG_BITS = (Flag.START_CODON, Flag.IN_TRAINING_SET, Flag.ISOFORM_ASSUMED)
_FLAGS = pl.Series(
    [
        ",".join(flag for bit, flag in enumerate(_FLAG_BITS) if each >> bit & 1) or None
        for each in range(1 << len(_FLAG_BITS))
    ]
)


def scored_columns(
    model: Model,
    substitutions: Substitutions,
    *,
    near_splice_site: np.ndarray | None = None,
    trained_on: np.ndarray | None = None,
    explain: bool = False,
) -> dict[str, pl.Series]:
    """The columns from `probability` to `message`, and the explanation."""
    residues, row = substitutions.residues, substitutions.row
    scores = model.score(substitutions)
    probability, lower, upper = (values.astype(float).round(DECIMALS) for values in scores[:3])
    evidence = combinations(substitutions)
    at_start = starts_protein(residues)[row]
    declined = ~substitutions.has(ORTHOLOGS) & (ORTHOLOGS in model.manifest.requires)

    strength = acmg.strengths(probability, evidence, model.manifest.acmg)
    human = np.array([protein.taxon == HUMAN_TAXON for protein in residues.proteins], bool)
    assumed = np.array([protein.isoform_assumed for protein in residues.proteins], bool)
    owner = residues.owner[row]
    trained_on = model.was_trained_on(substitutions) if trained_on is None else trained_on
    flags = at_start + 2 * trained_on + 4 * assumed[owner]
    strength[at_start | ~human[owner]] = 0
    if near_splice_site is not None:
        # A harmless amino acid change says nothing of the effect on splicing.
        strength[near_splice_site & (strength >= acmg.FIRST_BP4)] = 0

    columns = {
        "probability": pl.Series(probability),
        "lower": pl.Series(lower),
        "upper": pl.Series(upper),
        "class": pick(_CLASSES, scores.call),
        "acmg": pick(_STRENGTHS, strength),
        "flags": pick(_FLAGS, flags),
        "evidence": pick(_EVIDENCE, evidence),
        "status": pick(_STATUSES, declined),
        "message": pick(_MESSAGES, declined),
    }
    if explain:
        columns |= explanation(model, substitutions, scores.probability)
    if declined.any():
        kept = pl.Series(~declined)
        for name in columns.keys() - {"flags", "evidence", "status", "message"}:
            columns[name] = columns[name].zip_with(kept, columns[name].clear(len(kept)))
    return columns


def pick(choices: pl.Series, indices: np.ndarray) -> pl.Series:
    # Indexing is several times as fast as `gather`, which runs a query.
    return choices[pl.Series(indices.astype(np.uint32))]
