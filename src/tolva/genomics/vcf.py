"""VCF and BCF, a block of records at a time.

Headers may be sloppy: `##fileformat` missing or late, `##CHROM`, or none at all.
"""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from tolva.errors import InputError
from tolva.genomics.arrays import LONGEST_LINE, line_blocks
from tolva.genomics.contigs import human_assembly
from tolva.inputs.text import decode
from tolva.status import Status

FIXED_COLUMNS = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")
_FIELDS = (*map(str.lower, FIXED_COLUMNS), "format", "calls")
_COLUMN_LINE = re.compile(r"#*CHROM\s", re.IGNORECASE)
_INSPECTED_INFOS = 10_000
_BCF_RECORDS_AT_ONCE = 20_000
_INSPECTED_END = 1 << 20


class Vcf:
    """`start` is what was already read from the file, and `rest` holds what follows."""

    def __init__(self, start: bytes, rest: TextIO | None, name: str) -> None:
        self.name = name
        self.meta_lines: list[str] = []
        self.columns: list[str] = list(FIXED_COLUMNS)
        self._line_number = 0
        if rest is not None:
            _check_last_line(Path(name))
        if start.startswith(b"BCF") and rest is not None:
            self._blocks = _bcf_blocks(start, rest, name)
        else:
            text = decode(start + (rest.buffer.readline(LONGEST_LINE) if rest else b""), name)
            if rest is None:
                self._blocks = line_blocks(io.StringIO(text, newline=None), name)
            else:
                self._blocks = line_blocks(rest, name, io.StringIO(text, newline=None).read())
        self._first_lines = self._read_header()
        self._undeclared = self._declare_what_is_used()

    @property
    def samples(self) -> list[str]:
        return self.columns[len(FIXED_COLUMNS) + 1 :]

    @property
    def header(self) -> str:
        """With the declarations that a sloppy header lacks, since bcftools needs them."""
        return "\n".join([*self.meta_lines, *self._undeclared, "#" + "\t".join(self.columns)])

    @property
    def assembly(self) -> str | None:
        """The human assembly to which the lengths of the contigs belong."""
        contigs = (
            re.match(r"##contig=<ID=([^,>]+).*?,length=([0-9]{1,12})\b", line)
            for line in self.meta_lines
        )
        return human_assembly({found[1]: int(found[2]) for found in contigs if found})

    def descriptions(self) -> dict[str, str]:
        """Of INFO tags: those declared, and those that the first records use."""
        lines = [*self.meta_lines, *self._undeclared]
        declared = (re.match(r"##INFO=<ID=([^,]+),(.*)", line) for line in lines)
        return {found[1]: found[2] for found in declared if found}

    def records(self) -> Iterator[pl.DataFrame]:
        """Fields by their lower-case names, the samples' as `calls`, and the whole `line`."""
        lines, self._first_lines = self._first_lines, self._first_lines.clear()
        yield self._parse(lines)
        yield from map(self._parse, self._blocks)

    def _declare_what_is_used(self) -> list[str]:
        fields = _split(self._first_lines).filter(pl.col("pos").is_not_null())
        declared = {re.split("[,>]", line)[0] for line in self.meta_lines}
        text, flag = ',Number=.,Type=String,Description=""', ',Number=0,Type=Flag,Description=""'
        lines: dict[str, str] = {}
        for kind, used, rest in (
            ("contig", fields["chrom"], ""),
            ("FILTER", fields["filter"].replace("PASS", "."), ',Description=""'),
            ("INFO", fields["info"].head(_INSPECTED_INFOS).str.replace_all("=[^;]*", "="), flag),
            ("FORMAT", fields["format"].str.replace_all(":", ";"), text),
        ):
            names = used.unique(maintain_order=True).str.split(";").explode().drop_nulls()
            for name in names.filter(names.str.contains(r"^\w[\w.|+-]*=?$")):
                if (start := f"##{kind}=<ID={name.rstrip('=')}") not in declared:
                    lines.setdefault(start, f"{start}{text if name.endswith('=') else rest}>")
        return list(lines.values())

    def _read_header(self) -> pl.Series:
        for lines in self._blocks:
            for number, line in enumerate(lines):
                line = line.strip()
                if _COLUMN_LINE.match(line):
                    names = line.split("\t") if "\t" in line else line.split()
                    self.columns[len(FIXED_COLUMNS) :] = map(str.strip, names[len(FIXED_COLUMNS) :])
                elif re.match(r'"?#+CHROM"?[,;]', line):
                    raise InputError(
                        f"{self.name} was saved as CSV. A VCF has tabs between columns."
                    )
                elif line.startswith("##"):
                    self.meta_lines.append(line)
                elif line and not line.startswith(("#", '"#')):
                    self._line_number += number
                    return lines[number:]
            self._line_number += len(lines)
        raise InputError(f"{self.name} holds no variants.")

    def _parse(self, lines: pl.Series) -> pl.DataFrame:
        if lines.str.ends_with(" ").any():
            lines = lines.str.strip_chars_end(" ")
        records = _split(lines).with_row_index("number", self._line_number + 1)
        self._line_number += len(lines)
        line = pl.col("line")
        if records["pos"].has_nulls() or records["alt"].has_nulls():
            spaced = pl.when(pl.col("alt").is_null() | pl.col("pos").is_null())
            tabbed = line.str.strip_chars().str.replace_all(r"\s+", "\t")
            lines = records.select(spaced.then(tabbed).otherwise(line)).to_series()
            records = _split(lines).with_columns(records["number"]).filter(line != "")
        records = records.filter(~line.str.starts_with("#"))
        broken = pl.col("pos").is_null() | pl.col("alt").is_null()
        if not records.select(broken.any()).item():
            return records.with_columns(
                status=pl.lit(None, pl.String), message=pl.lit(None, pl.String)
            )
        complaint = pl.format("Line {} is not a record: CHROM, POS, ID, REF and ALT.", "number")
        return records.with_columns(
            status=pl.when(broken).then(pl.lit(Status.UNREADABLE.value)),
            message=pl.when(broken).then(complaint),
        )


def _split(lines: pl.Series) -> pl.DataFrame:
    fields = lines.str.splitn("\t", len(_FIELDS)).struct.rename_fields(_FIELDS).struct.unnest()
    return fields.with_columns(pl.col("pos").cast(pl.Int64, strict=False), line=lines)


def _check_last_line(path: Path) -> None:
    """A plain file cut inside its last record could turn `AT` into `A`, or lose genotypes."""
    if not os.path.isfile(path):  # noqa: PTH113
        return
    with path.open("rb") as file:
        is_plain = file.read(1) == b"#"
        file.seek(max(file.seek(0, os.SEEK_END) - _INSPECTED_END, 0))
        *whole, last = file.read().split(b"\n")
    if is_plain and len(whole) > 1 and 0 < last.count(b"\t") < whole[-1].rstrip().count(b"\t"):
        raise InputError(f"{path} is cut short in its last line. Copy or download it again.")


def _bcf_blocks(start: bytes, rest: TextIO, name: str) -> Iterator[pl.Series]:
    import pysam

    pysam.set_verbosity(0)
    with tempfile.NamedTemporaryFile(prefix="tolva-", suffix=".bcf") as spool:
        if not (seekable := Path(name).is_file()):  # htslib needs a pipe from its first byte
            spool.write(start)
            shutil.copyfileobj(rest.buffer, spool)
            spool.flush()
        try:
            with pysam.VariantFile(name if seekable else spool.name) as bcf:
                yield pl.Series(str(bcf.header).splitlines())
                count = _BCF_RECORDS_AT_ONCE // (1 + len(bcf.header.samples) // 20) + 1
                while text := "".join(map(str, islice(bcf, count))):
                    yield pl.read_lines(text.encode()).to_series()
        except (OSError, ValueError) as error:
            raise InputError(f"{name} is cut short or damaged ({error}).") from error
