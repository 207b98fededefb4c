"""Each sample's harmful alleles, counted by gene."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from tolva.genomics.genotypes import COPIES, GENOTYPE, ZYGOSITY
from tolva.outputs.write import write_results
from tolva.status import Flag, Status

_UNSCORED = "unscored"


@contextmanager
def summarising(
    frames: Iterable[pl.DataFrame], path: Path, metadata: Mapping[str, object]
) -> Iterator[Iterator[pl.DataFrame]]:
    """Passes the frames on, and writes their summary once all have been taken."""
    parts: list[pl.DataFrame] = []

    def passing() -> Iterator[pl.DataFrame]:
        for frame in frames:
            parts.append(_carriers(frame))
            yield frame

    stream = passing()
    yield stream
    for _ in stream:  # the reader of the main output closed its pipe
        pass
    if parts:
        write_results([_by_gene(pl.concat(parts))], path, metadata)


def sample_summary(results: pl.DataFrame) -> pl.DataFrame:
    """From the result of `predict(..., samples=True)`."""
    return _by_gene(_carriers(results))


def _carriers(frame: pl.DataFrame) -> pl.DataFrame:
    """One row for each sample, gene and missense allele of its own that is not neutral."""
    samples = [
        name
        for column in frame.columns
        if (name := column.removesuffix(COPIES)) != column and name + GENOTYPE in frame
    ]
    flags = pl.col("flags").cast(pl.String).fill_null("")
    kind = pl.col("class").cast(pl.String)
    joint = flags.str.contains(Flag.COMBINED_CODON)
    # A gene must not look clear because its missense variants could not be scored.
    unscored = ~pl.col("status").is_in([Status.SCORED.value, Status.NOT_MISSENSE.value])
    frame = frame.with_columns(
        pl.when(unscored, pl.col("gene").is_not_null())
        .then(pl.lit(_UNSCORED))
        .otherwise(kind)
        .alias("class")
    )
    frame = frame.filter((kind != "neutral") | joint)
    count = len(frame)
    row = pl.int_range(count * len(samples), eager=True) % max(count, 1)
    calls = pl.DataFrame(
        {
            "row": row,
            "place": pl.int_range(len(row), eager=True) // max(count, 1),
            "copies": pl.concat([frame[name + COPIES] for name in samples]),
            "zygosity": pl.concat([frame[name + ZYGOSITY] for name in samples]),
        }
    ).filter(pl.col("copies") > 0)
    facts = frame.select(
        *("chrom", "pos", "ref", "alt", "gene", "transcript"),
        pl.col("substitution").cast(pl.String),
        kind,
        "probability",
        joint=joint,
        residue=pl.col("hgvs_p").str.extract("([0-9]+)"),
    )
    rows = calls.hstack(facts[calls["row"]]).with_columns(
        sample=pl.Series(samples).gather(calls["place"])
    )
    # On a copy where two variants make one change, neither's own change exists.
    taken = (pl.col("copies") * pl.col("joint")).sum().over("place", "transcript", "residue")
    return (
        rows.with_columns(taken=taken * ~pl.col("joint"))
        .with_columns(
            copies=pl.col("copies") - pl.col("taken"),
            zygosity=pl.when(pl.col("taken") == 0).then("zygosity"),
        )
        .filter(pl.col("copies") > 0, pl.col("class") != "neutral")
        .sort(pl.col("class") != "pathogenic", -pl.col("probability"), "row", nulls_last=True)
        .unique(["place", "gene", "chrom", "pos", "ref", "alt", "joint"], keep="first")
        .sort("row")
        .select("place", "sample", "gene", "substitution", "class", "copies", "zygosity")
    )


def _by_gene(carriers: pl.DataFrame) -> pl.DataFrame:
    harmful = pl.col("class") == "pathogenic"
    on_every_copy = pl.col("zygosity").is_in(["homozygous", "hemizygous"])
    return (
        carriers.group_by("place", "sample", "gene", maintain_order=True)
        .agg(
            harmful_variants=harmful.sum(),
            harmful_alleles=pl.col("copies").filter(harmful).sum(),
            harmful_on_every_copy=(harmful & on_every_copy).sum(),
            unknown_variants=(pl.col("class") == "unknown").sum(),
            unscored_variants=(pl.col("class") == _UNSCORED).sum(),
            substitutions=pl.col("substitution").filter(harmful).str.join(","),
        )
        .sort("place", maintain_order=True)
        .drop("place")
    )
