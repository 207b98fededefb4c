"""Converts the development data to the formats that users have, and adds it to TOLVA_HOME."""

import argparse
import gzip
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import platformdirs
import polars as pl

from tolva.cli.console import log_to_stderr
from tolva.home import Home
from tolva.inputs.fasta import read_records
from tolva.protein import HUMAN_TAXON
from tolva.reference.building import add
from tolva.reference.catalog import installed_names
from tolva.reference.species import common_taxon

# The human site table has a column for each feature; these two are misspelled or plural.
FEATURE_OF_COLUMN = {"Propetide": "propeptide", "Cross Links": "cross_link"}
FIRST_FEATURE_COLUMN = 7
SPAN = re.compile(r"[A-Z](\d+)(?:-[A-Z](\d+))?")


def write_proteins(source: Path, taxa: dict[str, int], default: int | None, target: Path) -> Path:
    with target.open("w") as output:
        for name, sequence in read_records(source):
            taxon = taxa.get(name, default)
            output.write(f">{name}{f' OX={taxon}' if taxon else ''}\n{sequence}\n")
    return target


def labelled_taxa(data: Path) -> dict[str, int]:
    rows = pl.read_csv(data / "variants.tsv.gz", separator="\t", columns=["protein", "organism"])
    taxa = {name: common_taxon(name) for name in rows["organism"].unique()}
    return {protein: taxon for protein, name in rows.unique().rows() if (taxon := taxa[name])}


def annotated_taxa(data: Path) -> dict[str, int]:
    """The 2014 sequences come with no species; the annotation files give that of many."""
    taxa: dict[str, int] = {}
    for path in data.glob("annotation/*.gaf.gz"):
        with gzip.open(path, "rt") as lines:
            rows = (line.split("\t") for line in lines if not line.startswith("!"))
            taxa |= {row[1]: int(row[12].split("|")[0].removeprefix("taxon:")) for row in rows}
    yeast = pl.read_csv(data / "annotation/sites_yeast.csv.gz", infer_schema=False)
    return taxa | dict.fromkeys(yeast["protein_id"], 4932) | labelled_taxa(data)


def human_sites(data: Path) -> Iterator[tuple[str, str, str, str, str, str | None]]:
    residues = pl.read_csv(
        data / "annotation/sites_1328_genes.tsv.gz",
        separator="\t",
        infer_schema=False,
        quote_char=None,
    ).unique(["accession", "Amino Acid Index"], keep="first", maintain_order=True)
    columns = residues.columns[FIRST_FEATURE_COLUMN:]
    proteins = residues.group_by("accession", maintain_order=True).agg(
        pl.col("Amino Acid").str.join(), pl.col(columns).unique(maintain_order=True)
    )
    for accession, sequence, *features in proteins.iter_rows():
        for column, cells in zip(columns, features, strict=True):
            for item in dict.fromkeys(item for cell in cells if cell for item in cell.split(";")):
                spans, _, note = item.partition(":")
                # Where UniProt has no note, the table repeats the feature and its positions.
                note = (
                    ""
                    if re.search(r" \d+-\d+( left| right)?$", note) and note[1].islower()
                    else note
                )
                for start, end in SPAN.findall(spans):
                    feature = FEATURE_OF_COLUMN.get(column, column)
                    yield accession, feature, start, end or start, note.strip(), sequence
                    sequence = None


def write_human_sites(data: Path, target: Path) -> Path:
    columns = ["protein", "feature", "start", "end", "note", "sequence"]
    table = pl.DataFrame(list(human_sites(data)), dict.fromkeys(columns, pl.String), orient="row")
    table.write_csv(target, separator="\t")
    return target


def unpack_mammals(data: Path, scratch: Path) -> Path:
    with tarfile.open(data / "orthologs/mammals.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    return scratch / "mammals"


def build(data: Path, swissprot: Path, home: Home, scratch: Path) -> None:
    def from_swissprot(name: str) -> Path:
        if not (swissprot / name).exists():
            subprocess.run(["bash", data / "swissprot.sh", swissprot], check=True)
        return swissprot / name

    def matching(*patterns: str) -> list[Path]:
        return [path for pattern in patterns for path in sorted(data.glob(pattern))]

    def newer_proteins() -> list[Path]:
        source, target = data / "proteins.fasta.gz", scratch / "proteins.fasta"
        return [write_proteins(source, labelled_taxa(data), HUMAN_TAXON, target)]

    def older_proteins() -> list[Path]:
        source, target = from_swissprot("swissprot.fasta"), scratch / "swissprot.fasta"
        return [write_proteins(source, annotated_taxa(data), None, target)]

    def sites() -> list[Path]:
        return [write_human_sites(data, scratch / "sites.tsv"), *matching("*/sites_yeast.csv.gz")]

    def mammals() -> list[Path]:
        return [unpack_mammals(data, scratch), *matching("*/mammals_synonymous.tsv.gz")]

    # Name, release date and files. Where two references disagree, the newer wins.
    references: list[tuple[str, str, Callable[[], list[Path]]]] = [
        ("proteins", "2019-06-01", newer_proteins),
        ("human-genes", "2026-06-20", lambda: matching("*/hgnc_*", "*/MANE.*")),
        ("ontology", "2019-01-27", lambda: matching("*/go_*.obo.gz")),
        ("go-2019", "2019-01-29", lambda: matching("*/goa_*.gaf.gz")),
        ("go-2014", "2014-01-22", lambda: [from_swissprot("swissprot_go.tsv")]),
        ("sites", "2019-06-01", sites),
        ("mammals", "2017-01-01", mammals),
        ("swissprot", "2014-01-22", older_proteins),
    ]
    for name, released, files in references:
        if name not in installed_names(home):
            manifest = add(
                home,
                name,
                files(),
                species="human" if name == "mammals" else None,
                homologs=name == "swissprot",
                released=datetime.fromisoformat(released),
            )
            print(name, manifest.version, manifest.holds, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the development data")
    parser.add_argument(
        "swissprot",
        type=Path,
        nargs="?",
        default=platformdirs.user_cache_path("tolva") / "swissprot",
        help="where swissprot.sh wrote, or will write, its files (default: %(default)s)",
    )
    arguments = parser.parse_args()
    log_to_stderr()
    with tempfile.TemporaryDirectory() as scratch:
        build(arguments.data, arguments.swissprot, Home.locate(), Path(scratch))


if __name__ == "__main__":
    main()
