import gzip

import pytest

from tests.genomics.toy import requests_of, rows_of, vcf_text
from tests.support import DATA, shared_data
from tolva import UsageError
from tolva.inputs.proteins import read_proteins
from tolva.prediction.sources import PastedText

VEP = (
    '##INFO=<ID=CSQ,Number=.,Type=String,Description="Consequence annotations from Ensembl VEP. '
    'Format: Allele|Consequence|SYMBOL|Feature|BIOTYPE|Protein_position|Amino_acids|CANONICAL">\n'
)


def annotated(info, alt="T", ref="C", header="", **options):
    text = vcf_text([("1", 100, ref, alt, info)], header=header)
    return rows_of(PastedText(text), **options)


@pytest.mark.parametrize(
    "info",
    [
        "CSQ=G|stop_gained|A|T1|protein_coding|3|R/*|,"
        "T|missense_variant&splice_region_variant|A|T1|protein_coding|3/90|R/C|",
        "ANN=T|missense_variant&splice_region_variant|M|A|G1|transcript|T1|protein_coding|1/2|"
        "c.7C>T|p.Arg3Cys|||3/90,G|stop_gained|H|A|G1|transcript|T1|protein_coding|1/2|c.7C>G|p.Arg3*",
        "BCSQ=splice_region|A|T1|protein_coding,missense|A|T1|protein_coding|+|3R>3C|100C>T,"
        "stop_gained|A|T1|protein_coding|+|3R>3*|100C>G",
        "EFF=NON_SYNONYMOUS_CODING(M|MISSENSE|Gcc/Acc|R3C|A|protein_coding|CODING|T1|exon_1_9_102),"
        "STOP_GAINED(H|NONSENSE|Gcc/Ccc|R3*|A|protein_coding|CODING|T1|exon_1_9_102)",
    ],
    ids=lambda info: info[:4],
)
def test_each_annotator_on_a_record_of_two_alleles(info):
    rows = annotated(info, "T,G", header=VEP * info.startswith("CSQ"))
    assert rows["alt", "protein", "gene", "substitution", "status"].rows() == [
        ("T", "T1", "A", "R3C", None),
        ("G", "T1", "A", None, "not_missense"),
    ]
    assert rows["flags", "hgvs_p"].row(0) == ("near_splice_site", "p.Arg3Cys")


def test_veps_alleles_beside_an_indel_and_its_changes_of_two_codons():
    info = "CSQ=-|frameshift_variant|A|T1||3|RA/X|,TT|missense_variant|A|T1||3-4|RA/RV|"
    rows = annotated(info, "C,CTT", "CGC", VEP)
    assert rows["consequence", "substitution"].rows() == [
        ("frameshift_variant", None),
        ("missense_variant", "A4V"),
    ]


def test_the_choice_among_annotated_transcripts():
    info = "CSQ=" + ",".join(
        [
            "T|upstream_gene_variant|B|T0|protein_coding|||YES",
            "T|missense_variant|A|T1|protein_coding|9|R/C|",
            "T|intron_variant|A|T2|protein_coding|||YES",
        ]
    )

    def chosen(**options):
        return annotated(info, header=VEP, **options)["transcript"].to_list()

    assert chosen() == ["T2"]
    assert chosen(transcripts="all") == ["T1", "T2"]
    assert chosen(proteins=read_proteins({"T1": "MKLVVVVVR"})) == ["T1"]


def test_bcftools_joint_calls_are_flagged():
    rows = annotated("BCSQ=missense|A|T1|protein_coding|+|3R>3F|100C>T+101G>T")
    assert rows["substitution", "flags"].rows() == [("R3F", "combined_codon")]
    assert annotated("BCSQ=@99")["status"].to_list() == ["multiple_changes"]


def test_human_transcripts_state_the_species():
    text = vcf_text([("1", 100, "C", "T", "BCSQ=missense|A|ENST00000000001||+|3R>3C|100C>T")])
    assert requests_of(PastedText(text))[0].taxon == 9606
    assert requests_of(PastedText(text.replace("ENST", "ENSMUST")))[0].taxon is None


@pytest.mark.parametrize("name", sorted(p.name for p in DATA.glob("**/*.vcf.gz")) or ["any"])
def test_every_allele_of_real_files_is_accounted_for(tmp_path, name):
    [path] = shared_data().glob(f"**/{name}")
    with gzip.open(path, "rt") as lines:
        records = [line.split("\t")[:5] for line in lines if not line.startswith("#")]
    try:
        rows = rows_of(path)
    except UsageError:  # not annotated; these bases fit no REF, so its contig is a stand-in
        (tmp_path / "g.fa").write_text(">stand_in\nATGAAATAA\n")
        (tmp_path / "g.gff").write_text("stand_in\t.\tCDS\t1\t9\t.\t+\t0\tID=a\n")
        known = PastedText(gzip.decompress(path.read_bytes()).decode() + "\nstand_in\t5\t.\tA\tC\n")
        rows = rows_of(known, genome=tmp_path / "g.fa", annotation=tmp_path / "g.gff")[:-1]
    expected = {(c, int(p), alt) for c, p, _, _, alts in records for alt in alts.split(",")}
    assert set(rows["chrom", "pos", "alt"].rows()) == expected
    assert "unreadable" not in rows["status"]


def test_veps_field_under_another_tag():
    header = VEP.replace("ID=CSQ", "ID=vep")
    rows = annotated("vep=T|missense_variant|A|T1||3|R/C|", header=header)
    assert rows["substitution"].to_list() == ["R3C"]


def test_veps_minimal_alleles():
    info = "CSQ=T|missense_variant|A|T1||3|R/L|,-|frameshift_variant|A|T1||3|R/X|"
    assert annotated(info, "CTC,C", "CGC", VEP)["substitution"].to_list() == ["R3L", None]
    info = "CSQ=T|frameshift_variant|A|T1||3|R/X|,T|missense_variant|A|T1||3|R/L|"
    assert annotated(info, "T,GT", "G", VEP)["substitution"].to_list() == ["R3L", None]


def test_an_entry_for_another_allele_does_not_make_a_variant_harmless():
    rows = annotated("CSQ=G|missense_variant|A|T1||3|R/G|", header=VEP)
    assert rows["status", "gene", "substitution"].rows() == [("not_annotated", "A", None)]
    assert annotated("DP=9", header=VEP)["status"].to_list() == ["not_annotated"]


def test_snpeffs_warning_of_a_wrong_ref():
    info = "ANN=T|missense_variant|M|A|G1|transcript|T1|protein_coding|1/2|c.7C>T|p.Arg3Cys|||||"
    rows = annotated(info + "WARNING_REF_DOES_NOT_MATCH_GENOME")
    assert rows["status", "substitution"].rows() == [("reference_mismatch", None)]


def test_a_joint_call_of_bcftools_belongs_to_the_samples_that_its_bits_name():
    entry = "missense|A|T1|protein_coding|+|"
    info = f"BCSQ={entry}3R>3C|100C>T,{entry}3R>3F|100C>T+101G>T"
    text = vcf_text([("1", 100, "C", "T", info, "GT:BCSQ", "0|1:2", "0|1:8")], ["one", "both"])
    rows = rows_of(PastedText(text), samples=True).filter(substitution="R3F")
    assert rows["one_copies", "both_copies"].rows() == [(0, 1)]
