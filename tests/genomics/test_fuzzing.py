"""Whatever a file holds, reading it ends in rows or in a TolvaError."""

import io
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.genomics.test_annotated import VEP
from tests.genomics.toy import Gene, requests_of, scored, vcf_text, write_genome
from tolva import TolvaError
from tolva.outputs.vcf import write_vcf
from tolva.prediction.sources import PastedText

GENE = Gene(strand="-")
PIECES = [*"\t\n\r ,;:=|/.-+*<>()[]#%\"'@&0159ACGTNacgé\0", "", "9" * 12, "9" * 30, "CDS", "-1"]
CALLS = vcf_text(
    [
        (*GENE.change(14, "C"), "AA=G", "GT:PS", "0|1:1", "1"),
        (*GENE.change(13, "G"), ".", "GT:PS", "0|1:1", "./."),
        (*GENE.change(7, "TGG")[:3], "CCA,G,*", ".", "GT", "1/2", "0/3"),
    ],
    ["a", "b"],
)
ANNOTATED = {
    "CSQ": "T|missense_variant|A|T1|protein_coding|3-4/9|RA/RV|YES,G|stop_gained|A|T1||3|R/*|",
    "ANN": "T|missense_variant|M|A|G1|transcript|T1|protein_coding|1/2|c.7C>T|p.Arg3Cys|||3/90",
    "BCSQ": "missense|A|T1|protein_coding|+|3R>3C|100C>T+101G>A,@5",
    "EFF": "NON_SYNONYMOUS_CODING(M|MISSENSE|Cgc/Tgc|R3C|A|protein_coding|CODING|T1|exon_1_9_102)",
}
LISTS = [
    "chr1:126 G>A\nT1:c.7C>T\nONE c.7_9delinsTGG\n",
    "chrom,pos,ref,alt,note\nchr1,126,G,A,x\nchr1,126,-,A,y\n",
]


@st.composite
def damaged(draw, texts):
    text, generator = draw(st.sampled_from(texts)), draw(st.randoms(use_true_random=True))
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(text) + 1)
        text = text[:start] + generator.choice(PIECES) + text[start + generator.randint(0, 3) :]
    return text


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_genome(tmp_path_factory.mktemp("genome"), GENE)


def check(text, **options):
    with suppress(TolvaError):
        batches = requests_of(PastedText(text), **options)
        for requests in batches:
            for protein, change, status in requests.rows[
                "protein", "substitution", "status"
            ].rows():
                if status is None and protein in requests.sequences:
                    assert requests.sequences[protein][int(change[1:-1]) - 1] == change[0]
                assert status or change[0] != change[-1]
        if options.get("keep_records"):
            write_vcf(map(scored, batches), io.BytesIO(), dict)


@settings(max_examples=40)
@given(damaged([CALLS]))
@example(CALLS.replace("GT:PS", "GTPS", 1))
def test_vcf(files, text):
    check(text, **files, samples=True, keep_records=True, keep_columns=True)


@settings(max_examples=30)
@given(
    damaged(
        [
            vcf_text([("1", 100, "C", "T,G", f"{tag}={value}")], header=VEP * (tag == "CSQ"))
            for tag, value in ANNOTATED.items()
        ]
    )
)
def test_annotated_vcf(text):
    check(text)


@settings(max_examples=30)
@given(damaged(LISTS))
def test_lists(files, text):
    check(text, **files, keep_columns=True)


@settings(max_examples=30)
@given(damaged([GENE.gff()]))
def test_annotation(tmp_path_factory, files, text):
    path = tmp_path_factory.mktemp("damaged") / "genes.gff"
    path.write_text(text)
    check(CALLS, genome=files["genome"], annotation=path)


@settings(max_examples=15)
@given(damaged([f">chr1\n{GENE.sequence[:90]}\n{GENE.sequence[90:]}\n"]))
def test_genome(tmp_path_factory, files, text):
    path = tmp_path_factory.mktemp("damaged") / "genome.fa"
    path.write_text(text)
    check(CALLS, genome=path, annotation=files["annotation"])
