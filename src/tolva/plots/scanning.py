"""Finds and scans the proteins of a figure."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from tolva.errors import InputError
from tolva.outputs.summary import Tally
from tolva.prediction.predictor import Predictor
from tolva.prediction.results import ResultBuilder
from tolva.prediction.saturation import scannable_positions
from tolva.protein import Protein


def proteins_to_draw(
    predictor: Predictor, sources: Sequence[str], fasta: Sequence[Path] | None, *, most: int
) -> list[Protein]:
    resolved = predictor.resolve(*sources, fasta=fasta)
    if len(resolved) > most:
        raise InputError(
            f"These are {len(resolved):,} proteins, and the figure holds {most}. Name those that "
            "you want, and give the file as --fasta."
        )
    proteins = []
    for _, answer in resolved:
        if not isinstance(answer, Protein):
            raise InputError(answer.message)
        proteins.append(answer)
    return proteins


def scan_of(predictor: Predictor, protein: Protein) -> pl.DataFrame:
    positions = scannable_positions(protein)
    residues = predictor.gatherer.gather([protein], [positions], predictor.progress)
    tally = Tally()
    builder = ResultBuilder(predictor.model, predictor.threads, explain=False)
    frames = list(tally.count(builder.saturation(residues)))
    tally.report()
    return pl.concat(frames)
