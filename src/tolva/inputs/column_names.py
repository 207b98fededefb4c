"""What people call the columns of a table of changes. In each list the surest name comes first."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from tolva.errors import UsageError

_words = str.split

PROTEIN = _words("""
    protein proteinid proteinaccession uniprot uniprotid uniprotac uniprotacc uniprotaccession
    uniprotkb uniprotkbac swissprotac swissprot accession acc entry ensp ensemblproteinid
    refseqprotein refseq sequenceid seqid transcript transcriptid enst ensembltranscriptid feature
    gene genesymbol genename symbol hugosymbol hgncsymbol geneid ensg ensemblgeneid locus locustag
    proteinname
""")
VAGUE_PROTEIN = ["id", "identifier", "name"]
SUBSTITUTION = _words("""
    substitution aasubstitution aminoacidsubstitution hgvsp hgvspshort hgvsprotein proteinchange
    aachange aminoacidchange proteinvariant aavariant aamutation mutationaa proteinmutation pdot
    aachangerefgene substitutions variant variants variation mutation mutations mutant change hgvs
""")
POSITION = _words("""
    proteinposition aaposition aapos aminoacidposition residuenumber resnum resi codon position pos
    site residue
""")
REFERENCE = _words("""
    refaa aaref referenceaa referenceresidue referenceaminoacid wtaa aawt wildtypeaa aa1 wildtype wt
    original from reference ref old
""")
ALTERNATE = _words("""
    altaa aaalt variantaa variantresidue variantaminoacid mutaa mtaa aamut mutantaa newaa aa2 mutant
    mut mt to alternate alternative alt variant var new substitution mutation
""")
BOTH_RESIDUES = ["aminoacids"]
CHROMOSOME = ["chrom", "chr", "chromosome", "contig"]
GENOMIC = ["position", "pos", "reference", "ref", "alternate", "alternative", "alt"]
"""Beside a chromosome, these are about nucleotides."""

_KNOWN = {*PROTEIN, *VAGUE_PROTEIN, *SUBSTITUTION, *POSITION, *REFERENCE, *ALTERNATE, *CHROMOSOME}


def key_of(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_known(name: str) -> bool:
    return key_of(name) in _KNOWN


def named(columns: Sequence[str], names: Iterable[str]) -> list[str]:
    """The columns that go by one of `names`, in the order of `names`."""
    keys = [key_of(column) for column in columns]
    return [
        column for name in names for column, key in zip(columns, keys, strict=True) if key == name
    ]


def distinct_names(names: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        # Polars would take these for patterns, wherever the column went.
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            name += "_"
        candidate, copy = name, 1
        while candidate in taken:
            copy += 1
            candidate = f"{name}_{copy}"
        taken[candidate] = None
    return list(taken)


def with_distinct_names(frame: pl.DataFrame) -> pl.DataFrame:
    names = distinct_names(frame.columns)
    return pl.DataFrame([column.alias(name) for column, name in zip(frame, names, strict=True)])


def columns_called(wanted: Iterable[str], columns: Sequence[str], source: str) -> list[str]:
    """The columns that a user asked for by name, each once."""
    titles = [distinct_names([name])[0] for name in wanted]
    found = {name: [name] if name in columns else named(columns, [key_of(name)]) for name in titles}
    if absent := [name for name, matches in found.items() if not matches]:
        raise UsageError(f"{source} has no column {absent[0]!r}; it has {', '.join(columns[:40])}.")
    return list(dict.fromkeys(matches[0] for matches in found.values()))
