import pytest

from tests.genomics.toy import Gene, mapped, rows_of, vcf_text
from tests.support import example_sequence, fasta_text
from tolva.reference import building

GENES = (
    "hgnc_id\tsymbol\tprev_symbol\talias_symbol\tensembl_gene_id\tuniprot_ids\n"
    "HGNC:1\tNEW1\tOLD1\tOTHER|BOTH\tENSG00000000001\tP11111\n"
    "HGNC:2\tOTHER\t\tBOTH\tENSG00000000002\tP22222\n"
)


@pytest.fixture
def genes_with_variants(home, tmp_path):
    sequence = example_sequence()
    files = {"own.fasta": fasta_text({"P11111": sequence[:50], "P22222": sequence[50:99]})}
    for name, text in (files | {"genes.tsv": GENES}).items():
        (tmp_path / name).write_text(text)
    sources = [tmp_path / "own.fasta", tmp_path / "genes.tsv"]
    building.add(home, "own", sources, species="human", homologs=False)

    def find(annotated, panel):
        entry = "BCSQ=missense|{}|T{}|protein_coding|+|3R>3C|{}C>T"
        calls = [(1, at, "C", "T", entry.format(g, at, at)) for at, g in enumerate(annotated, 1)]
        (tmp_path / "calls.vcf").write_text(vcf_text(calls))
        return rows_of(tmp_path / "calls.vcf", genes=panel)["gene"].to_list()

    return find


def test_a_gene_is_found_under_its_older_or_newer_symbol(genes_with_variants, caplog):
    assert genes_with_variants(["OLD1", "OTHER"], "new1,ABSENT") == ["OLD1"]
    assert "new1 as OLD1" in caplog.text and "named: ABSENT." in caplog.text
    assert genes_with_variants(["NEW1", "OTHER"], "OLD1") == ["NEW1"]


def test_a_current_symbol_means_its_own_gene_only(genes_with_variants):
    assert genes_with_variants(["NEW1", "OLD1", "OTHER"], "OTHER") == ["OTHER"]


def test_a_symbol_that_an_older_reference_holds_still_finds_its_successor(
    genes_with_variants, home, tmp_path
):
    (old := tmp_path / "old.fasta").write_text(
        fasta_text({"P11111 GN=OLD1": example_sequence()[:50]})
    )
    building.add(home, "old", [old], species="human", homologs=False)
    assert genes_with_variants(["NEW1", "OTHER"], "OLD1") == ["NEW1"]


def test_an_alias_of_two_genes_brings_in_neither(genes_with_variants, caplog):
    assert genes_with_variants(["NEW1", "OTHER"], "BOTH,NEW1") == ["NEW1"]
    assert "BOTH may be any of NEW1, OTHER" in caplog.text


def test_a_path_is_read_and_text_is_not(tmp_path, caplog):
    gene, panel = Gene(), tmp_path / "panel.txt"
    panel.write_text("Gene\nONE\nSECRET\n")
    assert mapped(tmp_path, gene, [gene.change(7, "T")], genes=["ONE", str(panel)]).height == 1
    assert "SECRET" not in caplog.text
    assert mapped(tmp_path, gene, [gene.change(7, "T")], genes=panel).height == 1
    assert "SECRET" in caplog.text
