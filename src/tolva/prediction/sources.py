"""Hands each input to its reader: inline text, a table, a list, a frame or a VCF."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from tolva.errors import UsageError
from tolva.home import Home
from tolva.inputs.changes import changes_from_bytes, parse_inline, read_changes
from tolva.inputs.notation import looks_like_change
from tolva.inputs.options import InputOptions
from tolva.inputs.proteins import ProteinSet
from tolva.inputs.requests import Requests
from tolva.inputs.text import name_of, open_text, read_rest

if TYPE_CHECKING:
    from tolva.genomics.reader import GenomicReader
    from tolva.reference.library import References

__all__ = ["Input", "InputOptions", "PastedText", "is_vcf", "read_requests"]

_SNIFFED_BYTES = 1 << 16
_VCF_START = re.compile(
    rb"\ABCF[\x02\x04]|^(?:\xef\xbb\xbf)?[ \"]*"
    rb"(?:##fileformat=VCF|##(?:INFO|FORMAT|FILTER|contig)=<|#+CHROM\s+POS\s+ID\s+REF\s+ALT)",
    re.IGNORECASE | re.MULTILINE,
)
_NUCLEOTIDE_CHANGE = re.compile(
    r"(?:^|[:\s])[cgm]\.[-*0-9]|[0-9][\s:_-]*[ACGTN]+\s?[>:/_\s-]\s?[ACGTN-]+$", re.IGNORECASE
)


@dataclass(frozen=True)
class PastedText:
    """The content of a table, list or VCF. It is never taken for the name of a file."""

    text: str
    name: str = "the pasted text"


Input = str | os.PathLike[str] | pl.DataFrame | PastedText


def read_requests(
    inputs: Sequence[Input],
    options: InputOptions,
    references: "References",
    proteins: ProteinSet | None = None,
    home: Home | None = None,
) -> Iterator[Requests]:
    """Requests in the order of `inputs`, all with the same columns.

    Of the transcripts that an annotated VCF names, those among `proteins` are preferred.
    Indexes of a genome and its annotation are kept in `home`.
    """
    run = _Run(options, references, proteins, home)
    streams: list[Iterator[Requests]] = []
    for kind, group in groupby(inputs, run.kind_of):
        if kind == "whole":
            streams += map(run.read, group)
        else:
            streams.append(run.read_inline(list(map(str, group)), genomic=kind == "nucleotides"))
    if not streams:
        raise UsageError("There is no input. Give a file, or a change such as Q06187:R28C.")
    if options.keep_records and len(streams) > 1:
        raise UsageError("VCF output takes one input at a time.")
    batches = streams[0] if len(streams) == 1 else _with_same_columns(streams)
    return (requests for requests in batches if requests.rows.height)


def is_vcf(source: Path | PastedText) -> bool:
    """Judged by its content. A file is opened for this, so it must not be a pipe."""
    if isinstance(source, PastedText):
        start = source.text[:_SNIFFED_BYTES].encode(errors="replace")
    else:
        with open_text(source) as text:
            start = text.buffer.read(_SNIFFED_BYTES)
    return bool(_VCF_START.search(start))


@dataclass
class _Run:
    options: InputOptions
    references: "References"
    proteins: ProteinSet | None
    home: Home | None

    @cached_property
    def genomic(self) -> "GenomicReader":
        from tolva.genomics.reader import GenomicReader

        return GenomicReader(self.options, self.references, self.proteins, self.home)

    @property
    def _table_options(self) -> dict[str, Any]:
        return {"keep_columns": self.options.keep_columns, "supplied": self.proteins}

    def kind_of(self, source: Input) -> str:
        if not isinstance(source, str) or source == "-" or os.path.lexists(source):
            return "whole"
        if re.search(r"\.(?:[ct]sv|txt|xlsx?|[vb]cf|b?gz)$", source, re.IGNORECASE):
            return "whole"
        has_protein_change = "p." in source or ("c." in source and looks_like_change(source))
        if _NUCLEOTIDE_CHANGE.search(source) and (
            self.options.has_genome or not has_protein_change
        ):
            return "nucleotides"
        return "protein" if looks_like_change(source) or ":" in source[2:] else "whole"

    def read_inline(self, texts: list[str], *, genomic: bool) -> Iterator[Requests]:
        if genomic:
            yield from self.genomic.read_inline(texts)
        else:
            yield self._checked(parse_inline(texts))

    def read(self, source: Input) -> Iterator[Requests]:
        if isinstance(source, pl.DataFrame):
            listed = self.genomic.read_frame(source) if self.options.has_genome else None
            yield from listed or [self._checked(read_changes(source, **self._table_options))]
        elif isinstance(source, PastedText):
            content = source.text.encode(errors="replace")
            if is_vcf(source):
                yield from self.genomic.read_vcf(content, None, source.name)
            else:
                yield from self._read_table(content, source.name)
        else:
            yield from self._read_file(os.fspath(source))

    def _read_file(self, path: str) -> Iterator[Requests]:
        # Opened once only, since it may be a pipe.
        name = name_of(path)
        with open_text(path) as text:
            start = text.buffer.read(_SNIFFED_BYTES)
            if _VCF_START.search(start) or re.search(r"\.vcf(\.b?gz)?$", path, re.IGNORECASE):
                yield from self.genomic.read_vcf(start, text, name)
                return
            content = read_rest(text.buffer, name, start)
        yield from self._read_table(content, name)

    def _read_table(self, content: bytes, name: str) -> Iterator[Requests]:
        listed = self.genomic.read_table(content, name) if self.options.has_genome else None
        options = self._table_options
        yield from listed or [self._checked(changes_from_bytes(content, name, **options))]

    def _checked(self, requests: Requests) -> Requests:
        """Protein changes, unless the options ask for what only genomic variants have."""
        options = self.options
        for asked, what in (
            (options.genes, "--genes"),
            (options.samples, "--samples"),
            (options.keep_records, "VCF output"),
        ):
            if asked:
                raise UsageError(
                    f"{what} needs a VCF, or genomic variants with their genome; this input was "
                    "read as protein changes."
                )
        return requests


def _with_same_columns(streams: list[Iterator[Requests]]) -> Iterator[Requests]:
    # Every reader's first frame has all its columns; a VCF's first frame is empty, and so small.
    firsts = [next(stream) for stream in streams]
    empty = pl.concat([first.rows.clear() for first in firsts], how="diagonal_relaxed")
    for first, rest in zip(firsts, streams, strict=True):
        for requests in chain([first], rest):
            rows = pl.concat([empty, requests.rows], how="diagonal_relaxed")
            yield Requests(rows, requests.sequences, requests.taxon)
