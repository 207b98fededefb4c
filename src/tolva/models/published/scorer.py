"""A model of either paper, and its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from tolva.evidence.block import GO
from tolva.evidence.residues import Substitutions
from tolva.features.published.matrix import Tables, feature_matrix
from tolva.models.manifest import Manifest
from tolva.models.published.ensemble import Ensemble
from tolva.models.published.rules import share_at_site, with_rejection, with_site_rule
from tolva.models.published.trees import Trees
from tolva.models.scores import Call, Scores

TABLES = "tables.safetensors"
SITE_SHARES = "site_shares"
GENERAL, WITH_GO = "general", "with_go"


@dataclass(frozen=True)
class TreeScorer:
    ensembles: Mapping[str, Ensemble]
    """`GENERAL`, and `WITH_GO` for proteins that have GO terms if GO is a feature."""
    tables: Tables
    """Those of the features, and `SITE_SHARES` if the site rule applies."""
    confidence: float
    requires: Sequence[str] = ()

    def score(self, substitutions: Substitutions) -> Scores:
        count = len(substitutions)
        undecided = (0.5, 0.0, 1.0, np.uint8(Call.UNKNOWN))
        scores = Scores(*(np.full(count, value) for value in undecided))
        answered = np.all([np.ones(count, bool), *map(substitutions.has, self.requires)], axis=0)
        with_go = substitutions.has(GO) & (WITH_GO in self.ensembles)
        for name, rows in ((GENERAL, answered & ~with_go), (WITH_GO, answered & with_go)):
            if rows.any():
                own = self._score_with(self.ensembles[name], substitutions.take(rows))
                for target, values in zip(scores, own, strict=True):
                    target[rows] = values
        return scores

    def write(self, folder: Path) -> dict[str, Any]:
        """Returns the settings that `load` needs from the manifest."""
        (folder / TABLES).write_bytes(save(dict(self.tables)))
        for name, ensemble in self.ensembles.items():
            (folder / _file_of(name)).write_bytes(save(Trees.joined(ensemble.members)._asdict()))
        general = self.ensembles[GENERAL]
        return {
            "confidence": self.confidence,
            "boosted": general.boosted,
            "members": {name: len(each.members) for name, each in self.ensembles.items()},
            "trees": len(general.members[0].sizes),
            "features": {name: list(each.features) for name, each in self.ensembles.items()},
        }

    def _score_with(self, ensemble: Ensemble, substitutions: Substitutions) -> Scores:
        matrix = feature_matrix(ensemble.features, substitutions, self.tables)
        probabilities = ensemble.probabilities(matrix)
        if SITE_SHARES in self.tables:
            share = share_at_site(substitutions, self.tables[SITE_SHARES])
            probabilities = with_site_rule(probabilities, share)
        return with_rejection(probabilities, self.confidence)


def _file_of(ensemble: str) -> str:
    return f"trees_{ensemble}.safetensors"


def load(folder: Path, manifest: Manifest) -> TreeScorer:
    settings, ensembles = manifest.settings, {}
    for name, features in settings["features"].items():
        trees = Trees(**load_file(manifest.checked(folder, _file_of(name))))
        ensembles[name] = Ensemble(features, trees.split(settings["trees"]), settings["boosted"])
    tables = load_file(manifest.checked(folder, TABLES))
    return TreeScorer(ensembles, tables, settings["confidence"], manifest.requires)
