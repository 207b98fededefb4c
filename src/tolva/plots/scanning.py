"""Finds and scans the proteins of a figure."""

from collections.abc import Sequence

import plotly.graph_objects as go
import polars as pl

from tolva.errors import InputError
from tolva.outputs.summary import Tally
from tolva.plots.saturation import saturation_figure
from tolva.prediction.arguments import Sequences
from tolva.prediction.predictor import Predictor
from tolva.protein import Protein


def saturation_map(
    protein: Sequences, predictor: Predictor | None = None, *, fasta: Sequences | None = None
) -> go.Figure:
    """Scans one protein, given as `Predictor.scan` takes it, and draws it with its sites."""
    predictor = predictor or Predictor()
    [found] = proteins_to_draw(predictor, [protein], fasta, most=1)
    return saturation_figure(scan_of(predictor, found), found, predictor.references.sites(found))


def proteins_to_draw(
    predictor: Predictor, sources: Sequence[Sequences], fasta: Sequences | None, *, most: int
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
    tally = Tally()
    frames = list(tally.count(predictor.scan_resolved([(protein.name, protein)])))
    tally.report()
    return pl.concat(frames)
