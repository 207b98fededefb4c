import gzip
import subprocess

import polars as pl
import pytest

from tests.genomics.toy import Gene, requests_of, scored, vcf_text, write_genome
from tests.support import program
from tolva.outputs.samples import sample_summary
from tolva.outputs.snv_table import write_snv_table
from tolva.outputs.vcf_index import indexed_bgzf
from tolva.outputs.write import write_results
from tolva.prediction.sources import InputOptions, PastedText
from tolva.reference.library import References

GENE = Gene(symbol="A%3BB C")
HEADER = (
    '##source=mine\n##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">\n'
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n##contig=<ID=chr1>\n'
)
VARIANTS = [
    (*GENE.other_base(1, -15), "DP=1", "GT", "0/1"),
    ("chr1", GENE.places[6], "C", "T,*,G", "DP=2", "GT", "1/3"),
    (*GENE.change(14, "T"), ".", "GT", "1/1"),
]


def bcftools(*arguments):
    command = [program("bcftools"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def results(folder, text, **options):
    files = write_genome(folder, GENE)
    return [scored(requests) for requests in requests_of(PastedText(text), **files, **options)]


def test_records_and_header_are_kept_and_bcftools_reads_the_fields(tmp_path):
    text, path = vcf_text(VARIANTS, ["s"], HEADER), tmp_path / "out.vcf.gz"
    write_results(results(tmp_path, text, keep_records=True), path, {"tolva": "1"})
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    assert lines[:5] == ["##fileformat=VCFv4.2", *HEADER.splitlines()]
    stripped = bcftools("annotate", "-x", "INFO/TOLVA,INFO/TOLVA_PROBABILITY", path)
    assert stripped[-4:] == text.splitlines()[-4:]
    fields = "%Allele %SYMBOL %substitution %probability %flags %evidence\n"
    assert bcftools("+split-vep", "-a", "TOLVA", "-d", "-f", fields, path) == [
        "T A%3BB%20C R3C 0.3 . sequence&homologs",
        "G A%3BB%20C R3G 0.3 . sequence&homologs",
        "T A%3BB%20C W5L 0.5 near_splice_site sequence&homologs",
    ]
    region = f"chr1:{GENE.places[6]}"
    assert bcftools("query", "-r", region, "-f", "%TOLVA_PROBABILITY\n", path) == ["0.3,.,0.3"]


def test_what_a_sloppy_header_leaves_out_is_declared(tmp_path):
    text = vcf_text([(*GENE.change(7, "T"), "DP=2;DB", "GT:XX", "0/1:7")], ["s"], header="")
    write_results(results(tmp_path, text, keep_records=True), tmp_path / "out.vcf", {})
    record = bcftools("+split-vep", "-a", "TOLVA", "-c", "substitution", tmp_path / "out.vcf")[-1]
    assert record.split("\t")[7].startswith("DP=2;DB;TOLVA=")
    assert record.endswith(";substitution=R3C\tGT:XX\t0/1:7")


def test_a_second_run_replaces_the_fields_of_the_first(tmp_path):
    texts = [vcf_text(VARIANTS, ["s"], HEADER)]
    for _ in range(2):
        write_results(results(tmp_path, texts[-1], keep_records=True), tmp_path / "out.vcf", {})
        texts.append((tmp_path / "out.vcf").read_text())
    assert texts[1] == texts[2] != texts[0]


def test_unsorted_records_are_written_without_an_index(tmp_path, caplog):
    path = tmp_path / "out.vcf.gz"
    for variants in (VARIANTS, VARIANTS[::-1]):
        write_results(
            results(tmp_path, vcf_text(variants, ["s"], HEADER), keep_records=True), path, {}
        )
    assert len(bcftools("view", "-H", path)) == 3
    assert [found.name for found in tmp_path.glob("*out*")] == ["out.vcf.gz"]
    assert "not sorted" in caplog.text


def test_long_chromosomes_get_a_csi_index(tmp_path):
    path = tmp_path / "wheat.vcf.gz"
    with indexed_bgzf(path, preset="vcf") as stream:
        stream.write(vcf_text([("3B", 5, "A", "C"), ("3B", 830_000_000, "A", "C")]).encode())
    assert {found.suffix for found in tmp_path.glob("*wheat*")} == {".gz", ".csi"}
    assert bcftools("query", "-r", "3B:830000000", "-f", "%POS\n", path) == ["830000000"]


def test_a_failed_run_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "out.vcf.gz"
    path.write_text("earlier")
    with pytest.raises(KeyError), indexed_bgzf(path, preset="vcf"):
        raise KeyError
    assert [found.read_text() for found in tmp_path.glob("*out*")] == ["earlier"]


def test_the_summary_counts_harmful_alleles_by_sample(tmp_path):
    calls = [
        (GENE.change(5, "A"), "1/1", "0/1", "0/0"),  # neutral
        (GENE.change(7, "T"), "0|1", "0/1", "0/0"),
        (GENE.change(8, "T"), "0|1", "0/0", "0/0"),
        (GENE.change(20, "T"), "1/1", "./.", "0/0"),
    ]
    text = vcf_text(
        [(*site, ".", "GT", *rest) for site, *rest in calls], ["child", "mother", "father"]
    )
    summary = sample_summary(pl.concat(results(tmp_path, text, samples=True)))
    assert summary.drop("gene").rows() == [
        ("child", 2, 3, 1, 0, 0, "R3F,D7V"),
        ("mother", 1, 1, 0, 0, 0, "R3C"),
    ]


@pytest.mark.parametrize("name", ["snvs.tsv.gz", "snvs.vcf.gz"])
def test_bcftools_annotates_from_the_table_of_every_missense_snv(tmp_path, home, name):
    genes = GENE, Gene(strand="-", contig="chr2", name="T2", symbol="TWO")
    files, table = write_genome(tmp_path, *genes), tmp_path / name
    count = write_snv_table(table, scored, InputOptions(**files), References(home), {}, home)
    every = [
        (gene.contig, at, old, new)
        for gene in genes
        for at, old in enumerate(gene.sequence, 1)
        for new in "ACGT".replace(old, "")
    ]
    declared = '##INFO=<ID=P,Number=A,Type=Float,Description="">\n'
    text = vcf_text(
        every, header=f"##fileformat=VCFv4.2\n{declared}##contig=<ID=chr1>\n##contig=<ID=chr2>\n"
    )
    with indexed_bgzf(tmp_path / "calls.vcf.gz", preset="vcf") as stream:
        stream.write(text.encode())
    columns = "CHROM,POS,REF,ALT,P" if "tsv" in name else "INFO/P:=INFO/TOLVA_PROBABILITY"
    lines = bcftools("annotate", "-a", table, "-c", columns, tmp_path / "calls.vcf.gz")
    records = (line.split("\t") for line in lines if "\tP=" in line)
    found = {(fields[0], int(fields[1]), fields[4], float(fields[7][2:])) for fields in records}
    expected = pl.concat(map(scored, requests_of(PastedText(text), **files)))
    assert found == set(expected["chrom", "pos", "alt", "probability"].drop_nulls().rows())
    assert count == len(found) > 150


def test_the_summary_shows_a_gene_whose_variant_could_not_be_scored(tmp_path):
    contig, position, ref, alt = GENE.change(7, "T")
    wrong = next(base for base in "ACGT" if base not in (ref, alt))
    text = vcf_text([(contig, position, wrong, alt, ".", "GT", "0/1", "0/0")], ["child", "mother"])
    summary = sample_summary(pl.concat(results(tmp_path, text, samples=True)))
    assert summary["sample", "harmful_variants", "unscored_variants"].rows() == [("child", 0, 1)]
