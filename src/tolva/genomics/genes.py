"""A genome with its coding transcripts: where they lie, and what they encode."""

import logging
import re
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.errors import InputError, UsageError
from tolva.genomics.annotation import load_annotation
from tolva.genomics.contigs import MITOCHONDRION, PLASTID, ContigNames, listed
from tolva.genomics.genetic_codes import (
    BACTERIAL,
    BASE_CODES,
    CODONS,
    COMPLEMENT_CODES,
    POSSIBLE_STARTS,
    STANDARD,
    codons_of,
    genetic_code,
    mitochondrial_code,
)
from tolva.genomics.genome import Genome
from tolva.genomics.gff import LONGEST_SLIP
from tolva.home import Home
from tolva.inputs.proteins import MAXIMUM_LENGTH

UNVERSIONED = pl.col("name").str.replace(r"(?:\.[0-9]+)?(?:#[0-9]+)?$", "")
KEPT_GENOMES = 2
_KEPT_TRANSLATIONS = 20_000
_SELENOPROTEIN = re.compile(r"(?i)sel|sep[hnpwx1]|gpx|dio[0-9]|txnrd|trxr|msrb1|vimp|ept1|c11orf31")
_RECODED = {"TGA": "U", "TAG": "X", "TAA": "X"}

logger = logging.getLogger(__name__)
_loading = threading.Lock()


class Translation(NamedTuple):
    bases: np.ndarray
    """Base codes of the whole codons, with the stop."""
    residues: bytes
    """One for each codon."""
    code: int
    has_start: bool
    fault: str | None
    """Why changes to this transcript cannot be trusted."""

    @property
    def protein(self) -> str:
        return self.residues.decode().removesuffix("*")


class Genes:
    def __init__(
        self, genome: Path, annotation: Path, home: Home, genetic_codes: Sequence[str] = ()
    ) -> None:
        self.genome = Genome(genome, home)
        self.annotation_path = annotation
        transcripts, self.segments, self.introns, sequences = load_annotation(annotation, home)
        self.contigs = ContigNames(
            dict(zip(self.genome.contigs, self.genome.lengths.tolist(), strict=True)),
            (
                [contig, *names.split(",")]
                for contig, names in sequences.select("contig", "names").iter_rows()
                if names
            ),
        )
        self.transcripts = _named_apart(self._placed(transcripts))
        self.column = lru_cache(None)(lambda name: self.transcripts[name].to_numpy())
        self.translation = lru_cache(_KEPT_TRANSLATIONS)(self._translate)
        self._choose = lru_cache(1)(self._best)
        self._stretches = self.segments.select("start", "end", "forward", "offset").to_numpy()
        self._first_stretch = np.searchsorted(
            self.segments["transcript"].to_numpy(), np.arange(len(transcripts) + 1)
        )
        self._code_of = self._stated_codes(genetic_codes)
        self._stated = set(self._code_of)

    def choose(self, mane: Mapping[str, str]) -> pl.Series:
        """For each gene its MANE transcripts, else its canonical one, else its longest."""
        return self._choose(frozenset(mane))

    def _best(self, mane: frozenset[str]) -> pl.Series:
        gene = ("contig", "gene_id")
        rows = self.transcripts.with_row_index().with_columns(
            mane=pl.col("mane") | UNVERSIONED.is_in(list(mane))
        )
        ranked = rows.sort(
            "canonical",
            ~pl.col("decays"),
            "length",
            ~pl.col("no_start"),
            descending=True,
            maintain_order=True,
        )
        best = pl.col("index").is_in(ranked.unique(gene, keep="first")["index"].implode())
        chosen = pl.when(pl.col("mane").any().over(gene)).then("mane").otherwise(best)
        return rows.select(chosen).to_series()

    def position_of(self, transcript: int, index: int) -> tuple[int, bool]:
        """Where a base of the coding sequence, counted from 0, lies, and if on the plus strand."""
        for start, end, forward, offset in self._stretches_of(transcript):
            if 0 <= index - offset <= end - start:
                return start + index - offset if forward else end - index + offset, bool(forward)
        raise IndexError(index)

    @cached_property
    def _organelles(self) -> dict[int | None, str]:
        return {self.contigs.find(name): name for name in (MITOCHONDRION, PLASTID)}

    def _placed(self, transcripts: pl.DataFrame) -> pl.DataFrame:
        names = transcripts["contig"].unique(maintain_order=True)
        numbers = {name: self.contigs.find(name) for name in names}
        absent = [name for name, number in numbers.items() if number is None]
        if len(absent) == len(names):
            raise InputError(
                f"{self.annotation_path} and {self.genome.path} share no contig: the annotation "
                f"has {listed(absent)}, and the genome {listed(self.genome.contigs)}. Take both "
                "from one release."
            )
        place = pl.col("contig").replace_strict(numbers, return_dtype=pl.Int64).fill_null(-1)
        return transcripts.with_columns(place=place)

    def _stated_codes(self, settings: Sequence[str]) -> dict[int | None, int | None]:
        """By contig; under None, the code of all contigs but organelles."""
        codes: dict[int | None, int | None] = {}
        for setting in settings:
            name, _, number = setting.rpartition("=")
            contig = self.contigs.find(name) if name else None
            if not re.fullmatch("[0-9]{1,2}", number) or (name and contig is None):
                raise UsageError(
                    f"--genetic-code {setting}: give NCBI's number of a code, alone or after a "
                    "contig of the genome, as in MT=5."
                )
            genetic_code(int(number))
            codes[contig] = int(number)
        return codes

    def _code(self, transcript: int) -> int | None:
        contig, annotated = int(self.column("place")[transcript]), self.column("code")[transcript]
        if contig not in self._stated and annotated > 0:
            return int(annotated)
        if contig not in self._code_of:
            organelle = self._organelles.get(contig)
            if organelle == MITOCHONDRION:
                numbers = np.flatnonzero(self.column("place") == contig).tolist()
                self._code_of[contig] = mitochondrial_code(
                    self.genome.lengths[contig],
                    (codons_of(self._bases(number)) for number in numbers),
                )
            else:
                self._code_of[contig] = (
                    BACTERIAL if organelle else self._code_of.get(None, STANDARD)
                )
        return self._code_of[contig]

    def _stretches_of(self, transcript: int) -> list[list[int]]:
        first, stop = self._first_stretch[transcript : transcript + 2]
        return self._stretches[first:stop].tolist()

    def _bases(self, transcript: int) -> np.ndarray:
        contig, stretches = self.column("place")[transcript], self._stretches_of(transcript)
        pieces = []
        for start, end, forward, _ in stretches:
            codes = BASE_CODES[np.frombuffer(self.genome.fetch(contig, start, end), np.uint8)]
            pieces.append(codes if forward else COMPLEMENT_CODES[codes[::-1]])
        phase = -stretches[0][-1]
        return np.concatenate(pieces)[phase:][: max(self.column("length")[transcript], 0)]

    def _translate(self, transcript: int) -> Translation:
        def has(name: str) -> bool:
            return bool(self.column(name)[transcript])

        name = self.column("name")[transcript]
        if self.column("length")[transcript] > 3 * MAXIMUM_LENGTH:
            fault = f"{name} is longer than the limit of {MAXIMUM_LENGTH:,} residues."
            return Translation(np.empty(0, np.uint8), b"", STANDARD, False, fault)
        bases, code = self._bases(transcript), self._code(transcript)
        if code is None:
            contig = self.column("contig")[transcript]
            fault = f"The genetic code of {contig} is not known. Give --genetic-code {contig}=N."
            return Translation(bases, b"", STANDARD, False, fault)
        codons = codons_of(bases)
        residues = bytearray(genetic_code(code).residues[codons])
        if not residues:
            return Translation(bases, b"", code, False, f"{name} has no whole codon.")
        spans = sorted(self._stretches_of(transcript))
        if any(one[1] - other[0] >= LONGEST_SLIP for one, other in pairwise(spans)):
            fault = f"The CDS lines of {name} overlap. Give each coding sequence its own mRNA."
            return Translation(bases, b"", code, False, fault)
        # A first codon other than ATG may be the middle of a gene whose start is not annotated.
        whole = has("has_leader") or code != STANDARD or len(spans) == 1
        starts = POSSIBLE_STARTS[codons[0]] and (whole or CODONS[codons[0]] == "ATG")
        has_start = bool(starts) and not has("no_start")
        if has_start:
            residues[0] = ord("M")
        stops = [found.start() for found in re.finditer(rb"\*(?=.)", residues)]
        if stops and not has("recoded"):
            # Ensembl's GFF3 does not mark selenocysteines.
            known = _SELENOPROTEIN.match(self.column("gene")[transcript])
            if not (known and {CODONS[codons[at]] for at in stops} == {"TGA"}):
                fault = (
                    f"{name} has a stop at codon {stops[0] + 1} in genetic code {code}. Is the "
                    "annotation from another assembly, or is --genetic-code needed?"
                )
                return Translation(bases, b"", code, False, fault)
        for at in stops:
            residues[at] = ord(_RECODED.get(CODONS[codons[at]], "X"))
        return Translation(bases, bytes(residues), code, has_start, None)


def loaded_genes(genome: Path, annotation: Path, home: Home, codes: Sequence[str]) -> Genes:
    """Shared by all calls until a file changes: a human annotation takes a second to load."""
    states = [path.stat() for path in (genome, annotation)]
    state = tuple((each.st_dev, each.st_ino, each.st_size, each.st_mtime_ns) for each in states)
    with _loading:
        genes = _kept_genes(genome, annotation, home, tuple(codes), state)
    if absent := genes.transcripts.filter(place=-1)["contig"].unique(maintain_order=True).to_list():
        logger.warning("The genome lacks these contigs of the annotation: %s.", listed(absent))
    return genes


@lru_cache(KEPT_GENOMES)
def _kept_genes(genome: Path, annotation: Path, home: Home, codes: tuple, state: tuple) -> Genes:
    return Genes(genome, annotation, home, codes)


def _named_apart(transcripts: pl.DataFrame) -> pl.DataFrame:
    """Copies of a transcript, as on X and Y, get a suffix, since their proteins may differ."""
    if transcripts["name"].is_unique().all():
        return transcripts
    main_first = pl.col("contig").str.len_bytes() + 1000 * (pl.col("place") < 0)
    copy = main_first.rank("ordinal").over("name")
    renamed = pl.when(copy > 1).then(pl.format("{}#{}", "name", copy)).otherwise("name")
    return transcripts.with_columns(name=renamed)
