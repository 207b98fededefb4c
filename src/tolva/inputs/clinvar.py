"""ClinVar's labels: its `variant_summary` table, and the words that its VCF uses too."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import polars as pl

from tolva.errors import InputError
from tolva.inputs.column_names import key_of

SIGNIFICANCE_TAG, REVIEW_TAG = "CLNSIG", "CLNREVSTAT"
SUMMARY_HEADER = re.compile(
    r"^(?=.*\bAllele.?ID\b)(?=.*\bName\b)(?=.*\bClinical.?Significance\b)",
    re.IGNORECASE | re.MULTILINE,
)
_LINES_AT_ONCE = 50_000
_NAME = r"^([A-Z]{2}_[0-9.]+)\(([^)]+)\):c\..* \(p\.([A-Z][a-z]{2}[0-9]+[A-Z][a-z]{2})\)$"
_FIELDS = ("name", "clinicalsignificance", "reviewstatus", "originsimple", "phenotypelist")
_STARS = {
    "practice guideline": 4,
    "expert panel": 3,
    "no conflicts": 2,
    "^criteria provided": 1,
}


def label_of(significance: pl.Expr) -> pl.Expr:
    """Null unless the verdict is certain. What follows it, such as `risk factor`, is ignored."""
    words = _plain(significance)
    return (
        pl.when(words.str.contains("low penetrance|conflicting|uncertain"))
        .then(None)
        .when(words.str.contains("^(?:likely )?pathogenic"))
        .then(1)
        .when(words.str.contains("^(?:likely )?benign"))
        .then(0)
    )


def stars_of(review_status: pl.Expr) -> pl.Expr:
    words = _plain(review_status)
    earned = (pl.when(words.str.contains(text)).then(stars) for text, stars in _STARS.items())
    return pl.coalesce(*earned, 0)


def read_variant_summary(lines: Iterator[str], name: str) -> pl.DataFrame:
    """Germline substitutions with a certain label, once each, whatever the assembly.

    The columns are `transcript`, `gene`, `substitution`, `label`, `stars` and `disease`.
    """
    header = next(line for line in lines if SUMMARY_HEADER.match(line))
    titles = [key_of(title) for title in header.split("\t")]
    if not set(_FIELDS[:2]) <= set(titles):
        raise InputError(f"{name} is ClinVar's table, but not tab-separated. Save it with tabs.")
    # The whole table is several gigabytes, and few of its rows name a change of protein.
    wanted = (line for line in lines if "(p." in line)
    batches = iter(lambda: list(islice(wanted, _LINES_AT_ONCE)), [])
    parts = [_substitutions(batch, titles) for batch in batches]
    if not any(part.height for part in parts):
        raise InputError(f"{name} holds no substitution that is pathogenic or benign.")
    return pl.concat(parts).unique(maintain_order=True)


def _substitutions(lines: Iterable[str], titles: list[str]) -> pl.DataFrame:
    cells = pl.Series("cells", lines).str.split("\t").to_frame()

    def field(title: str) -> pl.Expr:
        at = titles.index(title) if title in titles else len(titles)
        return pl.col("cells").list.get(at, null_on_oob=True).str.strip_chars(' "\n').alias(title)

    parts = pl.col("name").str.extract_groups(_NAME).struct
    return (
        cells.select(map(field, _FIELDS))
        .filter(_plain(pl.col("originsimple")).ne_missing("somatic"))
        .select(
            transcript=parts[0],
            gene=parts[1],
            substitution=parts[2],
            label=label_of(pl.col("clinicalsignificance")),
            stars=stars_of(pl.col("reviewstatus")),
            disease="phenotypelist",
        )
        .drop_nulls(["substitution", "label"])
        .filter(~pl.col("substitution").str.contains("Ter"))
    )


def _plain(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.String).str.to_lowercase().str.replace_all("_", " ")
