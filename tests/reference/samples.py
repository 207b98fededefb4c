"""Small made-up files in the layouts of the real databases."""

import gzip
import random

from tests.support import fasta_text as fasta
from tolva.alphabet import AMINO_ACIDS
from tolva.codons.genetic_code import TRANSLATION


def protein(seed, length=120):
    return "M" + "".join(random.Random(seed).choices(AMINO_ACIDS, k=length - 1))


def changed(sequence, *positions):
    """With another residue at each 1-based position."""
    letters = list(sequence)
    for position in positions:
        letters[position - 1] = "W" if letters[position - 1] != "W" else "A"
    return "".join(letters)


def cdna(sequence, choice=0):
    """`choice` picks among the codons of each residue."""
    codons = {aa: [c for c, coded in TRANSLATION.items() if coded == aa] for aa in set(sequence)}
    return "".join(codons[aa][choice % len(codons[aa])] for aa in sequence)


def packed(text):
    return gzip.compress(text.encode(), mtime=0)


KINASE = protein(1)
SHORT_ISOFORM = KINASE[:30] + KINASE[50:]
LONG_ISOFORM = protein(2, 25) + KINASE
MOUSE_KINASE = changed(KINASE, 20, 40, 60)
HISTONE = protein(3, 60)


def entry(accessions, sequence, taxon, species, lines=""):
    residues = " ".join(sequence[at : at + 10] for at in range(0, len(sequence), 10))
    return (
        f"ID   X{accessions[:6]}_TEST   Reviewed;   {len(sequence)} AA.\nAC   {accessions};\n"
        f"OS   {species}.\nOX   NCBI_TaxID={taxon};\nRN   [1]\n{lines}"
        f"SQ   SEQUENCE   {len(sequence)} AA;  1000 MW;  0 CRC64;\n     {residues}\n//\n"
    )


KINASE_ENTRY = entry(
    "P11111; Q22222",
    KINASE,
    9606,
    "Homo sapiens (Human)",
    """\
GN   Name=KIN1 {ECO:0000312|HGNC:HGNC:1};
GN   Synonyms=OLD1, SHARED;
CC   -!- ALTERNATIVE PRODUCTS:
CC         IsoId=P11111-1; Sequence=Displayed;
CC         IsoId=P11111-2; Sequence=VSP_000001;
CC         IsoId=P11111-3; Sequence=VSP_000002;
DR   RefSeq; NP_000001.1; NM_000001.2. [P11111-1]
DR   Ensembl; ENST00000000001.1; ENSP00000000001.1; ENSG00000000001.5. [P11111-1]
DR   Ensembl; ENST00000000002.1; ENSP00000000002.1; ENSG00000000001.5. [P11111-2]
DR   GeneID; 695; -.
DR   MANE-Select; ENST00000000002.1; ENSP00000000002.1; NM_000002.1; NP_000002.1. [P11111-2]
DR   GO; GO:0000003; F:leaf; IDA:UniProtKB.
FT   CHAIN           1..120
FT   DOMAIN          21..70
FT                   /note="Protein
FT                   kinase"
FT   REGION          100..120
FT                   /note="Disordered"
FT   BINDING         60
FT                   /ligand="Zn(2+)"
FT   BINDING         80..82
FT                   /ligand="ATP"
FT   DISULFID        10..90
FT   MOD_RES         P11111-2:5
FT   VARIANT         28
FT                   /note="R -> C (in a disease)"
FT   MUTAGEN         29
""",
)
SWISSPROT = (
    KINASE_ENTRY
    + entry("P33333", MOUSE_KINASE, 10090, "Mus musculus (Mouse)", "GN   Name=Kin1;\n")
    + entry(
        "P44444",
        HISTONE,
        9606,
        "Homo sapiens (Human)",
        "GN   Name=H4; Synonyms=SHARED;\nDR   GO; GO:0000003; F:leaf; IEA:x.\n"
        "FT   MOD_RES         5\nFT   MOD_RES         9\n",
    )
    + entry(
        "P55555",
        HISTONE,
        3916,
        "Vigna radiata (Mung bean)",
        "DR   GO; GO:0000004; F:part; IEA:x.\nFT   MOD_RES         5\n",
    )
)
ISOFORMS = fasta(
    {
        "sp|P11111-2|KIN1_HUMAN Isoform 2 OS=Homo sapiens OX=9606 GN=KIN1": SHORT_ISOFORM,
        "sp|P11111-3|KIN1_HUMAN Isoform 3 OS=Homo sapiens OX=9606 GN=KIN1": LONG_ISOFORM,
    }
)
ONTOLOGY = """\
format-version: 1.2

[Term]
id: GO:0000001

[Term]
id: GO:0000002
is_a: GO:0000001 ! root

[Term]
id: GO:0000003
alt_id: GO:0000033
is_a: GO:0000002 ! middle
relationship: regulates GO:0000005 ! other

[Term]
id: GO:0000004
relationship: part_of GO:0000002 ! middle

[Term]
id: GO:0000005

[Term]
id: GO:0000006
is_obsolete: true
replaced_by: GO:0000005

[Term]
id: GO:0000007
is_obsolete: true

[Typedef]
id: part_of
"""
MANE_SUMMARY = (
    "#NCBI_GeneID\tEnsembl_Gene\tHGNC_ID\tsymbol\tRefSeq_nuc\tRefSeq_prot\tEnsembl_nuc\t"
    "Ensembl_prot\tMANE_status\n"
    "GeneID:695\tENSG00000000001.5\tHGNC:1\tKIN1\tNM_000002.1\tNP_000002.1\tENST00000000002.1\t"
    "ENSP00000000002.1\tMANE Select\n"
    "GeneID:695\tENSG00000000001.5\tHGNC:1\tKIN1\tNM_000003.1\tNP_000003.1\tENST00000000003.1\t"
    "ENSP00000000003.1\tMANE Plus Clinical\n"
)
MANE_PROTEINS = fasta({"ENSP00000000002.1": SHORT_ISOFORM, "ENSP00000000003.1": LONG_ISOFORM})
GENOME = fasta({"1": "ACGT" * 15, "2": "TTGA" * 10})
ANNOTATION = (
    "##gff-version 3\n"
    "1\te\tmRNA\t1\t60\t.\t+\t.\tID=transcript:T2;tag=basic,Ensembl_canonical;transcript_id=T2\n"
)


def gaf(*rows):
    """Rows of name, symbol, qualifier, term number, synonyms and taxon."""
    return "!gaf-version: 2.2\n" + "".join(
        f"DB\t{name}\t{symbol}\t{qualifier}\tGO:{term:07d}\tREF\tIDA\t\tF\t\t{synonyms}\tprotein\t"
        f"taxon:{taxon}\t20190101\tDB\t\t\n"
        for name, symbol, qualifier, term, synonyms, taxon in rows
    )


def ucsc(transcript, rows, cut):
    """Two exons that meet at column `cut`."""
    return "".join(
        f">{transcript}_{assembly}_{exon}_2 {len(row[part])} 0 0 chr1:1-9+\n{row[part]}\n"
        + "\n" * (assembly == list(rows)[-1])
        for exon, part in enumerate((slice(cut), slice(cut, None)), 1)
        for assembly, row in rows.items()
    )
