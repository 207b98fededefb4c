"""Fits a recipe to examples and writes the model's folder."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from tolva.evidence.block import SITES, fingerprint
from tolva.features.sequence import starts_protein
from tolva.files import replacing_folder
from tolva.models.acmg import thresholds_name
from tolva.models.manifest import Manifest
from tolva.models.model import TRAINING_KEYS, TRAINING_PROTEINS, substitution_keys
from tolva.models.scores import blocks_in
from tolva.training.acmg import acmg_thresholds
from tolva.training.code_version import code_version
from tolva.training.examples import Examples
from tolva.training.recipe import Fitted, Recipe, Run

# A block that fewer rows of either class have is left out of the model.
LEAST_ROWS_FOR_BLOCK = 20


def fit_model(recipe: Recipe, examples: Examples, folder: Path, run: Run) -> Fitted:
    """`run.work` may be shared: the code, recipe, seed and examples name a folder in it."""
    blocks = [block for block in recipe.blocks if _can_be_learned(block, examples)]
    work = run.work / f"{recipe.name}-{_identity(recipe, examples, run.seed)}"
    work.mkdir(parents=True, exist_ok=True)
    with replacing_folder(folder) as scratch:
        fitted = recipe.learner.fit(examples, blocks, scratch, replace(run, work=work))
        _write_training_set(examples, scratch)
        Manifest(
            recipe=recipe.name,
            scorer=recipe.learner.scorer,
            blocks=blocks,
            requires=list(recipe.requires),
            language_model=recipe.language_model,
            settings=fitted.settings,
            acmg=_acmg(examples, fitted, run.seed),
        ).write(scratch)
    return fitted


def _can_be_learned(block: str, examples: Examples) -> bool:
    labels = examples.labels[examples.substitutions.has(block)]
    return bool(min(labels.sum(), (~labels).sum()) >= LEAST_ROWS_FOR_BLOCK)


def _identity(recipe: Recipe, examples: Examples, seed: int) -> str:
    residues = examples.substitutions.residues
    arrays = [
        substitution_keys(examples.substitutions),
        examples.labels,
        examples.folds,
        examples.families,
        examples.groups,
        examples.human,
        examples.weights(),
        residues.sites,
        *residues.go_terms,
        *residues.has.values(),
        *residues.stored.values(),
        *(examples.lessons or ()),
        *(() if examples.stands_for is None else [examples.stands_for]),
    ]
    return fingerprint(
        code_version(), repr(recipe), str(seed), *(each.tobytes() for each in arrays)
    )


def _write_training_set(examples: Examples, folder: Path) -> None:
    """Hashes without labels: enough to recognise a training row or protein."""
    keys = np.unique(substitution_keys(examples.substitutions))
    (folder / TRAINING_KEYS).write_bytes(save({"keys": keys}))
    proteins = examples.substitutions.residues.proteins
    content = {
        "families": examples.table["family"].unique().drop_nulls().sort().to_list(),
        "digests": sorted({proteins[owner].digest for owner in np.unique(examples.owners)}),
    }
    (folder / TRAINING_PROTEINS).write_text(json.dumps(content, separators=(",", ":")))


def _acmg(examples: Examples, fitted: Fitted, seed: int) -> dict[str, dict[str, float]]:
    substitutions = examples.substitutions
    clinical = examples.reviewed & ~starts_protein(substitutions.residues)[substitutions.row]
    thresholds = {}
    for combination, scores in fitted.held_out.items():
        blocks = set(blocks_in(combination)) - {SITES}
        weights = (clinical & examples.having(blocks)) * examples.as_computed(blocks)
        if found := acmg_thresholds(scores.probability, examples.labels, weights, seed):
            thresholds[thresholds_name(combination)] = found
    return thresholds
