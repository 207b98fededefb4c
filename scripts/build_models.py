"""Retrains the shipped models on the `train` split. Run it again to resume."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import platformdirs
import polars as pl

from tolva.cli.console import log_to_stderr, progress_on_stderr
from tolva.evidence.block import HOMOLOGS, LANGUAGE_MODEL, ORTHOLOGS
from tolva.evidence.esm.summary import projection_path
from tolva.evidence.esm.weights import CHECKPOINTS
from tolva.evidence.gather import Gatherer
from tolva.evidence.residues import Residues
from tolva.evidence.setup import gatherer_for
from tolva.files import replacing
from tolva.home import Home
from tolva.inputs.labels import read_labels
from tolva.inputs.proteins import read_proteins
from tolva.models import network
from tolva.models.manifest import Manifest
from tolva.models.model import SHIPPED
from tolva.prediction.locating import Locator
from tolva.reference.library import References
from tolva.threads import available_cores
from tolva.training.examples import Examples, Lessons, gather_examples
from tolva.training.fit import fit_model
from tolva.training.network.teaching import lessons_from
from tolva.training.overrides import recipe_with
from tolva.training.projection.embeddings import EmbeddingCache
from tolva.training.projection.fit import fit_projection
from tolva.training.recipe import Run
from tolva.training.recipes import RECIPES
from tolva.training.sampling import draw_tiles, with_imputed

MODELS = ("accurate", "standard", "fast", "pon-all")
TEACHER, PUPILS = "accurate", ("standard", "fast")
# Lessons double the rows and are less noisy than labels.
AS_PUPIL = {"network.epochs": 6, "network.weight_decay": 0.3}
QUICK_LANGUAGE_MODEL = "esm2-35m"
# Of the 8.6 million in labelled tiles, which would take ESM-2 650M three hours on two cores.
SAMPLED_RESIDUES = {"esm2-650m": 2_000_000}


class Builder:
    def __init__(self, data: Path, run: Run) -> None:
        self.run = run
        self.home = Home.locate()
        self.references = References(self.home)
        self.labels = read_labels(data / "variants.tsv.gz").filter(pl.col("split") == "train")
        self.proteins = read_proteins(data / "proteins.fasta.gz")

    def build(self, name: str) -> None:
        recipe = recipe_with(name, AS_PUPIL if name in PUPILS else {})
        examples = self.examples(recipe.blocks, recipe.language_model)
        if name in PUPILS:
            examples = replace(examples, lessons=self.lessons)
        fitted = fit_model(recipe, examples, SHIPPED / name, self.run)
        print(name, fitted.importances, flush=True)

    @cached_property
    def lessons(self) -> Lessons:
        recipe = RECIPES[TEACHER]
        examples = self.examples(recipe.blocks, recipe.language_model)
        return lessons_from(shipped(TEACHER), examples, self.run.seed)

    def examples(self, blocks: Sequence[str], checkpoint: str | None) -> Examples:
        if checkpoint in SAMPLED_RESIDUES:
            return self.partly_imputed(self.examples(blocks, QUICK_LANGUAGE_MODEL), checkpoint)
        if checkpoint:
            self.need_projection(checkpoint, self.examples((), None).substitutions.residues)
        locator = Locator(self.references, None, "canonical")
        gatherer = self.gatherer(blocks, checkpoint)
        return gather_examples(self.labels, self.proteins, locator, gatherer, self.run.progress)

    def partly_imputed(self, examples: Examples, checkpoint: str) -> Examples:
        stands_for = draw_tiles(examples, SAMPLED_RESIDUES[checkpoint])
        drawn = examples.substitutions.residues.take(stands_for > 0)
        self.need_projection(checkpoint, drawn)
        gatherer = self.gatherer([LANGUAGE_MODEL], checkpoint)
        computed = gatherer.gather(drawn.proteins, positions_of(drawn), self.run.progress)
        return with_imputed(examples, stands_for, computed.stored[LANGUAGE_MODEL])

    def need_projection(self, checkpoint: str, labelled: Residues) -> None:
        # A new projection outdates every user's store, so one is made only where there is none.
        if projection_path(checkpoint).exists():
            return
        proteins, embedded, parts = [], [], []
        for protein, positions in zip(labelled.proteins, positions_of(labelled), strict=True):
            cut = CHECKPOINTS[checkpoint].parts(protein)
            part_of = np.repeat(np.arange(len(cut)), list(map(len, cut)))
            if len(needed := np.unique(part_of[positions])):
                proteins.append(protein)
                embedded.append(np.flatnonzero(np.isin(part_of, needed)))
                parts += [cut[index] for index in needed]
        cache = EmbeddingCache(checkpoint, self.home, self.run)
        cache.fill(parts)
        alignments = self.gatherer([HOMOLOGS, ORTHOLOGS], None)
        graph = fit_projection(proteins, embedded, cache, alignments, shipped("fast"), self.run)
        with replacing(projection_path(checkpoint)) as scratch:
            scratch.write_bytes(graph)
        cache.pass_to_store(parts)

    def gatherer(self, blocks: Sequence[str], checkpoint: str | None) -> Gatherer:
        return gatherer_for(
            blocks, checkpoint, self.references, self.home, threads=self.run.threads
        )


def shipped(name: str) -> network.NetworkScorer:
    return network.load(SHIPPED / name, Manifest.read(SHIPPED / name))


def positions_of(residues: Residues) -> list[np.ndarray]:
    """For each protein."""
    starts = np.searchsorted(residues.owner, np.arange(1, len(residues.proteins)))
    return np.split(residues.position, starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the development data")
    parser.add_argument("models", nargs="*", default=MODELS, help="default: all")
    parser.add_argument(
        "--cache",
        type=Path,
        default=platformdirs.user_cache_path("tolva") / "training",
        help="for raw embeddings and finished steps (default: %(default)s)",
    )
    arguments = parser.parse_args()
    log_to_stderr()
    with progress_on_stderr() as progress:
        run = Run(arguments.cache, threads=available_cores(), progress=progress)
        builder = Builder(arguments.data, run)
        for name in arguments.models:
            builder.build(name)


if __name__ == "__main__":
    main()
