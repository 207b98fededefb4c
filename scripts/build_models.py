"""Retrains the shipped models on the `train` split. Run it again to resume."""

import argparse
from pathlib import Path

import platformdirs
import polars as pl

from tolva.cli.console import log_to_stderr, progress_on_stderr
from tolva.evidence.block import HOMOLOGS, ORTHOLOGS
from tolva.evidence.esm.summary import projection_path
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
from tolva.training.examples import Examples, gather_examples
from tolva.training.fit import fit_model
from tolva.training.projection.embeddings import EmbeddingCache
from tolva.training.projection.fit import fit_projection
from tolva.training.recipe import Run
from tolva.training.recipes import RECIPES

# fast comes first: it teaches the projections.
MODELS = ("fast", "standard", "pon-all")


class Builder:
    def __init__(self, data: Path, run: Run) -> None:
        self.run = run
        self.home = Home.locate()
        self.references = References(self.home)
        self.labels = read_labels(data / "variants.tsv.gz").filter(pl.col("split") == "train")
        self.proteins = read_proteins(data / "proteins.fasta.gz")

    def build(self, name: str) -> None:
        recipe = RECIPES[name]
        # A new projection outdates every user's store, so one is made only where there is none.
        if recipe.language_model and not projection_path(recipe.language_model).exists():
            self.make_projection(recipe.language_model)
        examples = self.examples(recipe.blocks, recipe.language_model)
        fitted = fit_model(recipe, examples, SHIPPED / name, self.run)
        print(name, fitted.importances, flush=True)

    def examples(self, blocks: tuple[str, ...], language_model: str | None) -> Examples:
        gatherer = gatherer_for(
            blocks, language_model, self.references, self.home, threads=self.run.threads
        )
        locator = Locator(self.references, None, "canonical")
        return gather_examples(self.labels, self.proteins, locator, gatherer, self.run.progress)

    def make_projection(self, checkpoint: str) -> None:
        proteins = self.examples((), None).substitutions.residues.proteins
        cache = EmbeddingCache(checkpoint, self.home, self.run)
        cache.fill(proteins)
        gatherer = gatherer_for(
            (HOMOLOGS, ORTHOLOGS), None, self.references, self.home, threads=self.run.threads
        )
        teacher = network.load(SHIPPED / "fast", Manifest.read(SHIPPED / "fast"))
        with replacing(projection_path(checkpoint)) as scratch:
            scratch.write_bytes(fit_projection(proteins, cache, gatherer, teacher, self.run))
        cache.pass_to_store(proteins)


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
