"""Computes any list of the papers' features."""

from collections.abc import Mapping, Sequence

import numpy as np

from tolva.evidence.block import HOMOLOGS, ORTHOLOGS
from tolva.evidence.residues import Substitutions
from tolva.features.published import conservation, log_ratios, sequence
from tolva.features.published.conservation import OF_HOMOLOGS, SEQUENCE_PROFILE
from tolva.features.published.log_ratios import ANNOTATIONS

Tables = Mapping[str, np.ndarray]
"""What a model froze at training, under the name of the feature that reads it."""

OMEGA = "omega"
GO_LOG_RATIO, SITE_LOG_RATIO = ANNOTATIONS
BLOCK_OF = {
    **dict.fromkeys(OF_HOMOLOGS, HOMOLOGS),
    **dict.fromkeys((OMEGA, *SEQUENCE_PROFILE), ORTHOLOGS),
    **{name: annotation.block for name, annotation in ANNOTATIONS.items()},
}
# Below every real value, so that one split sets such rows apart.
ABSENT = -1.0

_PLAIN = sequence.TYPES | sequence.NEIGHBOURHOOD | sequence.PLACE | OF_HOMOLOGS | SEQUENCE_PROFILE
_LARGEST = float(np.finfo(np.float16).max)


def terms_table(feature: str) -> str:
    return f"{feature}.terms"


def feature_matrix(
    names: Sequence[str], substitutions: Substitutions, tables: Tables
) -> np.ndarray:
    """(features, substitutions)"""
    matrix = np.empty((len(names), len(substitutions)), np.float16)
    for target, name in zip(matrix, names, strict=True):
        values = _column(name, substitutions, tables)
        if block := BLOCK_OF.get(name):
            values = np.where(
                substitutions.has(block), values, 0 if name in ANNOTATIONS else ABSENT
            )
        target[:] = rounded(values)
    return matrix


def rounded(values: np.ndarray) -> np.ndarray:
    """Features have half precision, so a tree's thresholds fit two bytes without any loss."""
    return np.clip(values.astype(np.float32), -_LARGEST, _LARGEST).astype(np.float16)


def _column(name: str, substitutions: Substitutions, tables: Tables) -> np.ndarray:
    if name in _PLAIN:
        return _PLAIN[name](substitutions)
    if name in ANNOTATIONS:
        sets = ANNOTATIONS[name].terms(substitutions)
        return log_ratios.summed(sets, tables[terms_table(name)], tables[name])
    if name == OMEGA:
        return conservation.omega(substitutions, tables[name])
    return sequence.look_up(tables[name], substitutions)
