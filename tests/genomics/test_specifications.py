"""Corners of the VCF, GFF3 and GTF specifications."""

import pysam
import pytest

from tests.genomics.toy import CDS, Gene, mapped, rows_of, vcf_text, write_genome
from tolva import InputError
from tolva.prediction.sources import PastedText

GENE = Gene()


def coding_lines(gene, attributes, skipped=0):
    lines = [list(feature) for feature in gene.features() if feature[0] == "CDS"]
    lines[0][1] += skipped
    return "".join(gene.line(*line, attributes) for line in lines)


def test_two_coding_sequences_of_one_mrna(tmp_path):
    gene = Gene(CDS[:6] + "ATG" + CDS[9:])
    annotation = coding_lines(gene, "ID=a;Parent=T1") + coding_lines(gene, "ID=b;Parent=T1", 6)
    rows = mapped(tmp_path, gene, [gene.change(20, "T")], annotation=annotation, transcripts="all")
    assert rows["transcript", "substitution"].rows() == [("T1", "D7V"), ("T1#2", "D5V")]


def test_overlapping_lines_that_cannot_be_told_apart(tmp_path):
    gene = Gene(cuts=(27,))
    annotation = coding_lines(gene, "Parent=T1") + coding_lines(gene, "Parent=T1", 6)
    rows = mapped(tmp_path, gene, [gene.change(32, "T")], annotation=annotation)
    assert rows["status"].to_list() == ["broken_transcript"]


def test_two_loci_under_one_transcript_id_are_not_joined(tmp_path):
    gene = Gene(CDS + CDS, cuts=(len(CDS),))
    annotation = "".join(
        gene.line(kind, start, end, 0, 'gene_id "G"; transcript_id "T1";')
        for first, last in (feature[1:3] for feature in gene.features() if feature[0] == "CDS")
        for kind, start, end in (("CDS", first, last - 3), ("stop_codon", last - 2, last))
    )
    rows = mapped(tmp_path, gene, [gene.change(len(CDS) + 7, "T")], annotation=annotation)
    assert rows["status"].to_list() == ["broken_transcript"]


@pytest.mark.parametrize("key", ["PS", "PSL", "PID"])
@pytest.mark.parametrize(("second", "joint"), [("1", ["R3F"]), ("2", [])])
def test_only_one_phase_set_is_combined(tmp_path, key, second, joint):
    calls = [
        (*GENE.change(7, "T"), ".", f"GT:{key}", "0|1:1"),
        (*GENE.change(8, "T"), ".", f"GT:{key}", f"0|1:{second}"),
    ]
    rows = mapped(tmp_path, GENE, calls, ["child"])
    assert rows.filter(rows["flags"] == "combined_codon")["substitution"].to_list() == joint


@pytest.mark.parametrize(("word", "flags"), [("PASS", None), ("LowQual", "failed_filter")])
def test_a_failed_filter_is_flagged(tmp_path, word, flags):
    text = vcf_text([GENE.change(7, "T")]).replace("\t.\t.\t.\n", f"\t.\t{word}\t.\n")
    assert rows_of(PastedText(text), **write_genome(tmp_path, GENE))["flags"].to_list() == [flags]


def test_a_file_cut_inside_an_allele_is_refused(tmp_path):
    contig, position, ref, _ = GENE.change(7, "T")
    text = vcf_text([(contig, position, ref, "TTA")])
    (tmp_path / "cut.vcf").write_text(text[: text.index("TTA") + 1])
    with pytest.raises(InputError, match="cut short"):
        rows_of(tmp_path / "cut.vcf", **write_genome(tmp_path, GENE))


@pytest.mark.parametrize("which", ["genome", "annotation"])
def test_a_bgzipped_file_cut_between_blocks_is_refused(tmp_path, which):
    files, cut = write_genome(tmp_path, GENE), tmp_path / "cut.gz"
    pysam.tabix_compress(str(files[which]), str(cut))
    cut.write_bytes(cut.read_bytes()[:-28])
    with pytest.raises(InputError, match="cut short"):
        rows_of(PastedText(vcf_text([GENE.change(7, "T")])), **files | {which: cut})


def test_a_space_at_the_end_of_a_line_is_not_part_of_the_genotype(tmp_path):
    rows = mapped(tmp_path, GENE, [(*GENE.change(7, "T"), ".", "GT", "0/1 ")], ["child"])
    assert rows["child_zygosity"].to_list() == ["heterozygous"]
