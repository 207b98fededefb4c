"""ClinVar's files and humsavar. The records are made up."""

import gzip

import polars as pl
import pytest

from tests.genomics.toy import PROTEIN, Gene, vcf_text, write_genome
from tolva import InputError
from tolva.inputs.clinvar import label_of, stars_of
from tolva.inputs.options import InputOptions
from tolva.inputs.proteins import parse_proteins
from tolva.prediction.locating import Locator
from tolva.reference.library import References
from tolva.training.label_sources import read_labelled

FASTA = f">NM_1.1\n{PROTEIN}\n>sp|P11111|TWO_HUMAN GN=TWO\n{PROTEIN}W\n"
SUMMARY = """\
#AlleleID|Type|Name|GeneSymbol|ClinicalSignificance|PhenotypeList|OriginSimple|Assembly|ReviewStatus
1|snv|NM_1.1(ONE):c.7C>T (p.Arg3Cys)|ONE|Pathogenic|XLA|germline|GRCh37|reviewed by expert panel
1|snv|NM_1.1(ONE):c.7C>T (p.Arg3Cys)|ONE|Pathogenic|XLA|germline|GRCh38|reviewed by expert panel
2|snv|NM_1.1(ONE):c.4G>A (p.Ala2Thr)|ONE|Uncertain significance|-|germline|GRCh38|-
3|snv|NM_1.1(ONE):c.10A>T (p.Lys4Ter)|ONE|Pathogenic|-|germline|GRCh38|-
4|snv|NM_1.1(ONE):c.6T>C (p.Ala2=)|ONE|Benign|-|germline|GRCh38|-
5|snv|NM_1.1(ONE):c.13T>C (p.Trp5Arg)|ONE|Pathogenic|-|somatic|GRCh38|-
6|snv|NM_2.1(TWO):c.4G>T (p.Ala2Ser)|TWO|Likely benign|-|germline|GRCh38|-
7|snv|NM_3.1(TWO):c.4G>C (p.Ala2Pro)|TWO|Benign|-|germline|GRCh38|-
8|snv|NM_3.1(TWO):c.7G>C (p.Gly3Arg)|TWO|Benign|-|germline|GRCh38|-
""".replace("|", "\t")
HUMSAVAR = """\
Description: Index of human variants
Main        Swiss-Prot             AA             Variant
gene name   AC         FTId        change         category dbSNP          Disease name
_________   __________ ___________ ______________ ________ ______________ _____________________
TWO         P11111     VAR_000001  p.Arg3Cys      LP/P     rs1            Some disease (SD)
TWO         P11111     VAR_000002  p.Ala2Ser      LB/B     -              -
TWO         P11111     VAR_000003  p.Ala2Thr      US       -              -
"""


@pytest.fixture
def read(tmp_path, home):
    def read(text, **genome):
        (tmp_path / "labels.gz").write_bytes(gzip.compress(text.encode()))
        locator = Locator(References(home), None, "canonical")
        proteins, options = parse_proteins(FASTA), InputOptions(**genome)
        return read_labelled(tmp_path / "labels.gz", proteins, locator, options, home)

    return read


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_variant_summary(read, newline):
    rows, _, taxon = read(SUMMARY.replace("\n", newline))
    assert rows.select("protein", "substitution", "label", "stars").rows() == [
        ("NM_1.1", "R3C", 1, 3),
        ("TWO", "A2S", 0, 0),
        # Half of this transcript's rows do not fit the gene's protein, so none is put on it.
        ("NM_3.1", "A2P", 0, 0),
        ("NM_3.1", "G3R", 0, 0),
    ]
    assert taxon == 9606


@pytest.mark.parametrize(
    "text",
    [
        HUMSAVAR,
        HUMSAVAR.replace("\n", "\r"),
        HUMSAVAR.replace("LP/P", "Disease")
        .replace("LB/B", "Polymorphism")
        .replace("US", "Unclassified"),
    ],
)
def test_humsavar(read, text):
    assert read(text).rows.select("protein", "substitution", "label", "disease").rows() == [
        ("P11111", "R3C", 1, "Some disease (SD)"),
        ("P11111", "A2S", 0, "-"),
    ]


def test_vcf(read, tmp_path):
    gene = Gene()
    variants = [
        (*gene.change(4, "T"), "CLNSIGCONF=x;CLNSIG=Benign/Likely_benign"),
        (*gene.change(6, "C"), "CLNSIG=Benign"),
        (*gene.change(7, "T"), "CLNREVSTAT=criteria_provided,_single_submitter;CLNSIG=Pathogenic"),
        (*gene.change(8, "A"), "CLNSIG=Uncertain_significance"),
    ]
    genome = write_genome(tmp_path, gene)
    rows, proteins, _ = read(vcf_text(variants), **genome)
    assert rows.select("substitution", "label", "stars").rows() == [("A2S", 0, 0), ("R3C", 1, 1)]
    assert proteins.sequences[rows["protein"][0]] == PROTEIN
    with pytest.raises(InputError, match="no substitution whose CLNSIG"):
        read(vcf_text([gene.change(4, "T")]), **genome)


@pytest.mark.parametrize(
    ("rule", "words", "expected"),
    [
        (label_of, "Pathogenic/Likely_pathogenic|other", 1),
        (label_of, "Likely pathogenic; risk factor", 1),
        (label_of, "Pathogenic, low penetrance", None),
        (label_of, "Conflicting classifications of pathogenicity", None),
        (label_of, "drug response", None),
        (stars_of, "no assertion criteria provided", 0),
        (stars_of, "criteria provided, multiple submitters, no conflicts", 2),
        (stars_of, "practice_guideline", 4),
    ],
)
def test_clinvars_words(rule, words, expected):
    assert pl.select(rule(pl.lit(words))).item() == expected
