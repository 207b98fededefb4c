"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

HomeOption = Annotated[
    Path | None,
    Option(
        "--home",
        metavar="DIR",
        help="Holds references, the store and jobs (default: TOLVA_HOME or your data directory).",
    ),
]
OfflineOption = Annotated[bool, Option("--offline", help="Make no network call.")]
ModelOption = Annotated[
    str,
    Option(
        "--model",
        metavar="M",
        help="standard, fast, accurate, pon-all, or a trained model's folder.",
    ),
]
WithoutOption = Annotated[
    list[str] | None,
    Option(
        "--without",
        metavar="BLOCK",
        help="Leave out language_model, homologs, orthologs, go or sites. Repeatable.",
    ),
]
FastaOption = Annotated[
    list[Path] | None,
    Option("--fasta", metavar="FILE", help="Protein sequences; they win over a reference's."),
]
SpeciesOption = Annotated[
    str | None, Option("--species", metavar="NAME", help="A name or an NCBI taxon number.")
]
IsoformOption = Annotated[
    str, Option("--isoform", metavar="RULE", help="The protein a gene means: canonical or longest.")
]
MsaOption = Annotated[
    list[Path] | None,
    Option("--msa", metavar="FILE", help="A3M or aligned FASTA: further homologs of a protein."),
]
ExplainOption = Annotated[
    bool, Option("--explain", help="Add what each evidence block contributed.")
]
ThreadsOption = Annotated[
    int | None, Option("--threads", metavar="N", min=1, help="Cores to use (default: all).")
]
OutputOption = Annotated[
    Path | None,
    Option(
        "--output", "-o", metavar="FILE", help="Format by suffix (default: TSV on standard output)."
    ),
]
