"""The input's own VCF, with every record, sample and header line, and two INFO fields more."""

import re
from collections.abc import Callable, Iterator, Mapping
from json import dumps
from typing import BinaryIO

import polars as pl

from tolva.errors import UsageError
from tolva.genomics.carried import ALLELE, HEADER, LINE
from tolva.status import Status

FIELD, SCORE_FIELD = "TOLVA", "TOLVA_PROBABILITY"
# The first five have VEP's names, which `bcftools +split-vep` looks for.
_SUBFIELDS = {
    "Allele": "alt",
    "Consequence": "consequence",
    "SYMBOL": "gene",
    "Feature": "transcript",
    "HGVSc": "hgvs_c",
    "HGVSp": "hgvs_p",
    **{name: name for name in ("substitution", "probability", "lower", "upper", "class", "acmg")},
    **{name: name for name in ("flags", "evidence", "status")},
}
_DECLARATIONS = (
    f'##INFO=<ID={FIELD},Number=.,Type=String,Description="Predictions of tolva, by allele and '
    f'transcript. Format: {"|".join(_SUBFIELDS)}">',
    f"##INFO=<ID={SCORE_FIELD},Number=A,Type=Float,Description="
    '"The highest probability of being harmful among the transcripts of an allele">',
)
_OWN_LINE = re.compile(rf"##(?:tolva=|INFO=<ID=(?:{FIELD}|{SCORE_FIELD}),)")
_ESCAPES = {letter: f"%{ord(letter):02X}" for letter in "%;=,|& \t\r\n"}
_INFO = 7


def write_vcf(
    frames: Iterator[pl.DataFrame], stream: BinaryIO, metadata: Callable[[], Mapping[str, object]]
) -> None:
    """A record's rows must be in one frame, as the readers give them."""
    earlier_run = False
    for frame in frames:
        if LINE not in frame:
            raise UsageError("VCF output needs a VCF as input. Choose another suffix.")
        for header in frame[HEADER].drop_nulls():
            earlier_run = f"ID={FIELD}," in header
            stream.write(_header(header, metadata()).encode())
        lines = _lines(frame, earlier_run)
        stream.write((lines + "\n").str.join().cast(pl.Binary).item())


def _header(header: str, metadata: Mapping[str, object]) -> str:
    *lines, columns = header.split("\n")
    formats = [line for line in lines if line.startswith("##fileformat=")]
    rest = [line for line in lines if line not in formats and not _OWN_LINE.match(line)]
    about = f"##tolva={dumps(dict(metadata), default=str)}"
    first = formats[0] if formats else "##fileformat=VCFv4.2"
    return "\n".join([first, *rest, *_DECLARATIONS, about, columns, ""])


def _lines(frame: pl.DataFrame, earlier_run: bool) -> pl.Series:
    rows = frame.with_columns(record=pl.col(LINE).is_not_null().cum_sum() - 1)
    lines = rows[LINE].drop_nulls()
    # What lies outside coding sequence, which is most of a genome's variants, stays as it is.
    coding = pl.col("hgvs_p").is_not_null() | (pl.col("status") != Status.NOT_MISSENSE.value)
    rows = rows.filter(coding & pl.col("pos").is_not_null())
    entries = rows.group_by("record").agg(entries=_entry().str.join(","))
    touched = entries["record"]
    if earlier_run:
        touched = pl.concat([touched, lines.str.contains(FIELD, literal=True).arg_true()]).unique()
    if touched.is_empty():
        return lines
    touched = touched.sort()
    fields = lines.gather(touched).str.splitn("\t", _INFO + 2).struct.unnest()
    *before, info, after = map(pl.col, fields.columns)
    records = fields.with_columns(record=touched)
    records = records.join(entries, "record", "left", maintain_order="left").join(
        _scores(rows, records.select("record", count=before[4].str.count_matches(",") + 1)),
        "record",
        "left",
        maintain_order="left",
    )
    kept = info.str.replace_all(f"(?:^|;)(?:{FIELD}|{SCORE_FIELD})=[^;]*", "").str.strip_chars(";")
    info = pl.concat_str(
        pl.when(~kept.is_in([".", ""])).then(kept),
        f"{FIELD}=" + pl.col("entries"),
        f"{SCORE_FIELD}=" + pl.col("scores"),
        separator=";",
        ignore_nulls=True,
    ).replace("", ".")
    filled = (column.fill_null(".") for column in before)
    line = pl.concat_str(*filled, info, after, separator="\t", ignore_nulls=True)
    return lines.scatter(touched, records.select(line).to_series())


def _entry() -> pl.Expr:
    def text(column: str) -> pl.Expr:
        value = pl.col(column).cast(pl.String)
        if column in ("flags", "evidence", "consequence"):  # lists, which VEP joins by &
            return value.str.replace_all("[^A-Za-z0-9_]", "&").fill_null("")
        return value.str.replace_many(_ESCAPES).fill_null("")

    return pl.concat_str(map(text, _SUBFIELDS.values()), separator="|")


def _scores(rows: pl.DataFrame, allele_counts: pl.DataFrame) -> pl.DataFrame:
    """One for each ALT allele. A change that only two variants make together is left out."""
    alone = ~pl.col("flags").cast(pl.String).str.contains("combined_codon").fill_null(False)
    best = rows.filter(alone).group_by("record", ALLELE).agg(pl.col("probability").max())
    numbers = pl.int_ranges(1, pl.col("count") + 1, dtype=pl.UInt32).alias(ALLELE)
    alleles = allele_counts.select("record", numbers).explode(ALLELE)
    probability = pl.col("probability")
    return (
        alleles.join(best, ["record", ALLELE], "left", maintain_order="left")
        .filter(probability.is_not_null().any().over("record"))
        .group_by("record")
        .agg(scores=probability.cast(pl.String).fill_null(".").str.join(","))
    )
