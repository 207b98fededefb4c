"""What an allele does to a transcript: the frame that both kinds of annotator fill."""

from enum import IntEnum, IntFlag, auto
from functools import cache

import numpy as np
import polars as pl

from tolva.status import Flag, Status

EFFECT_SCHEMA = pl.Schema(
    {
        "source": pl.Int64(),  # the allele's row
        "transcript": pl.String(),
        "gene": pl.String(),
        "substitution": pl.String(),
        "hgvs_c": pl.String(),
        "hgvs_p": pl.String(),
        "consequence": pl.String(),
        "status": pl.String(),
        "message": pl.String(),
        "marks": pl.UInt8(),
        # For a change within one codon: the codon's number and its last position on the contig
        "codon": pl.Int64(),
        "codon_end": pl.Int64(),
        # ...and, with a genome, the transcript's number and the bases put at an index of its CDS.
        "number": pl.Int64(),
        "index": pl.Int64(),
        "bases": pl.String(),
        # For a joint call of bcftools csq: its place among the record's entries.
        "joint_entry": pl.UInt32(),
    }
)


class Mark(IntFlag):
    """The flags as bits."""

    NEAR_SPLICE_SITE = auto()
    SHARED_CODON = auto()
    COMBINED_CODON = auto()
    ALT_IS_ANCESTRAL = auto()
    PARTIAL_CDS = auto()
    OTHER_TRANSCRIPT_VERSION = auto()
    FAILED_FILTER = auto()


class Kind(IntEnum):
    MISSENSE = 0
    START_LOST = auto()
    NONSTANDARD = auto()
    SEVERAL_RESIDUES = auto()
    FRAGMENT_START = auto()
    SYNONYMOUS = auto()
    START_RETAINED = auto()
    STOP_RETAINED = auto()
    STOP_GAINED = auto()
    STOP_LOST = auto()
    FRAMESHIFT = auto()
    INSERTION = auto()
    DELETION = auto()
    CODING_EDGE = auto()
    SPLICE_DONOR = auto()
    SPLICE_ACCEPTOR = auto()
    INTRON = auto()
    LEADER = auto()
    TRAILER = auto()
    INTERGENIC = auto()
    STRUCTURAL = auto()
    NO_CHANGE = auto()


# The Sequence Ontology's term, and the sentence for a row that is not scored.
_WORDS = {
    Kind.MISSENSE: ("missense_variant", None),
    Kind.START_LOST: ("start_lost", None),
    Kind.NONSTANDARD: ("missense_variant", "Only the twenty standard amino acids are scored."),
    Kind.SEVERAL_RESIDUES: ("missense_variant", "The variant changes more than one residue."),
    Kind.FRAGMENT_START: (
        "missense_variant",
        "The annotation lacks this gene's start, and its first methionine would be scored as one.",
    ),
    Kind.SYNONYMOUS: ("synonymous_variant", "The change is synonymous."),
    Kind.START_RETAINED: ("start_retained_variant", "The codon is still a start codon."),
    Kind.STOP_RETAINED: ("stop_retained_variant", "The codon is still a stop codon."),
    Kind.STOP_GAINED: ("stop_gained", "A stop codon is gained."),
    Kind.STOP_LOST: ("stop_lost", "The stop codon is lost."),
    Kind.FRAMESHIFT: ("frameshift_variant", "The variant is a frameshift."),
    Kind.INSERTION: ("inframe_insertion", "The variant is an in-frame insertion."),
    Kind.DELETION: ("inframe_deletion", "The variant is an in-frame deletion."),
    Kind.CODING_EDGE: ("coding_sequence_variant", "The variant is at the edge of coding sequence."),
    Kind.SPLICE_DONOR: ("splice_donor_variant", "The variant is in a splice donor site."),
    Kind.SPLICE_ACCEPTOR: ("splice_acceptor_variant", "The variant is in a splice acceptor site."),
    Kind.INTRON: ("intron_variant", "The variant is in an intron."),
    Kind.LEADER: ("5_prime_UTR_variant", "The variant is in the 5' UTR."),
    Kind.TRAILER: ("3_prime_UTR_variant", "The variant is in the 3' UTR."),
    Kind.INTERGENIC: ("intergenic_variant", "The variant is in no chosen coding transcript."),
    Kind.STRUCTURAL: ("structural_variant", "The variant is structural."),
    Kind.NO_CHANGE: ("no_sequence_alteration", "ALT states no change of its own."),
}
_OTHER_STATUS = {
    Kind.MISSENSE: None,
    Kind.START_LOST: None,
    Kind.NONSTANDARD: Status.NONSTANDARD_RESIDUE.value,
    Kind.SEVERAL_RESIDUES: Status.MULTIPLE_CHANGES.value,
    Kind.FRAGMENT_START: Status.FRAGMENT_START.value,
}


def words_for(kinds: np.ndarray) -> pl.DataFrame:
    """`consequence`, `message` and `status` for each `Kind`."""
    return _kind_table()[kinds]


def as_effects(rows: pl.DataFrame) -> pl.DataFrame:
    """With exactly the columns of `EFFECT_SCHEMA`."""
    return rows.select(
        (pl.col(name) if name in rows else pl.lit(0 if name == "marks" else None))
        .cast(kind)
        .alias(name)
        for name, kind in EFFECT_SCHEMA.items()
    )


def marked(mark: Mark, where: pl.Expr | pl.Series) -> pl.Expr:
    return pl.col("marks") | (where.fill_null(False).cast(pl.UInt8) * int(mark))


def flags_of(marks: pl.Series) -> pl.Series:
    return _flag_table().gather(marks)


@cache
def _kind_table() -> pl.DataFrame:
    rows = [(*_WORDS[kind], _OTHER_STATUS.get(kind, Status.NOT_MISSENSE.value)) for kind in Kind]
    return pl.DataFrame(rows, ["consequence", "message", "status"], orient="row")


@cache
def _flag_table() -> pl.Series:
    names = ([Flag[str(mark.name)] for mark in Mark(bits)] for bits in range(1 << len(Mark)))
    return pl.Series([",".join(flags) or None for flags in names])
