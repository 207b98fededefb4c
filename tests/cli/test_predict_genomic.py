import subprocess

import polars as pl
import pytest

from tests.genomics.toy import PROTEIN, Gene, vcf_text, write_genome
from tests.support import program

GENE = Gene(strand="-", name="ENST00000000001")
MODEL = ("--model", "fast", "--without", "homologs")
CALLS = sorted(
    [
        (*GENE.change(7, "T"), ".", "GT", "0/1", "1/1"),
        (*GENE.change(14, "T"), ".", "GT", "0/0", "0/1"),
        (*GENE.other_base(13, 9), ".", "GT", "0/1", "0/0"),
    ]
)


@pytest.fixture
def predict(tolva, tmp_path):
    files = write_genome(tmp_path, GENE)
    (tmp_path / "calls.vcf").write_text(vcf_text(CALLS, ["child", "mother"]))
    genome = ("--genome", files["genome"], "--annotation", files["annotation"])
    return lambda *more: tolva("predict", tmp_path / "calls.vcf", *genome, *MODEL, *more)


def table(text):
    return pl.read_csv(text.encode(), separator="\t")


def test_a_variant_scores_as_its_substitution_does(predict, tolva, tmp_path):
    finished = predict("--sample", "mother")
    rows = table(finished.out)
    assert finished.status == 0 and "1 not_missense" in finished.err
    assert rows["substitution", "status", "mother_zygosity"].rows() == [
        ("W5L", "scored", "heterozygous"),
        (None, "not_missense", "absent"),
        ("R3C", "scored", "homozygous"),
    ]
    assert "near_splice_site" in rows["flags"][0] and "BP4" not in (rows["acmg"][0] or "")
    (tmp_path / "protein.fa").write_text(f">mine\n{PROTEIN}\n")
    alone = tolva(
        "predict", "W5L", "R3C", "--fasta", tmp_path / "protein.fa", "--species", "human", *MODEL
    )
    assert table(alone.out)["probability"].equals(rows["probability"].drop_nulls())


def test_vcf_output_and_a_summary(predict, tmp_path):
    output, summary = tmp_path / "out.vcf.gz", tmp_path / "summary.tsv"
    assert predict("-o", output, "--summary", summary, "--genes", "one").status == 0
    query = [program("bcftools"), "+split-vep", "-a", "TOLVA", "-f", "%substitution[ %GT]\n"]
    found = subprocess.run([*query, "-r", "chr1", output], capture_output=True, text=True)
    assert found.stdout.splitlines() == ["W5L 0/0 0/1", "R3C 0/1 1/1"]
    rows = table(predict("--samples").out).filter(pl.col("class") == "pathogenic")
    counts = table(summary.read_text()).filter(pl.col("sample") == "mother")
    assert counts["harmful_alleles"].cast(pl.Int64).sum() == rows["mother_copies"].sum()


def test_a_wrong_genome_leaves_no_file(predict, tmp_path):
    (tmp_path / "genome.fa").write_text(">chr1\n" + "N" * len(GENE.sequence) + "\n")
    finished = predict("-o", tmp_path / "out.vcf.gz")
    assert finished.status == 1 and "another assembly" in finished.err
    assert not list(tmp_path.glob("*out*"))


def test_the_input_is_not_overwritten(predict, tmp_path):
    before = (tmp_path / "calls.vcf").read_text()
    assert predict("-o", tmp_path / "calls.vcf").status == 2
    assert (tmp_path / "calls.vcf").read_text() == before


@pytest.mark.parametrize("name", ["a.vcf", "a.vcf.gz"])
def test_only_predictions_for_a_vcf_can_be_a_vcf(predict, tolva, tmp_path, name):
    assert predict("--summary", tmp_path / name).status == 2
    finished = tolva("scan", "absent.fasta", "-o", tmp_path / name)
    assert finished.status == 2 and "can be a VCF" in finished.err
    assert not (tmp_path / name).exists()


def test_a_scan_does_not_overwrite_its_input(tolva, tmp_path):
    path = tmp_path / "protein.tsv"
    path.write_text(f">mine\n{PROTEIN}\n")
    assert tolva("scan", path, *MODEL, "-o", path).status == 2
    assert PROTEIN in path.read_text()


def test_a_ranked_workbook_names_its_panel_and_keeps_genotypes_as_text(predict, tmp_path):
    summary = ("--summary", tmp_path / "ranked.tsv")
    options = ("--genes", "ONE,TWO", "--samples", "--rank", *summary)
    assert predict(*options, "-o", tmp_path / "out.xlsx").status == 0
    sheets = pl.read_excel(tmp_path / "out.xlsx", sheet_id=0)
    plain = table(predict("--summary", tmp_path / "plain.tsv").out).drop_nulls("probability")
    columns = ("substitution", "probability", "mother_genotype")
    assert sheets["results"][columns].equals(plain.sort("probability", descending=True)[columns])
    assert (tmp_path / "ranked.tsv").read_text() == (tmp_path / "plain.tsv").read_text()
    about = sheets["about"].rows()
    assert ("panel", "ONE") in about
    assert ("notes", "Of the panel, the annotation has no coding gene: TWO.") in about
    assert predict("--rank", "-o", tmp_path / "out.vcf").status == 2


def test_only_the_ranked_rows_count_towards_a_formats_limit(predict, tmp_path, monkeypatch):
    monkeypatch.setattr("tolva.outputs.workbook.MAXIMUM_ROWS", 2)
    assert "at most 2 rows" in predict("-o", tmp_path / "out.xlsx").err
    assert not (tmp_path / "out.xlsx").exists()
    assert predict("--rank", "-o", tmp_path / "out.xlsx").status == 0
