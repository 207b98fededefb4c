"""The fixed words of the `status` and `flags` columns."""

from enum import StrEnum


class Status(StrEnum):
    SCORED = "scored"
    # The change itself
    UNREADABLE = "unreadable"
    NOT_MISSENSE = "not_missense"
    MULTIPLE_CHANGES = "multiple_changes"
    NONSTANDARD_RESIDUE = "nonstandard_residue"
    # The change against its protein
    UNKNOWN_PROTEIN = "unknown_protein"
    AMBIGUOUS_PROTEIN = "ambiguous_protein"
    POSITION_OUT_OF_RANGE = "position_out_of_range"
    REFERENCE_MISMATCH = "reference_mismatch"
    FRAGMENT_START = "fragment_start"
    # The change against its genome
    UNKNOWN_CONTIG = "unknown_contig"
    BROKEN_TRANSCRIPT = "broken_transcript"
    NOT_ANNOTATED = "not_annotated"
    # The model
    NO_ORTHOLOGS = "no_orthologs"


class Flag(StrEnum):
    START_CODON = "start_codon"
    IN_TRAINING_SET = "in_training_set"
    ISOFORM_ASSUMED = "isoform_assumed"
    NUMBERING_IN_DOUBT = "numbering_in_doubt"
    NEAR_SPLICE_SITE = "near_splice_site"
    SHARED_CODON = "shared_codon"
    COMBINED_CODON = "combined_codon"
    ALT_IS_ANCESTRAL = "alt_is_ancestral"
    PARTIAL_CDS = "partial_cds"
    FAILED_FILTER = "failed_filter"
    OTHER_TRANSCRIPT_VERSION = "other_transcript_version"
