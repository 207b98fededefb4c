"""The Python API's side of each timing. The clock starts once the `Predictor` is loaded."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Cost, median, timed
from tolva.outputs.write import write_results
from tolva.precompute import fill_store
from tolva.prediction.predictor import Predictor
from tolva.protein import Protein


class Setting(NamedTuple):
    model: str
    home: Path
    threads: int

    def predictor(self) -> Predictor:
        return Predictor(self.model, home=self.home, threads=self.threads)

    def options(self) -> list[object]:
        return ["--model", self.model, "--home", self.home, "--threads", self.threads]


def scan(setting: Setting, fasta: Path, output: Path) -> Cost:
    predictor = setting.predictor()
    return timed(lambda: write_results(predictor.scan_batches(fasta), output, {}))


def predict(setting: Setting, inputs: Sequence[str | Path]) -> Cost:
    """The median over `inputs`."""
    predictor = setting.predictor()
    return median(timed(partial(predictor.predict, each)) for each in inputs)


def precompute(setting: Setting, fasta: Path) -> tuple[Cost, int]:
    """With the bytes that it took on disk."""
    predictor, reports = setting.predictor(), []
    cost = timed(lambda: reports.append(fill_store(predictor, proteins_of(predictor, fasta))))
    return cost, reports[0].bytes_written


def proteins_of(predictor: Predictor, fasta: Path) -> list[Protein]:
    return [each for _, each in predictor.resolve(fasta) if isinstance(each, Protein)]
