"""Joins the blocks' features into a network's two input matrices."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from tolva.evidence.block import HOMOLOGS, LANGUAGE_MODEL, ORTHOLOGS
from tolva.evidence.residues import Substitutions
from tolva.features import alignments, language_model, sequence
from tolva.features.columns import FeatureMaker

SEQUENCE = "sequence"
MAKERS: dict[str, FeatureMaker] = {
    SEQUENCE: sequence.features,
    LANGUAGE_MODEL: language_model.features,
    HOMOLOGS: alignments.homolog_features,
    ORTHOLOGS: alignments.ortholog_features,
}


class NetworkInputs(NamedTuple):
    """Each block's features follow a 1, and all of them are 0 where the block is absent."""

    by_residue: np.ndarray
    """(residues, features)"""
    by_variant: np.ndarray
    """(features, substitutions)"""
    widths: dict[str, tuple[int, int]]
    """By block, its number of features in each matrix."""


def network_inputs(substitutions: Substitutions, blocks: Collection[str]) -> NetworkInputs:
    residues = substitutions.residues
    everywhere = np.ones(len(residues), bool)
    by_residue, by_variant, widths = [], [], {}
    for block, make in MAKERS.items():
        if block != SEQUENCE and block not in blocks:
            continue
        features = make(residues)
        has = residues.has.get(block, everywhere)
        shared = np.concatenate([has[:, None], *features.by_residue], axis=1, dtype=np.float32)
        own = np.ones((1 + len(features.by_variant), len(residues), 20), np.float32)
        for target, values in zip(own[1:], features.by_variant, strict=True):
            target[:] = values
        shared[~has] = own[:, ~has] = 0
        by_residue.append(shared)
        by_variant.append(own.reshape(len(own), -1))
        widths[block] = (shared.shape[1], len(own))
    cells = substitutions.row * 20 + substitutions.variant
    return NetworkInputs(
        np.concatenate(by_residue, axis=1), np.concatenate(by_variant).take(cells, axis=1), widths
    )
