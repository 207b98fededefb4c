"""The one path from a request to its result, for the command line, Python and the web."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tolva import __version__
from tolva.errors import InputError, SetupError, UsageError
from tolva.evidence.block import HOMOLOGS, LANGUAGE_MODEL
from tolva.evidence.residues import Substitutions
from tolva.evidence.setup import gatherer_for
from tolva.home import Home, StrPath
from tolva.inputs.alignments import read_alignment
from tolva.inputs.options import InputOptions
from tolva.inputs.proteins import ProteinSet
from tolva.inputs.requests import Requests
from tolva.models.model import Model
from tolva.prediction.arguments import (
    Sequences,
    by_query,
    is_identifier,
    listed,
    named_blocks,
    protein_set,
    with_sole_protein,
)
from tolva.prediction.locating import Locator
from tolva.prediction.results import ResultBuilder
from tolva.prediction.saturation import scannable_positions
from tolva.prediction.scored_columns import pick
from tolva.prediction.sources import Input, read_requests
from tolva.prediction.training_set import TrainingSet
from tolva.progress import Progress, silent
from tolva.protein import Protein
from tolva.reference.library import References, Unresolved
from tolva.reference.resolver import check_isoform_rule
from tolva.threads import available_cores, batched_by_size

# A scan holds the evidence of one to two times this many residues, whatever the number of proteins.
SCAN_RESIDUES = 64_000
ROWS_AT_ONCE = 1_000_000

log = logging.getLogger(__name__)


class Predictor:
    """Keeps a model and the references loaded. Several threads may share one."""

    def __init__(
        self,
        model: StrPath = "standard",
        *,
        home: StrPath | None = None,
        offline: bool = False,
        without: str | Collection[str] = (),
        species: str | int | None = None,
        isoform: str = "canonical",
        msa: StrPath | Iterable[StrPath] = (),
        threads: int | None = None,
        progress: Progress = silent,
    ) -> None:
        check_isoform_rule(isoform)
        self.without = named_blocks(without)
        self.home = Home.locate(home, offline=offline)
        self.model = Model(model)
        self.references = References(self.home)
        self.training_set = TrainingSet(self.model, self.references)
        self.threads = threads or available_cores()
        self.progress = progress
        taxon = None if species is None else self.references.taxon(str(species))
        self.locator = Locator(self.references, taxon, isoform)
        files = [msa] if isinstance(msa, str | os.PathLike) else msa
        self._alignments = {path: read_alignment(Path(path)) for path in files}
        manifest = self.model.manifest
        self._check_evidence()
        self.gatherer = gatherer_for(
            manifest.blocks,
            manifest.language_model,
            self.references,
            self.home,
            threads=self.threads,
            without=self.without,
            alignments=by_query(self._alignments.values()),
        )

    def predict(
        self, *inputs: Input, fasta: Sequences | None = None, explain: bool = False, **options: Any
    ) -> pl.DataFrame:
        """A row for each change asked for. `options` are the fields of `InputOptions`."""
        return _joined(self.predict_batches(*inputs, fasta=fasta, explain=explain, **options))

    def predict_batches(
        self,
        *inputs: Input,
        fasta: Sequences | None = None,
        explain: bool = False,
        before_scoring: Callable[[pl.DataFrame], None] = lambda rows: None,
        **options: Any,
    ) -> Iterator[pl.DataFrame]:
        """As `predict`, in pieces, for input too large to hold.

        `before_scoring` is shown each piece's requests, and may refuse them by raising.
        """
        proteins = protein_set(fasta)
        flat = [each for given in inputs for each in listed(given)]
        met: set[str] = set()
        reading = InputOptions(**options)
        # Whatever reads records or genotypes needs a record's rows together; its blocks are small.
        whole = reading.keep_records or reading.samples
        for requests in read_requests(flat, reading, self.references, proteins, self.home):
            before_scoring(requests.rows)
            for rows in [requests.rows] if whole else requests.rows.iter_slices(ROWS_AT_ONCE):
                yield self._score(replace(requests, rows=rows), proteins, explain, met)
        self._check_alignments_used(met)

    def score(
        self, requests: Requests, *, proteins: ProteinSet | None = None, explain: bool = False
    ) -> pl.DataFrame:
        """A result row for each request row, with its further columns carried along."""
        return self._score(requests, proteins, explain, set())

    def scan(
        self, *proteins: Sequences, fasta: Sequences | None = None, explain: bool = False
    ) -> pl.DataFrame:
        """All 19 substitutions at each position of FASTA files, sequences or identifiers."""
        return _joined(self.scan_batches(*proteins, fasta=fasta, explain=explain))

    def scan_batches(
        self, *proteins: Sequences, fasta: Sequences | None = None, explain: bool = False
    ) -> Iterator[pl.DataFrame]:
        """As `scan`, in pieces, with memory that does not grow with the number of proteins."""
        yield from self.scan_resolved(self.resolve(*proteins, fasta=fasta), explain=explain)

    def scan_resolved(
        self, wanted: Sequence[tuple[str, Protein | Unresolved]], *, explain: bool = False
    ) -> Iterator[pl.DataFrame]:
        """As `scan_batches`, for what `resolve` returns."""
        self._check_alignments_used(
            {each.sequence for _, each in wanted if isinstance(each, Protein)}
        )
        builder = ResultBuilder(self.model, self.threads, explain, self.training_set)
        # Equal batches: a small last one would pay for a search of its own, on one core.
        total = sum(len(each) for _, each in wanted if isinstance(each, Protein))
        size = total // max(total // SCAN_RESIDUES, 1) + 1
        sized = ((each, len(each[1]) if isinstance(each[1], Protein) else size) for each in wanted)
        done = 0
        for batch in batched_by_size(sized, size):
            # An unresolved name closes its batch, so results stay in the order asked for.
            found = [each for _, each in batch if isinstance(each, Protein)]
            positions = [scannable_positions(each, self.references) for each in found]
            whole = len(batch) == len(wanted)
            residues = self.gatherer.gather(found, positions, self.progress if whole else silent)
            yield from builder.saturation(residues)
            name, last = batch[-1]
            if isinstance(last, Unresolved):
                yield builder.unresolved(name, last)
            done += len(batch)
            self.progress("Scanning proteins", done, len(wanted))

    def resolve(
        self, *proteins: Sequences, fasta: Sequences | None = None
    ) -> list[tuple[str, Protein | Unresolved]]:
        """Each name with its protein, for FASTA files, sequences by name, and identifiers."""
        if not proteins:
            raise UsageError("There is no protein. Give a FASTA file or an identifier.")
        supplied = protein_set(fasta)
        resolved: list[tuple[str, Protein | Unresolved]] = []
        sources = [each for given in proteins for each in listed(given)]
        identifiers = self.locator.resolve(filter(is_identifier, sources), supplied)
        for source in sources:
            if is_identifier(source):
                resolved.append((source, identifiers[source]))
            else:
                own = protein_set(source)
                resolved += self.locator.resolve(own.sequences, own).items()
        return resolved

    def metadata(self) -> dict[str, Any]:
        """The versions behind the results."""
        manifest = self.model.manifest
        return {
            "tolva": __version__,
            "model": {
                "name": self.model.folder.name,
                "recipe": manifest.recipe,
                "version": manifest.version,
                "language_model": manifest.language_model,
            },
            "references": self.references.versions(),
            "without": sorted(self.without),
        }

    def _score(
        self, requests: Requests, proteins: ProteinSet | None, explain: bool, met: set[str]
    ) -> pl.DataFrame:
        rows = with_sole_protein(requests.rows, proteins)
        pending = np.flatnonzero(rows["status"].is_null().to_numpy())
        names, changes = pick(rows["protein"], pending), pick(rows["substitution"], pending)
        resolved = self.locator.resolve(
            dict.fromkeys(names.to_list()), proteins, requests.sequences, requests.taxon
        )
        located = self.locator.locate(names, changes, resolved)
        if self._alignments:
            met.update(protein.sequence for protein in located.proteins)
        residues = self.gatherer.gather(located.proteins, located.positions, self.progress)
        substitutions = Substitutions(residues, located.row, located.variant)
        builder = ResultBuilder(self.model, self.threads, explain, self.training_set)
        return builder.answers(rows, pending, located, substitutions)

    def _check_evidence(self) -> None:
        manifest = self.model.manifest
        if needed := self.without & set(manifest.requires):
            raise UsageError(f"The model {self.model.name} cannot do without {needed.pop()}.")
        uses_homologs = HOMOLOGS in manifest.blocks and HOMOLOGS not in self.without
        if self._alignments and not uses_homologs:
            raise UsageError("--msa gives homologs, which this run does not use.")
        rests_on_homologs = uses_homologs and LANGUAGE_MODEL not in manifest.blocks
        for block in manifest.requires or ([HOMOLOGS] if rests_on_homologs else []):
            if not (self.references.has(block) or (block == HOMOLOGS and self._alignments)):
                reference = "swissprot" if block == HOMOLOGS else "mammals"
                raise SetupError(
                    f"The model {self.model.name} needs {block}, and no reference has any. Run "
                    f"`tolva reference install {reference}`, or use --model standard."
                )

    def _check_alignments_used(self, sequences: Collection[str]) -> None:
        for path, (query, _) in self._alignments.items():
            if query not in sequences:
                log.warning("%s was not used: its first sequence is none of the proteins.", path)


def predict(*inputs: Input, **options: Any) -> pl.DataFrame:
    """`Predictor.predict` in one call; it takes the options of `Predictor` as well."""
    return predictor_from(options).predict(*inputs, **options)


def scan(*proteins: Sequences, **options: Any) -> pl.DataFrame:
    """`Predictor.scan` in one call; it takes the options of `Predictor` as well."""
    return predictor_from(options).scan(*proteins, **options)


def predictor_from(options: dict[str, Any]) -> Predictor:
    """Made with those of `options` that a `Predictor` takes; they are removed from it."""
    own = Predictor.__init__.__annotations__.keys() & options
    return Predictor(**{name: options.pop(name) for name in own})


def _joined(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    if not (parts := list(frames)):
        raise InputError("The input holds nothing to score.")
    return parts[0] if len(parts) == 1 else pl.concat(parts)
