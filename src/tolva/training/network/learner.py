"""Trains the ensemble, then calibrates it for every combination of evidence.

Each member leaves out its own share of the family folds. So the members differ, which gives the
interval, and every row has a held-out score to calibrate on at no further cost.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np
from safetensors.numpy import save

from tolva.evidence.block import BLOCKS, GO, SITES
from tolva.models.network import GRAPH, TABLES, Calibration
from tolva.models.scores import Scores, blocks_in, combination_of, combinations
from tolva.training.examples import Examples
from tolva.training.logistic import fit_logistic
from tolva.training.network.annotations import fit_go, fit_sites
from tolva.training.network.settings import NetworkSettings
from tolva.training.recipe import Fitted, Run

LEAST_ROWS_TO_CALIBRATE = 300


@dataclass(frozen=True)
class NetworkLearner:
    scorer: ClassVar[str] = "network"
    network: NetworkSettings = field(default_factory=NetworkSettings)
    coverage: float = 0.83
    """The share of held-out rows, with all their evidence, that get a call."""
    least_confidence: float = 0.7
    """A weak model makes fewer calls rather than calls less likely than this to be right."""

    def fit(self, examples: Examples, blocks: Collection[str], folder: Path, run: Run) -> Fitted:
        from tolva.training.network.ensemble import Ensemble

        ensemble = Ensemble(examples, blocks, self.network, run)
        (folder / GRAPH).write_bytes(ensemble.graph())
        everything = ensemble.held_out_logits(blocks)
        intercept, slope, _ = _coefficients(examples, (), everything, np.zeros(len(examples)))
        calibrated = intercept + slope * everything
        go_table, go = fit_go(examples, calibrated, ensemble.held_out)
        site_table, sites = fit_sites(examples, calibrated + go, ensemble.held_out)

        choices = [
            each
            for each in range(1 << len(BLOCKS))
            if set(blocks_in(each)) <= set(blocks) - {SITES}
        ]
        logits = {each: ensemble.held_out_logits(blocks_in(each)) for each in choices}
        coefficients = np.zeros((1 << len(BLOCKS), 3))
        for each in choices:
            own = blocks_in(each)
            coefficients[each] = _coefficients(examples, own, logits[each], go * (GO in own))

        present = combinations(examples.substitutions) & combination_of(blocks)
        unrejected = Calibration(coefficients, 0.5).scores(everything[None], go, sites, present)
        confident = self._confidence_needed(
            unrejected.probability, examples.weights() * examples.as_computed(blocks)
        )
        calibration = Calibration(coefficients, confident)
        tables = {
            "go_terms": go_table.terms,
            "go_log_ratios": go_table.log_ratios,
            "site_log_ratios": site_table,
            "calibration": coefficients,
        }
        (folder / TABLES).write_bytes(save(tables))

        held_out = {
            each: calibration.scores(logits[each][None], go, sites * 0, present & each)
            for each in choices
        }
        held_out[combination_of(blocks)] = calibration.scores(everything[None], go, sites, present)
        return Fitted({"confident": confident}, held_out, _importances(examples, blocks, held_out))

    def _confidence_needed(self, probability: np.ndarray, weights: np.ndarray) -> float:
        confidence = np.maximum(probability, 1 - probability)
        needed = np.quantile(confidence, 1 - self.coverage, weights=weights, method="inverted_cdf")
        return round(max(float(needed), self.least_confidence), 2)


def _coefficients(
    examples: Examples, blocks: Collection[str], logits: np.ndarray, go: np.ndarray
) -> np.ndarray:
    """Platt scaling to even odds, on the rows that have `blocks`."""
    weights = examples.weights(examples.having(blocks))
    if np.count_nonzero(weights) < LEAST_ROWS_TO_CALIBRATE:
        weights = examples.weights()
    weights = weights * examples.as_computed(blocks)
    design = np.column_stack([np.ones(len(logits)), logits, go])
    return fit_logistic(design, examples.labels, weights, offset=np.zeros(len(logits)), penalty=1.0)


def _importances(
    examples: Examples, blocks: Collection[str], held_out: Mapping[int, Scores]
) -> dict[str, float]:
    """How much the held-out Brier score worsens without each block."""
    weights = examples.weights()

    def error(used: Collection[str]) -> float:
        squares = (held_out[combination_of(used)].probability - examples.labels) ** 2
        return float((weights * squares).mean())

    plain = set(blocks) - {SITES}
    return {
        block: error(plain - {block}) - error(blocks if block == SITES else plain)
        for block in blocks
    }
