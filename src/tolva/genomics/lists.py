"""Genomic variants outside a VCF: `X:101375203 G>A`, `X-101375203-G-A`, `NM_000061.3:c.82C>T`,
or columns for the parts of either."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from tolva.inputs import column_names
from tolva.inputs.column_names import distinct_names, named
from tolva.inputs.sheet import IS_COMMENT, is_workbook, sheet_from_bytes
from tolva.status import Status

_GAP = r"[\s:_/|,;-]"
_ON_CONTIG = (
    rf"(?i)^(?P<chrom>[^\s:]+?){_GAP}+(?:[gm]\.)?(?P<pos>[0-9]{{1,3}}(?:,[0-9]{{3}})+|[0-9]+)"
    rf"(?:\.0)?(?:\s+(?:\.|rs[0-9]+)\s|{_GAP})?\s*(?P<ref>[ACGTN]+|-)(?:\s*-?>|\s*{_GAP})\s*"
    r"(?P<alt>[ACGTN]+(?:,[ACGTN]+)*|-)$"
)
_CDNA = r"c\.[-*(\[0-9][^\s:]*(?:\s?>\s?[A-Z]+)?"
_ON_TRANSCRIPT = (
    rf"(?i)^(?P<name>[^\s:()]+)(?:\((?P<inner>[^()]+)\))?[\s:]+(?P<cdna>{_CDNA})(?:[\s:(]+p\..*)?$"
)
_PARTS = (
    [*column_names.CHROMOSOME, "seqnames", "seqid", "scaffold", "chromosomename"],
    ["pos", "position", "start", "startposition", "bp", "coordinate"],
    ["ref", "reference", "refallele", "referenceallele", "refbase", "referencebase"],
    [
        "alt",
        "alternate",
        "alternative",
        "altallele",
        "alternateallele",
        "alternativeallele",
        "altbase",
        "tumorseqallele2",
        "variantallele",
        "variant",
        "mutant",
        "allele",
    ],
)
_TRANSCRIPT = [
    "transcript",
    "transcriptid",
    "refseq",
    "enst",
    "feature",
    "gene",
    "genesymbol",
    "symbol",
    "hugosymbol",
]
_ACCESSION = "(?i)^(?:[NX]M_|ENS[A-Z]*T)[0-9]"
_GROUPED_DIGITS = re.compile(rb":(?:g\.)?[0-9]{1,3}(?:,[0-9]{3})+(?=[ :_-]?[ACGTacgt]+[>:/_ -])")
_SEARCHED_ROWS = 200


class Listed(NamedTuple):
    texts: pl.Series
    others: pl.DataFrame | None
    """The table's other columns."""


def parse_variants(texts: pl.Series) -> pl.DataFrame:
    """Records: `chrom`, `pos`, `ref` and `alt`, or a transcript's `name` and a `cdna` change."""
    texts = texts.str.strip_chars()
    records = pl.concat(
        [texts.str.extract_groups(form).struct.unnest() for form in (_ON_CONTIG, _ON_TRANSCRIPT)],
        how="horizontal",
    ).with_columns(pl.col("pos").str.replace_all(",", "").cast(pl.Int64, strict=False), text=texts)
    unread = pl.when(pl.col("pos").is_null() & pl.col("cdna").is_null())
    complaint = "'{}' cannot be read as a variant such as X:101375203 G>A or NM_000061.3:c.82C>T."
    return records.with_columns(
        status=unread.then(pl.lit(Status.UNREADABLE.value)),
        message=unread.then(pl.format(complaint, pl.col("text").fill_null("").str.head(80))),
    )


def find_in_frame(table: pl.DataFrame) -> Listed | None:
    """None if the table holds no genomic variants."""
    names = [name for name, kind in table.schema.items() if not kind.is_nested()]
    cells = pl.DataFrame([table[name].cast(pl.String).str.strip_chars() for name in names])
    used = _named_parts(names) or _by_content(cells)
    if not used or table.is_empty():
        return None
    return Listed(_joined(cells, used), pl.DataFrame([c for c in table if c.name not in used]))


def find_in_file(content: bytes, name: str) -> Listed | None:
    """As `find_in_frame`, where a header, and a title above it, may be among the rows."""
    if not is_workbook(content):  # the commas of X:101,375,203 separate no cells
        content = _GROUPED_DIGITS.sub(lambda found: found[0].replace(b",", b""), content)
    cells = sheet_from_bytes(content, name)
    top = [[cell or "" for cell in row] for row in cells.head(_SEARCHED_ROWS).rows()]
    header = next((at for at, row in enumerate(top) if _named_parts(row)), None)
    if header is None:
        used = _by_content(_uncommented(cells))
        if not used:
            return None
        first = _is_variant(_joined(cells, used)).arg_true()[0]
        # A row with a number where the variant should be is a mistyped variant, not a title.
        numbered = _joined(cells[:first], used).str.contains(r"^[^#].*[0-9]{3}.*[>:-]|c\.[0-9]")
        while first and numbered[first - 1]:
            first -= 1
        above = [cell or "" for cell in cells.row(first - 1)] if first else []
        if not above or not all(above[cells.columns.index(name)] for name in used):
            return find_in_frame(_uncommented(cells[first:]))
        header, top = 0, [above]
        cells = cells[first - 1 :]
    titles = top[header]
    rows = _uncommented(cells[header + 1 :]).filter(
        ~pl.all_horizontal(pl.nth(at).fill_null("") == title for at, title in enumerate(titles))
    )
    rows.columns = distinct_names([a or b for a, b in zip(titles, cells.columns, strict=True)])
    return find_in_frame(rows)


def _uncommented(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.filter(~IS_COMMENT)


def _named_parts(titles: Sequence[str]) -> list[str]:
    found = [named(titles, names)[:1] for names in _PARTS]
    return [title for (title,) in found] if all(found) else []


def _by_content(cells: pl.DataFrame) -> list[str]:
    """The columns that, side by side, spell variants."""
    sample = cells.gather_every(len(cells) // _SEARCHED_ROWS + 1)
    names = sample.columns

    def holding(pattern: str) -> list[str]:
        return [name for name in names if sample[name].str.contains(pattern).any()]

    changes = holding(f"(?i)^{_CDNA}")
    owners = [*holding(_ACCESSION), *named(names, _TRANSCRIPT)]
    candidates = [[name] for name in holding("[0-9]")]
    candidates += [[owner, change] for change in changes for owner in owners]
    candidates += [
        names[first : first + width]
        for width in (2, 3, 4, 5)
        for first in range(min(len(names) - width + 1, 10))
    ]
    counts = [_is_variant(_joined(sample, used)).sum() for used in candidates]
    # A few rows above the data may be a title or a header.
    if not counts or max(counts) < max((len(sample) - 3) / 2, 1):
        return []
    return candidates[counts.index(max(counts))]


def _joined(cells: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    parts = [_ungrouped(cells[name]) for name in names]
    return pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()


def _ungrouped(cells: pl.Series) -> pl.Series:
    """`101.375.203` or `101 375 203` as plain digits. `2.000` may be 2, and stays unreadable."""
    grouped = cells.str.contains(r"^[0-9]{1,3}(?:[.'\s][0-9]{3})+$")
    grouped = (grouped & ~cells.str.contains(r"^[0-9]+\.000$")).fill_null(False)
    return cells.str.replace_all("[^0-9]", "").zip_with(grouped, cells) if grouped.any() else cells


def _is_variant(texts: pl.Series) -> pl.Series:
    return texts.str.contains(_ON_CONTIG) | texts.str.contains(_ON_TRANSCRIPT)
