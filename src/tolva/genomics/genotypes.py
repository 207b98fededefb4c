"""Samples' genotypes, at any ploidy."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from tolva.errors import UsageError
from tolva.genomics.contigs import listed
from tolva.inputs.column_names import distinct_names

GENOTYPE, ZYGOSITY, COPIES = "_genotype", "_zygosity", "_copies"
"""What follows a sample's name in the names of its columns."""
_BITS_IN_BCSQ_WORD = 30
_ZYGOSITIES = pl.Series(
    ["missing", "unknown", "absent", "hemizygous", "homozygous", "heterozygous"]
)


def alleles_of(genotype: str) -> list[int | None]:
    """`0/1` as numbers, with None for one that was not called."""
    calls = re.split(r"[/|]", genotype.lstrip("/|"))
    return [int(call) if re.fullmatch("[0-9]{1,6}", call) else None for call in calls]


def joint_copies(keys: str | None, calls: str | None, entry: int) -> list[int] | None:
    """Each sample's copies of one of a record's BCSQ entries, from the bits of FORMAT/BCSQ."""
    if not calls or "BCSQ" not in (names := (keys or "").split(":")):
        return None
    word, bit = divmod(2 * entry, _BITS_IN_BCSQ_WORD)
    copies = []
    for call in calls.split("\t"):
        words = dict(zip(names, call.split(":"), strict=False)).get("BCSQ", "").split(",")
        mask = int(words[word]) if re.fullmatch("[0-9]{1,10}", "".join(words[word:][:1])) else 0
        copies.append((mask >> bit & 0b11).bit_count())
    return copies


def select_samples(
    samples: Sequence[str], wanted: bool | Sequence[str], name: str
) -> dict[str, int]:
    """The samples' places, by name."""
    places = {sample: place for place, sample in enumerate(distinct_names(samples))}
    if wanted and not places:
        raise UsageError(f"{name} has no samples, so there are no genotypes to add.")
    if isinstance(wanted, bool):
        return places if wanted else {}
    names = [one for text in wanted for one in ([text] if text in places else text.split(","))]
    if absent := [sample for sample in names if sample not in places]:
        raise UsageError(f"{name} has no sample {absent[0]}; it has {listed(list(places), 10)}.")
    return {sample: places[sample] for sample in names}


class Genotypes:
    """Some samples' calls in some records. Arrays have a row for each sample."""

    def __init__(self, records: pl.DataFrame, places: Sequence[int]) -> None:
        has_genotype = pl.col("format").str.contains("^GT(?::|$)")
        calls = records.select(pl.when(has_genotype).then("calls")).to_series()
        fields = calls.str.splitn("\t", max(places) + 2).struct.unnest().get_columns()
        texts = pl.concat([fields[place].alias("") for place in places], rechunk=True)
        texts = texts.str.splitn(":", 2).struct[0].fill_null(".")
        self._texts = texts.unique()
        codes = texts.cast(pl.Enum(self._texts)).to_physical().to_numpy()
        self._codes = codes.reshape(len(places), len(records))
        self._alleles = [alleles_of(text) for text in self._texts]

    def copies(self, record: np.ndarray, allele: np.ndarray) -> np.ndarray:
        table = np.zeros((len(self._alleles), allele.max(initial=0) + 1), np.int16)
        for code, calls in enumerate(self._alleles):
            for call in calls:
                if call is not None and call < table.shape[1]:
                    table[code, call] += 1
        return table[self._codes[:, record], allele]

    def columns(self, names: Sequence[str], record: np.ndarray, copies: np.ndarray) -> pl.DataFrame:
        codes = self._codes[:, record]
        ploidy = np.array([len(calls) for calls in self._alleles], np.int16)[codes]
        uncalled = np.array([calls.count(None) for calls in self._alleles], np.int16)[codes]
        only_called = (copies == 0) | (copies + uncalled == ploidy)
        rules = [uncalled == ploidy, (uncalled > 0) & only_called, copies == 0, ploidy == 1]
        zygosity = np.select([*rules, copies == ploidy], list(np.arange(5, dtype="u1")), 5)
        counted = pl.select(pl.when(pl.Series(~rules[0].ravel())).then(pl.Series(copies.ravel())))
        stacked = {
            GENOTYPE: self._texts.gather(codes.ravel()),
            ZYGOSITY: _ZYGOSITIES.gather(zygosity.ravel()),
            COPIES: counted.to_series(),
        }
        return pl.DataFrame(
            [
                values.slice(number * len(record), len(record)).alias(name + suffix)
                for number, name in enumerate(names)
                for suffix, values in stacked.items()
            ]
        )
