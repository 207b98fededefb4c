"""Notices variants and a genome that do not belong together."""

import logging
from collections import Counter

import polars as pl

from tolva.errors import InputError
from tolva.genomics.contigs import listed
from tolva.genomics.genes import Genes
from tolva.status import Status

# On the wrong assembly three REF bases in four differ, and the fourth agrees by chance.
_FEWEST_MISMATCHES = 3

logger = logging.getLogger(__name__)


def _is_hopeless(mismatches: int, checked: int) -> bool:
    return mismatches >= _FEWEST_MISMATCHES and 2 * mismatches > checked


class Diagnosis:
    def __init__(self, genes: Genes, name: str, stated_assembly: str | None) -> None:
        self._genes, self._name = genes, name
        self._checked: Counter[str] = Counter()
        self._mismatches: Counter[str] = Counter()
        self._unknown: Counter[str] = Counter()
        if len({stated_assembly, genes.contigs.assembly} - {None}) == 2:
            raise InputError(
                f"{name} is on the {stated_assembly} assembly, by the lengths of its contigs, but "
                f"the genome is {genes.contigs.assembly}. Use --assembly {stated_assembly}."
            )

    def screen(self, alleles: pl.DataFrame, effects: pl.DataFrame) -> pl.DataFrame:
        """Stops at a wrong assembly; of one wrong contig, also distrusts the variants that fit."""
        outcomes = effects.select("status", chrom=alleles["chrom"].gather(effects["source"]))
        once = outcomes.filter(effects["source"].diff().fill_null(1) != 0)
        for status, chrom, count in once.group_by("status", "chrom").len().iter_rows():
            if status == Status.UNKNOWN_CONTIG:
                self._unknown[chrom] += count
            elif status != Status.UNREADABLE and chrom is not None:
                self._checked[chrom] += count
            if status == Status.REFERENCE_MISMATCH and chrom is not None:
                self._mismatches[chrom] += count
        if _is_hopeless(self._mismatches.total(), self._checked.total()):
            raise InputError(
                f"{self._mismatch_rate()}, so they are from another assembly. Give the genome on "
                "which they were called."
            )
        wrong = [
            name for name, n in self._mismatches.items() if _is_hopeless(n, self._checked[name])
        ]
        if not wrong:
            return effects
        trusted = ~(outcomes["chrom"].is_in(wrong) & effects["consequence"].is_not_null())
        message = "Most REF bases on this contig differ from the genome: is it another version?"
        return effects.with_columns(
            pl.when(trusted).then(
                pl.col("substitution", "hgvs_c", "hgvs_p", "consequence", "codon")
            ),
            status=pl.when(trusted)
            .then("status")
            .otherwise(pl.lit(Status.REFERENCE_MISMATCH.value)),
            message=pl.when(trusted).then("message").otherwise(pl.lit(message)),
        )

    def conclude(self) -> None:
        unknown = listed(sorted(self._unknown, key=lambda name: (-self._unknown[name], name)))
        if self._unknown and not self._checked:
            raise InputError(
                f"No contig of {self._name} is in the genome: it has {unknown}, and the genome "
                f"{listed(self._genes.genome.contigs)}. Is this another assembly?"
            )
        if self._unknown:
            logger.warning("The genome lacks these contigs of %s: %s.", self._name, unknown)
        if self._mismatches:
            logger.warning("%s. If that is unexpected, check the assembly.", self._mismatch_rate())

    def _mismatch_rate(self) -> str:
        mismatches, checked = self._mismatches.total(), self._checked.total()
        return (
            f"REF differs from the genome for {mismatches:,} of {checked:,} variants "
            f"({mismatches / checked:.0%}) read from {self._name}"
        )
