"""What every section needs: proteins drawn at random, homes, and the programs to run."""

import random
import shutil
import sys
import tempfile
from argparse import Namespace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.calls import Setting
from benchmarks.measure import Cost, run, warm_page_cache
from tolva.alphabet import AMINO_ACIDS
from tolva.home import Home
from tolva.inputs.proteins import read_proteins
from tolva.reference import catalog

MODELS = ("fast", "standard")
# One giant such as titin would decide a small draw's time.
USUAL_LENGTHS = range(30, 5_000)


class Draw(NamedTuple):
    sequences: dict[str, str]
    fasta: Path

    @property
    def residues(self) -> int:
        return sum(map(len, self.sequences.values()))

    def __str__(self) -> str:
        count = len(self.sequences)
        return f"{count:,} protein{'s' * (count > 1)} ({self.residues:,} residues)"


class Bench:
    def __init__(self, given: Namespace, scratch: Path) -> None:
        self.given = given
        self.scratch = scratch
        self.home = Home.locate()
        self.random = random.Random(given.seed)
        self.parquet = scratch / "results.parquet"

    @cached_property
    def sequences(self) -> dict[str, str]:
        return read_proteins(self.given.data / "proteins.fasta.gz").sequences

    @cached_property
    def _labelled_human(self) -> list[str]:
        rows = pl.read_csv(self.given.data / "variants.tsv.gz", separator="\t", infer_schema=False)
        names = rows.filter(pl.col("group") == "human", pl.col("split") != "unused")["protein"]
        return [name for name in sorted(set(names)) if not self.sequences[name].strip(AMINO_ACIDS)]

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.given.scale))

    def draw(self, count: int, lengths: range = USUAL_LENGTHS) -> Draw:
        fitting = [name for name in self._labelled_human if len(self.sequences[name]) in lengths]
        return self.named(self.random.sample(fitting, count))

    def named(self, names: list[str]) -> Draw:
        sequences = {name: self.sequences[name] for name in names}
        fasta = self.new_folder() / "proteins.fasta"
        fasta.write_text("".join(f">{name}\n{each}\n" for name, each in sequences.items()))
        return Draw(sequences, fasta)

    def substitution(self, name: str) -> str:
        index = self.random.randrange(len(self.sequences[name]))
        old = self.sequences[name][index]
        return f"{old}{index + 1}{self.random.choice(AMINO_ACIDS.replace(old, ''))}"

    def cold(self, model: str) -> Setting:
        """An empty store, with the references, weights and tolva itself in the page cache."""
        home = Home(self.new_folder())
        for folder in self.home.references, self.home.language_models, self.home.programs:
            (home.root / folder.name).symlink_to(folder)
        name = self._labelled_human[0]
        installed = Setting(model, self.home.root, self.given.threads)
        self.tolva("predict", f"{name}:{self.substitution(name)}", *installed.options())
        folders = [reference.folder for reference in catalog.installed(self.home)]
        warm_page_cache(*folders, self.home.language_models)
        return installed._replace(home=home.root)

    def stored(self, model: str, draw: Draw) -> Setting:
        """The installed home, once it holds the draw's evidence. Checking it reads every entry."""
        setting = Setting(model, self.home.root, self.given.threads)
        self.tolva("precompute", draw.fasta, *setting.options())
        return setting

    def tolva(self, *arguments: object) -> Cost:
        return run(Path(sys.executable).with_name("tolva"), *arguments)

    def scan(self, setting: Setting, draw: Draw) -> Cost:
        return self.tolva("scan", draw.fasta, "-o", self.parquet, *setting.options())

    def sift4g(self, draw: Draw) -> Cost | None:
        if not shutil.which("sift4g"):
            return None
        database, threads = self.given.swissprot, self.given.threads
        warm_page_cache(database)
        return run(
            "sift4g", "-q", draw.fasta, "-d", database, "-t", threads, "--out", self.new_folder()
        )

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))
