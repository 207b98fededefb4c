"""A trained model of any kind, shipped or the user's own."""

import json
from functools import cached_property
from importlib import import_module
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from tolva.errors import UsageError
from tolva.evidence.residues import Substitutions
from tolva.home import StrPath
from tolva.models.manifest import MANIFEST, Manifest
from tolva.models.scores import Scorer, Scores

SHIPPED = Path(__file__).parents[1] / "weights"
TRAINING_KEYS = "training_keys.safetensors"
TRAINING_PROTEINS = "training_proteins.json"
# Small enough for a network's layers to stay in the processor's cache.
CHUNK = 4096
# Each module has `load(folder, manifest) -> Scorer`, and is imported only for its own models.
SCORERS = {"network": "tolva.models.network", "trees": "tolva.models.published.scorer"}


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))


class Model:
    def __init__(self, name: StrPath) -> None:
        """`name` is a shipped model's, or a folder."""
        self.name = str(name)
        self.folder = SHIPPED / name if name in shipped_models() else Path(name)
        if not (self.folder / MANIFEST).is_file():
            raise UsageError(
                f"There is no model {self.name!r}. Choose {', '.join(shipped_models())}, or the "
                "folder that `tolva train` wrote."
            )
        self.manifest = Manifest.read(self.folder)
        module = import_module(SCORERS[self.manifest.scorer])
        self.scorer: Scorer = module.load(self.folder, self.manifest)
        self._training_keys = load_file(self.manifest.checked(self.folder, TRAINING_KEYS))["keys"]

    def score(self, substitutions: Substitutions) -> Scores:
        return Scores.joined(map(self.scorer.score, substitutions.chunks(CHUNK)))

    def was_trained_on(self, substitutions: Substitutions) -> np.ndarray:
        keys = substitution_keys(substitutions)
        return self._training_keys.take(self._training_keys.searchsorted(keys), mode="clip") == keys

    @property
    def training_families(self) -> frozenset[str]:
        return frozenset(self._training_proteins["families"])

    @cached_property
    def training_digests(self) -> frozenset[str]:
        return frozenset(self._training_proteins["digests"])

    @cached_property
    def _training_proteins(self) -> dict[str, list[str]]:
        return json.loads(self.manifest.checked(self.folder, TRAINING_PROTEINS).read_bytes())


def substitution_keys(substitutions: Substitutions) -> np.ndarray:
    """One number for each: 40 bits of the sequence's hash, then the position and the residue."""
    residues = substitutions.residues
    owners, owner = np.unique(residues.owner, return_inverse=True)
    hashes = np.array([int(residues.proteins[each].digest[:10], 16) for each in owners], np.uint64)
    places = (hashes[owner] << np.uint64(24)) + (residues.position * 20).astype(np.uint64)
    return places[substitutions.row] + substitutions.variant.astype(np.uint64)
