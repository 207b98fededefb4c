"""Scores with an ensemble of small networks, adjusted by GO and sites and then calibrated."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from tolva.evidence.block import SITES
from tolva.evidence.residues import Substitutions
from tolva.features.annotations import GoTable, go_score, site_score
from tolva.features.network_inputs import network_inputs
from tolva.models.manifest import Manifest
from tolva.models.scores import (
    Call,
    Scores,
    combination_of,
    combinations,
    knows_the_residue,
    sigmoid,
)
from tolva.onnx_session import load_session

GRAPH = "network.onnx"
TABLES = "tables.safetensors"
INTERVAL_DEVIATIONS = 2.0
# Matrix kernels sum in another order for a lone row, or for the last rows of a vector product.
ROW_MULTIPLE = 8


@dataclass(frozen=True)
class Calibration:
    coefficients: np.ndarray
    """By combination of evidence: the intercept, the network's slope and the GO score's."""
    confident: float
    """A call needs at least this probability of being right."""

    def scores(
        self, logits: np.ndarray, go: np.ndarray, sites: np.ndarray, evidence: np.ndarray
    ) -> Scores:
        """`logits` is (members, substitutions)."""
        intercept, slope, go_slope = self.coefficients[evidence & ~combination_of([SITES])].T
        # Summed member by member: NumPy's own order depends on the array's shape.
        mean = sum(logits) / len(logits)
        deviation = np.sqrt(sum((logits - mean) ** 2) / max(len(logits) - 1, 1))
        centre = intercept + slope * mean + go_slope * go + sites
        reach = INTERVAL_DEVIATIONS * np.abs(slope) * deviation
        probability, lower, upper = sigmoid(np.stack([centre, centre - reach, centre + reach]))
        call = np.full(len(centre), Call.UNKNOWN, np.uint8)
        call[(probability >= self.confident) & (lower > 0.5)] = Call.PATHOGENIC
        call[(probability <= 1 - self.confident) & (upper < 0.5)] = Call.NEUTRAL
        return Scores(probability, lower, upper, call)


class NetworkScorer:
    def __init__(self, graph: Path, tables: Mapping[str, np.ndarray], manifest: Manifest) -> None:
        self._session = load_session(graph, if_damaged="Install, copy or train it again.")
        self._blocks = manifest.blocks
        self._go = GoTable(tables["go_terms"], tables["go_log_ratios"])
        self._sites = tables["site_log_ratios"]
        self._calibration = Calibration(tables["calibration"], manifest.settings["confident"])

    def score(self, substitutions: Substitutions) -> Scores:
        residues, row = substitutions.residues, substitutions.row
        evidence = combinations(substitutions)
        scores = self._calibration.scores(
            self.logits(substitutions),
            go_score(residues, self._go)[row],
            site_score(residues, self._sites)[row],
            evidence,
        )
        if knows_the_residue(combination_of(self._blocks)):
            # Left with the chemistry of the change alone, the model gives no call.
            scores.call[~knows_the_residue(evidence)] = Call.UNKNOWN
        return scores

    def logits(self, substitutions: Substitutions) -> np.ndarray:
        count = len(substitutions)
        padded = np.minimum(np.arange(count + -count % ROW_MULTIPLE), count - 1)
        row, variant = substitutions.row[padded], substitutions.variant[padded]
        inputs = network_inputs(Substitutions(substitutions.residues, row, variant), self._blocks)
        by_residue = inputs.by_residue
        feed = {
            "by_residue": by_residue if len(by_residue) > 1 else np.repeat(by_residue, 2, axis=0),
            "by_variant": inputs.by_variant,
            "row": row.astype(np.int64),
            "cell": row.astype(np.int64) * 20 + variant,
        }
        return np.stack(self._session.run(None, feed))[:, :count].astype(float)


def load(folder: Path, manifest: Manifest) -> NetworkScorer:
    tables = load_file(manifest.checked(folder, TABLES))
    return NetworkScorer(manifest.checked(folder, GRAPH), tables, manifest)
