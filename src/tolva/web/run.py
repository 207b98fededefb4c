"""Takes one submission through the predictor."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import polars as pl

from tolva.errors import SetupError, UsageError
from tolva.inputs.changes import parse_inline
from tolva.inputs.options import split_genes
from tolva.inputs.proteins import ProteinSet, parse_proteins, read_proteins
from tolva.prediction.sources import PastedText, is_vcf
from tolva.progress import Progress, silent
from tolva.protein import Protein
from tolva.web.effort import UNBOUNDED, BoundedGatherer, Effort, TooLargeError, effort_with
from tolva.web.engine import Engine
from tolva.web.locators import Resolved, WatchedLocator
from tolva.web.logs import collecting_notes
from tolva.web.refusals import RefusalError, blaming, too_large
from tolva.web.submission import Submission
from tolva.web.uploads import Upload


class Run:
    """Making one checks the choices; the input is read by `frames`."""

    def __init__(
        self,
        engine: Engine,
        submission: Submission,
        effort: Effort,
        uploads: Mapping[str, Upload] = {},
        progress: Progress = silent,
    ) -> None:
        self.engine, self.submission = engine, submission
        self.uploads, self.progress = uploads, progress
        self.proteins: dict[str, Protein] = {}
        self._notes: list[str] = []
        self._shared = engine.predictor(submission.model)
        self.effort = effort_with(self._shared.model.manifest.language_model, effort)
        self._genome = engine.genome_options(submission.assembly)
        species = submission.species.strip()
        with blaming("species"):
            taxon = self._shared.references.taxon(species) if species else None
        references = self._shared.references if effort.look_ups else engine.offline_references
        self.predictor = copy.copy(self._shared)
        self.predictor.progress = progress
        self.predictor.locator = WatchedLocator(references, taxon, submission.isoform, self._met)
        self.predictor.gatherer = BoundedGatherer(
            **vars(self._shared.gatherer), new_residues=self.effort.new_residues
        )
        self._check_presence()

    @property
    def notes(self) -> list[str]:
        return list(map(self._plain, self._notes))

    @property
    def input_fits(self) -> bool:
        uploads = self.uploads.values()
        # A small workbook can describe a huge sheet, so only a worker opens one.
        if self.effort != UNBOUNDED and any(upload.is_workbook for upload in uploads):
            return False
        return self.submission.size + sum(each.size for each in uploads) <= self.effort.input_bytes

    def frames(self, *, keep_records: bool = False) -> Iterator[pl.DataFrame]:
        """`keep_records` carries a VCF's own lines along, for writing it out again."""
        if not self.input_fits:
            raise TooLargeError
        with (
            self.engine.explaining_errors(),
            self._naming_uploads(),
            collecting_notes() as self._notes,
        ):
            with blaming("sequences"):
                supplied = self._sequences()
            with blaming("variants"):
                scanning = self.submission.mode == "scan"
                frames = self._scan(supplied) if scanning else self._predict(supplied, keep_records)
                rows = 0
                for frame in frames:
                    rows += frame.height
                    self._check_rows(rows)
                    if not scanning:
                        self.progress("Scoring rows", rows, None)
                    yield frame
        if not rows:
            raise RefusalError("The input holds nothing to score.", "variants")

    def _predict(self, supplied: ProteinSet, keep_records: bool) -> Iterable[pl.DataFrame]:
        asked, upload = self.submission, self.uploads.get("variants")
        if asked.is_plain_list:
            requests = parse_inline(asked.variants)
            return [self.predictor.score(requests, proteins=supplied, explain=asked.explain)]
        source = upload.path if upload else PastedText(asked.text)
        return self.predictor.predict_batches(
            source,
            fasta=supplied,
            explain=asked.explain,
            before_scoring=lambda rows: self._check_rows(rows.height),
            transcripts=asked.transcripts,
            genes=asked.genes,
            samples=asked.samples,
            keep_columns=asked.keep_columns,
            keep_records=keep_records and is_vcf(source),
            **self._genome,
        )

    def _scan(self, supplied: ProteinSet) -> Iterator[pl.DataFrame]:
        names = split_genes(self.submission.text) or list(supplied.sequences)
        # Resolved here, because the predictor would open a name that is also a file's.
        resolved = self.predictor.locator.resolve(names, supplied)
        return self.predictor.scan_resolved(list(resolved.items()), explain=self.submission.explain)

    def _sequences(self) -> ProteinSet:
        if upload := self.uploads.get("sequences"):
            return read_proteins(upload.path)
        text = self.submission.sequences
        return parse_proteins(text) if text.strip() else ProteinSet()

    def _met(self, resolved: Resolved) -> None:
        found = {name: each for name, each in resolved.items() if isinstance(each, Protein)}
        if len(found) < len(resolved) and not (self.effort.look_ups or self._shared.home.offline):
            raise TooLargeError
        if self.submission.mode == "scan":
            self._check_rows(19 * sum(map(len, found.values())))
        new = [protein for name, protein in found.items() if name not in self.proteins]
        self.proteins |= found
        scheduler = self.engine.settings.scheduler
        if new and scheduler and self.effort == UNBOUNDED:
            from tolva.precompute import fill_store

            try:
                fill_store(self._shared, new, scheduler=scheduler, progress=self.progress)
            except UsageError as error:  # the operator's, and no fault of the input
                raise SetupError(str(error)) from error

    def _check_presence(self) -> None:
        asked, given = self.submission, set(self.uploads)
        if asked.size > (limits := self.engine.settings.limits).text_bytes:
            raise too_large(limits)
        for field, text in (("variants", asked.text), ("sequences", asked.sequences)):
            if text.strip() and field in given:
                raise RefusalError("There is both text and a file. Remove one of them.", field)
            given |= {field} if text.strip() else set()
        if asked.mode == "scan" and "variants" in self.uploads:
            raise RefusalError("A scan takes identifiers as text, or a FASTA file.", "variants")
        if asked.mode == "sequence" and "sequences" not in given:
            raise RefusalError("Give a protein sequence, as text or as a file.", "sequences")
        if asked.mode == "scan" and not given:
            raise RefusalError("Give an identifier or a sequence.", "variants")
        if asked.mode != "scan" and "variants" not in given:
            raise RefusalError("Give at least one variant, as text or as a file.", "variants")

    def _check_rows(self, rows: int) -> None:
        if rows > (limit := self.engine.settings.limits.result_rows):
            raise RefusalError(
                f"The result would have more than {limit:,} rows, this server's limit. Split the "
                "input, or use the command line.",
                "variants",
            )
        if rows > self.effort.rows:
            raise TooLargeError

    @contextmanager
    def _naming_uploads(self) -> Iterator[None]:
        try:
            yield
        except RefusalError as error:
            raise RefusalError(self._plain(error.message), error.field, error.status) from error

    def _plain(self, text: str) -> str:
        for upload in self.uploads.values():
            text = text.replace(str(upload.path), upload.name)
        return self.engine.without_paths(text)
