"""The test rows, their scores, and tables of their measures."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from tolva import Predictor
from tolva.evaluation.measures import auc, calibration_error, count_measures, within_protein_auc
from tolva.inputs.labels import read_labels
from tolva.inputs.proteins import ProteinSet, read_proteins
from tolva.inputs.scores import read_peers
from tolva.prediction.scored_columns import scored_columns
from tolva.training.examples import Examples, gather_examples

MEASURES = ("AUC", "within protein", "calibration error", "MCC of calls", "coverage")


@dataclass
class Data:
    folder: Path
    cache: Path

    @cached_property
    def labels(self) -> pl.DataFrame:
        rows = read_labels(self.folder / "variants.tsv.gz").filter(pl.col("split") == "test")
        return rows.join(
            self.peers.select(
                "protein", "substitution", clinical=pl.col("AlphaMissense").is_not_null()
            ),
            on=["protein", "substitution"],
            how="left",
            maintain_order="left",
        )

    @cached_property
    def peers(self) -> pl.DataFrame:
        return read_peers(self.folder / "peers.tsv.gz")

    @cached_property
    def proteins(self) -> ProteinSet:
        return read_proteins(self.folder / "proteins.fasta.gz")


class Scored:
    """The evidence is gathered once, and can then be scored with blocks left out."""

    def __init__(
        self, predictor: Predictor, data: Data, labels: pl.DataFrame | None = None
    ) -> None:
        self.predictor = predictor
        rows = data.labels if labels is None else labels
        self.examples: Examples = gather_examples(
            rows, data.proteins, predictor.locator, predictor.gatherer
        )

    def results(self, without: Collection[str] = ()) -> pl.DataFrame:
        substitutions = self.examples.substitutions.without(without)
        return self.examples.table.with_columns(
            **scored_columns(self.predictor.model, substitutions)
        )


def measures(results: pl.DataFrame) -> list[float]:
    """The values of `MEASURES`."""
    labels, probability = results["label"].to_numpy(), results["probability"].to_numpy()
    harmful, neutral = ((results["class"] == word).to_numpy() for word in ("pathogenic", "neutral"))
    truth = labels == 1
    counts = (harmful & truth, neutral & ~truth, harmful & ~truth, neutral & truth)
    return [
        auc(labels, probability),
        within_protein_auc(labels, probability, results["protein"].to_numpy()),
        calibration_error(labels, probability),
        float(count_measures(*(each.sum() for each in counts))["mcc"]),
        (harmful | neutral).mean(),
    ]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.3f}" if value == value else "-"
        return f"{value:,}" if isinstance(value, int) else str(value)

    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)
