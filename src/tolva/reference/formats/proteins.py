"""Protein FASTA from UniProt, Ensembl, NCBI or a lab; the header gives gene, symbol and species."""

import logging
import re
from collections import defaultdict
from pathlib import Path

from tolva.errors import InputError
from tolva.inputs.fasta import read_records
from tolva.inputs.fasta_headers import primary_name, taxon_in
from tolva.inputs.proteins import MAXIMUM_LENGTH, clean_sequence
from tolva.reference.entries import plausibly_same_gene
from tolva.reference.identifiers import accession_of, key_of
from tolva.reference.tables import NameKind, Rank
from tolva.reference.writer import Writer

logger = logging.getLogger(__name__)

_TAG = re.compile(r"[\s\[](GN|gene|transcript|gene_symbol|locus_tag|locus)[:=]([^\s\],;]+)")
_SPECIES = re.compile(r" OS=(.+?) OX=")
# Names that hold their gene: Arabidopsis loci, and the transcripts of gene predictors.
_GENE_IN_NAME = re.compile(r"(AT[1-5CM]G\d{5}(?=\.\d+$)|.+(?=\.t\d+$))", re.IGNORECASE)
# Such as .2.1, .1.p, _P002, -RA or -mRNA-1. It may just as well number the genes of a contig.
_ISOFORM_SUFFIX = re.compile(
    r"(?P<versioned>(?P<gene>.+?)(?:\.\d+)?)(?:\.p?\d+(?:\.p)?|_[PT]\d+|-[PR][A-Z]|-mRNA-\d+)"
)


def add_proteins(path: Path, writer: Writer) -> None:
    seen: set[tuple[str, int | None]] = set()
    left_out: list[InputError] = []
    by_stem: dict[tuple[str, int | None], list[re.Match[str]]] = defaultdict(list)
    for header, text in read_records(path, longest=2 * MAXIMUM_LENGTH):
        name, taxon = primary_name(header), taxon_in(header)
        if not name:
            raise InputError(f"{path}: a sequence has no name. Write one after its >.")
        try:
            sequence = clean_sequence(text, name)
        except InputError as error:
            left_out.append(error)
            continue
        key = key_of(name)
        if (key, taxon) in seen:
            _check_repeat(path, name, sequence, writer)
            continue
        seen.add((key, taxon))
        if taxon and (species := _SPECIES.search(header)):
            writer.species(species[1], taxon)
        tags = dict(reversed(_TAG.findall(header)))  # a description may repeat a tag
        symbol = tags.get("gene_symbol") or tags.get("GN")
        gene = accession_of(key) or _gene_of(name, tags)
        rank = Rank.CANONICAL if gene == key else Rank.OTHER
        writer.protein(name, sequence, gene=gene, taxon=taxon, symbol=symbol, rank=rank)
        if gene == name and not symbol and (suffixed := _ISOFORM_SUFFIX.fullmatch(name)):
            by_stem[suffixed["gene"], taxon].append(suffixed)
        if "transcript" in tags:
            writer.name(tags["transcript"], NameKind.SEQUENCE, gene, protein=name, taxon=taxon)
        if (f"gene {gene}", taxon) not in seen and (symbol or key_of(gene) != key):
            seen.add((f"gene {gene}", taxon))
            if not accession_of(key):
                writer.name(gene, NameKind.GENE, gene, taxon=taxon)
            if symbol:
                writer.name(symbol, NameKind.SYMBOL, gene, taxon=taxon)
    for (stem, taxon), names in by_stem.items():
        if (key_of(stem), taxon) not in seen:
            _join_isoforms(stem, names, taxon, writer)
    if left_out and not seen:
        raise InputError(f"{path}: {left_out[0]}")
    if left_out:
        logger.warning("%s: left out %d records. The first: %s", path, len(left_out), left_out[0])


def _gene_of(name: str, tags: dict[str, str]) -> str:
    implied = _GENE_IN_NAME.match(name)
    stated = tags.get("locus_tag") or tags.get("gene") or tags.get("locus")
    return stated or (implied[1] if implied else name)


def _join_isoforms(
    gene: str, names: list[re.Match[str]], taxon: int | None, writer: Writer
) -> None:
    """Names that differ only by a suffix are one gene's, if their sequences bear that out."""
    *shorter, longest = sorted((writer.sequence_of(name[0]) or "" for name in names), key=len)
    if not all(plausibly_same_gene(sequence, longest) for sequence in shorter):
        return
    change = "UPDATE proteins SET gene = ? WHERE key = ? AND taxon IS ?"
    for name in names:
        writer.rows(change, key_of(gene), key_of(name[0]), writer.taxon(taxon))
    for form in dict.fromkeys((gene, *(name["versioned"] for name in names))):
        writer.name(form, NameKind.GENE, gene, taxon=taxon)


def _check_repeat(path: Path, name: str, sequence: str, writer: Writer) -> None:
    query = "SELECT 1 FROM proteins WHERE key = ? AND sequence = ?"
    if not writer.rows(query, key_of(name), sequence).fetchone():
        raise InputError(
            f"{path}: {name} names two different sequences (letter case and versions do not "
            "count). Give each a name of its own."
        )
