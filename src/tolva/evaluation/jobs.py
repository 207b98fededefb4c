"""The two evaluations from end to end: score, measure, describe."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from tolva.errors import InputError
from tolva.evaluation.overlap import like_training
from tolva.evaluation.report import evaluate
from tolva.evaluation.resampling import RESAMPLES
from tolva.evaluation.scans import correlate, near_training
from tolva.evaluation.selection import choose_split, rows_like_training, training_sequences
from tolva.evaluation.text import report_as_text, scans_as_text
from tolva.inputs.labels import read_labels
from tolva.inputs.proteins import ProteinSet, read_proteins
from tolva.inputs.requests import REQUEST_SCHEMA, Requests
from tolva.inputs.scores import read_assays, read_peers, read_scan_scores
from tolva.outputs.summary import Tally
from tolva.protein import HUMAN_TAXON, Protein

if TYPE_CHECKING:
    from tolva.prediction.predictor import Predictor


class Evaluation(NamedTuple):
    table: pl.DataFrame
    text: str
    metadata: Mapping[str, object]
    rows: pl.DataFrame
    """The results, beside their labels or measured scores."""


def evaluate_labels(
    predictor: "Predictor",
    labels: Path,
    proteins: ProteinSet,
    *,
    split: str | None = None,
    peers: Path | None = None,
) -> Evaluation:
    rows, split = choose_split(read_labels(labels), split)
    peer_scores = read_peers(peers) if peers else None
    kept = [name for name in ("label", "group", "family") if name in rows]
    results, counts = _score(predictor, rows.select(*REQUEST_SCHEMA, *kept), proteins)
    model = predictor.model
    names = results.drop_nulls("probability")["protein"].unique(maintain_order=True)
    resolved = predictor.locator.resolve(names, proteins).values()
    found = [protein for protein in resolved if isinstance(protein, Protein)]
    trained_on = like_training(found, model, predictor.home, predictor.threads)
    human = [protein.name for protein in found if protein.taxon == HUMAN_TAXON]
    results = results.with_columns(
        like_training=rows_like_training(results, trained_on, model.training_families),
        human=pl.col("protein").cast(pl.String).is_in(human),
    )
    report = evaluate(results, peers=peer_scores)
    facts = {
        "split": split,
        "rows_by_status": counts,
        "rows_like_training": results["like_training"].sum(),
        "resamples": RESAMPLES,
    }
    text = f"Split: {split}. Brackets hold 95% intervals.\n\n{report_as_text(report)}"
    return Evaluation(report, text, {**predictor.metadata(), **facts}, results)


def evaluate_scans(
    predictor: "Predictor",
    scores: Path,
    assays: Path,
    candidates: ProteinSet,
) -> Evaluation:
    """Those `candidates` that the model was trained on decide which assays are near training."""
    table, rows = read_assays(assays), read_scan_scores(scores)
    proteins = read_proteins(dict(table.select("assay", pl.col("sequence").fill_null("")).rows()))
    if candidates:
        training = training_sequences(candidates, predictor.model.training_digests)
        near = near_training(proteins.sequences, training, predictor.home, predictor.threads)
        table = table.with_columns(near_training=pl.col("assay").is_in(list(near)))
    # The table of assays chooses which of the scores count.
    rows = rows.filter(pl.col("protein").is_in(list(proteins.sequences)))
    if rows.is_empty():
        raise InputError(f"{scores} has no scores for the assays that {assays} names.")
    results, counts = _score(predictor, rows, proteins)
    table = correlate(results, table)
    return Evaluation(
        table, scans_as_text(table), {**predictor.metadata(), "rows_by_status": counts}, results
    )


def _score(
    predictor: "Predictor", rows: pl.DataFrame, proteins: ProteinSet
) -> tuple[pl.DataFrame, dict[str, int]]:
    tally = Tally()
    (results,) = tally.count([predictor.score(Requests(rows), proteins=proteins or None)])
    tally.report()
    return results, dict(sorted(tally.rows.items()))
