"""Why a substitution got its score."""

import numpy as np
import polars as pl

from tolva.alphabet import AMINO_ACIDS
from tolva.evidence.block import BLOCKS, HOMOLOGS, ORTHOLOGS
from tolva.evidence.homologs import profile as homologs
from tolva.evidence.orthologs import profile as orthologs
from tolva.evidence.residues import Substitutions
from tolva.models.model import Model
from tolva.models.scores import log_odds
from tolva.reference.sites import SITE_KINDS

_PROFILES = {
    "homolog_residues": (HOMOLOGS, homologs.LAYOUT, "root_profile"),
    "ortholog_residues": (ORTHOLOGS, orthologs.LAYOUT, "root_proportions"),
}
EXPLANATION_SCHEMA = pl.Schema(
    {
        **{f"effect_{block}": pl.Float64() for block in BLOCKS},
        **dict.fromkeys((*_PROFILES, "sites"), pl.String()),
    }
)


def explanation(
    model: Model, substitutions: Substitutions, probability: np.ndarray
) -> dict[str, pl.Series]:
    """Each block's effect is the log-odds with it, less the log-odds without it."""
    residues, columns = substitutions.residues, {}
    for block in BLOCKS:
        effect = np.full(len(substitutions), np.nan)
        has = substitutions.has(block)
        if has.any() and block not in model.manifest.requires:
            without = model.score(substitutions.take(has).without([block])).probability
            effect[has] = log_odds(probability[has]) - log_odds(without)
        columns[f"effect_{block}"] = pl.Series(effect.round(2) + 0.0, nan_to_null=True)
    for name, (block, layout, field) in _PROFILES.items():
        described: list[str | None] = [None] * len(residues)
        if block in residues.stored:
            profiles = layout.unpack(residues.stored[block], field) ** 2
            for row in np.flatnonzero(residues.has[block]):
                described[row] = _describe(profiles[row].tolist())
        columns[name] = pl.Series(described, dtype=pl.String).gather(substitutions.row)
    patterns, pattern = np.unique(residues.sites, return_inverse=True)
    kinds = [
        ",".join(kind for bit, kind in enumerate(SITE_KINDS) if each >> bit & 1) or None
        for each in patterns.tolist()
    ]
    columns["sites"] = pl.Series(kinds, dtype=pl.String).gather(pattern[substitutions.row])
    return columns


def _describe(profile: list[float]) -> str:
    """Such as `R:81 K:18 Q:1`: percentages, the commonest first, none shown below 1."""
    seen = sorted((-share, letter) for letter, share in zip(AMINO_ACIDS, profile, strict=True))
    total = sum(profile)
    return " ".join(
        f"{letter}:{max(1, round(-100 * share / total))}" for share, letter in seen if share
    )
