"""Trains a model on a user's own labels, from the file to the folder and its report."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from tolva import __version__
from tolva.errors import UsageError
from tolva.evidence.setup import gatherer_for
from tolva.extras import needs_extra
from tolva.files import replacing_folder
from tolva.home import Home, StrPath
from tolva.inputs.options import InputOptions
from tolva.inputs.pfam import read_main_domains
from tolva.inputs.proteins import read_proteins
from tolva.models.model import Model
from tolva.prediction.locating import Locator
from tolva.progress import Progress, silent
from tolva.reference.library import References
from tolva.threads import available_cores

with needs_extra("train"):
    from tolva.models.report_files import REPORT
    from tolva.training.choosing import check_enough, distinct_rows, rows_where
    from tolva.training.examples import Examples, gather_examples
    from tolva.training.families import with_families
    from tolva.training.fit import fit_model
    from tolva.training.folder import add_training_sequences, check_replaceable
    from tolva.training.label_sources import read_labelled
    from tolva.training.overrides import recipe_with, settings_of
    from tolva.training.recipe import Run
    from tolva.training.report import held_out_predictions, write_report
    from tolva.training.splitting import TRAIN, in_use, with_splits

LARGEST_SEED = 2**32 - 1

log = logging.getLogger(__name__)


class Trained(NamedTuple):
    folder: Path
    measures: dict[str, pl.DataFrame]
    """Of `cross-validation` and, where there is one, of `test`; as from `tolva evaluate`."""
    predictions: pl.DataFrame
    importances: dict[str, float]


def train(
    labels: StrPath | pl.DataFrame,
    output: StrPath,
    *,
    fasta: StrPath | Sequence[StrPath] | Mapping[str, str] = (),
    recipe: str = "standard",
    settings: Mapping[str, Any] = {},
    where: str | Sequence[str] = (),
    seed: int = 0,
    test_share: float = 0.2,
    pfam: StrPath | None = None,
    species: str | int | None = None,
    genome: StrPath | None = None,
    annotation: StrPath | None = None,
    assembly: str | None = None,
    threads: int | None = None,
    home: StrPath | None = None,
    offline: bool = False,
    progress: Progress = silent,
) -> Trained:
    """The same call resumes after an interruption. The arguments are those of `tolva train`."""
    if not 0 <= test_share <= 0.5:
        raise UsageError(f"--test-share is between 0 and 0.5, not {test_share}.")
    if not 0 <= seed <= LARGEST_SEED:
        raise UsageError(f"--seed is between 0 and {LARGEST_SEED}, not {seed}.")
    chosen = recipe_with(recipe, settings)
    conditions = [where] if isinstance(where, str) else list(where)
    folder = Path(output).resolve()
    check_replaceable(folder)
    place = Home.locate(home, offline=offline)
    references = References(place)
    run = Run(place.root / "training", seed, threads or available_cores(), progress)
    run.work.mkdir(parents=True, exist_ok=True)
    domains = read_main_domains(Path(pfam)) if pfam else {}

    locator = Locator(references, references.taxon(str(species)) if species else None, "canonical")
    source = labels if isinstance(labels, pl.DataFrame) else Path(labels)
    genomic = InputOptions(genome, annotation, assembly)
    rows, proteins, taxon = read_labelled(source, read_proteins(fasta), locator, genomic, place)  # type: ignore[arg-type]
    locator = replace(locator, taxon=locator.taxon or taxon)

    def examples(rows: pl.DataFrame, blocks: Sequence[str]) -> Examples:
        gatherer = gatherer_for(
            blocks, chosen.language_model, references, place, threads=run.threads
        )
        return gather_examples(rows, proteins, locator, gatherer, progress)

    # Evidence can take hours, so every check is made first, on the bare sequences.
    rows, sequences = _with_sequences(examples(in_use(rows_where(rows, conditions)), ()))
    rows = distinct_rows(rows)
    check_enough(rows, "that fit their protein")
    rows = with_splits(with_families(rows, sequences, domains, place, run), test_share, seed)
    check_enough(rows.filter(split=TRAIN), "in the training split")

    everything = examples(rows, chosen.blocks)
    in_training = (everything.table["split"] == TRAIN).to_numpy()
    training, test = everything.take(in_training), everything.take(~in_training)
    log.info(
        "Training on %s rows; %s are kept for the test.", f"{len(training):,}", f"{len(test):,}"
    )
    with needs_extra("train"), replacing_folder(folder) as scratch:
        fitted = fit_model(chosen, training, scratch, run)
        add_training_sequences(scratch, (sequences[each] for each in training.table["digest"]))
        model = Model(scratch)
        facts = {
            "tolva": __version__,
            "model": {"recipe": recipe, "version": model.manifest.version},
            "evidence": ["sequence", *model.manifest.blocks],
            "settings": dict(settings_of(chosen.learner)),
            "where": conditions,
            "seed": seed,
            "references": references.versions(),
        }
        predictions = held_out_predictions(model, fitted, training, test)
        measures = write_report(scratch / REPORT, predictions, fitted.importances, facts)
        check_replaceable(folder)  # again: files may have been put there meanwhile
    if unused := [block for block in chosen.blocks if block not in model.manifest.blocks]:
        log.warning("The model does not use %s: too few rows have any.", ", ".join(unused))
    return Trained(folder, measures, predictions, fitted.importances)


def _with_sequences(examples: Examples) -> tuple[pl.DataFrame, dict[str, str]]:
    """The rows with their `digest` and `sequence_id`, and the sequences by digest."""
    proteins = examples.substitutions.residues.proteins
    identities = pl.DataFrame(
        [(each.digest, each.sequence_id) for each in proteins],
        {"digest": pl.String, "sequence_id": pl.String},
        orient="row",
    )
    rows = examples.table.with_columns(identities[examples.owners])
    return rows, {each.digest: each.sequence for each in proteins}
