"""How inputs are to be read. These are also keyword arguments of `Predictor.predict`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tolva.errors import UsageError
from tolva.home import StrPath

TRANSCRIPT_CHOICES = ("canonical", "all")


def split_genes(text: str) -> list[str]:
    return re.findall(r"[^,;\s]+", text)


@dataclass(frozen=True)
class InputOptions:
    genome: StrPath | None = None
    annotation: StrPath | None = None
    assembly: str | None = None
    """An installed genome and annotation; `genome` or `annotation` replaces its own."""
    transcripts: str = "canonical"
    genes: Sequence[StrPath] = ()
    """Symbols or identifiers, or a `Path` that lists them; variants elsewhere are left out. Text
    is never taken for the name of a file, since it may come from a server's visitor."""
    samples: bool | Sequence[str] = False
    """Adds genotypes: of all samples, or of those named."""
    genetic_code: Sequence[str] = ()
    """NCBI's number, as `4` for all but organelles or `MT=5` for one contig."""
    keep_columns: bool | Sequence[str] = False
    keep_records: bool = False
    """Carries the VCF's own lines along, for writing it out again."""

    def __post_init__(self) -> None:
        for name in ("samples", "genetic_code", "keep_columns"):
            value = getattr(self, name)
            if not isinstance(value, bool):
                single = isinstance(value, str | int)
                object.__setattr__(self, name, tuple(map(str, [value] if single else value or ())))
        single = isinstance(self.genes, str | int | os.PathLike)
        genes: list[StrPath] = []
        for panel in [self.genes] if single else () if self.genes is None else self.genes:
            genes += [panel] if isinstance(panel, os.PathLike) else split_genes(str(panel))
        object.__setattr__(self, "genes", tuple(genes))
        if self.transcripts not in TRANSCRIPT_CHOICES:
            raise UsageError(f"--transcripts is canonical or all, not {self.transcripts!r}.")
        if not self.assembly and bool(self.genome) != bool(self.annotation):
            raise UsageError("--genome and --annotation go together: a FASTA and its GFF3 or GTF.")

    @property
    def has_genome(self) -> bool:
        return bool(self.genome or self.assembly)
