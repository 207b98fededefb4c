import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.reference import samples
from tests.reference.samples import HISTONE, KINASE, LONG_ISOFORM, MOUSE_KINASE, SHORT_ISOFORM
from tests.support import shared_data
from tolva.errors import UsageError
from tolva.reference.library import References
from tolva.status import Status

HUMAN = 9606


def one(references, name, sequence=None, **options):
    return references.resolve([name], {name: sequence} if sequence else {}, **options)[name]


def test_each_kind_of_identifier_gives_its_own_sequence(swissprot):
    expected = {
        ("P11111", KINASE): "P11111 p11111 P11111.3 P11111-1 Q22222 UniProtKB:P11111 sp|P11111|X "
        "ENST00000000001 enst00000000001.9 ENSP00000000001.1 NM_000001.2 NP_000001",
        # A gene means its MANE Select protein, which here is not UniProt's canonical one.
        ("P11111-2", SHORT_ISOFORM): "P11111-2 ENST00000000002 NM_000002.1 ENSG00000000001.5 695 "
        "GeneID:695 KIN1 kin1 OLD1",
    }
    for (label, sequence), names in expected.items():
        for name, found in swissprot.resolve(names.split(), {}, taxon=HUMAN).items():
            assert (found.name, found.sequence_id, found.sequence) == (name, label, sequence)
            assert (found.taxon, found.entries) == (HUMAN, ("P11111",))


def test_longest_changes_what_a_gene_means_and_nothing_else(swissprot):
    found = swissprot.resolve(["695", "P11111", "NM_000002"], {}, isoform="longest")
    assert [p.sequence for p in found.values()] == [LONG_ISOFORM, KINASE, SHORT_ISOFORM]
    with pytest.raises(UsageError, match="canonical or longest"):
        swissprot.resolve([], {}, isoform="shortest")


def test_an_ambiguous_symbol_lists_the_candidates(swissprot):
    across = one(swissprot, "KIN1")
    assert across.status == Status.AMBIGUOUS_PROTEIN
    assert "Homo sapiens" in across.message and "P33333" in across.message
    assert "--species" in across.message
    within = one(swissprot, "SHARED", taxon=HUMAN)
    assert "P11111-2" in within.message and "P44444" in within.message
    assert one(swissprot, "KIN1", taxon=10090).sequence == MOUSE_KINASE
    assert "Check --species" in one(swissprot, "KIN1", taxon=7227).message


def test_an_assumption_is_said(swissprot, caplog):
    with caplog.at_level(logging.WARNING, "tolva"):
        one(swissprot, "H4")
        one(swissprot, "OLD1", taxon=HUMAN)
    assert "no --species" in caplog.messages[0] and "Homo sapiens" in caplog.messages[0]
    assert "older or alternative symbol: OLD1" in caplog.messages[1]


def test_letter_case_decides_only_between_genes_that_differ_by_it(add):
    headers = {"P00001 OX=7227 GN=dl": KINASE, "P00002 OX=7227 GN=Dl": HISTONE}
    found = add("fly", samples.fasta(headers)).resolve(["dl", "Dl", "DL"], {}, taxon=7227)
    assert (found["dl"].sequence, found["Dl"].sequence) == (KINASE, HISTONE)
    assert found["DL"].status == Status.AMBIGUOUS_PROTEIN


def test_a_symbol_shaped_like_an_accession_is_not_mistaken_for_one(add):
    references = add("both", samples.fasta({"B3GNT2": HISTONE, "P00001 OX=9606 GN=B3GNT2": KINASE}))
    assert one(references, "B3GNT2", taxon=HUMAN).sequence == KINASE
    assert one(references, "B3GNT2").status == Status.AMBIGUOUS_PROTEIN


def test_mane_proteins_get_the_annotations_of_their_uniprot_entry(swissprot, add):
    references = add("mane", samples.MANE_SUMMARY, samples.MANE_PROTEINS)
    gene = one(references, "KIN1", taxon=HUMAN)
    assert (gene.sequence_id, gene.sequence) == ("ENSP00000000002.1", SHORT_ISOFORM)
    for name in ("NM_000002", "NP_000003.1"):
        protein = one(references, name)
        assert references.go_terms(protein).tolist() == [1, 2, 3]
        assert references.gene_symbol(protein) == "KIN1"
    assert set(references.isoforms(gene).values()) == {KINASE, LONG_ISOFORM}
    assert references.mane()["NM_000003"] == "plus_clinical"
    assert references.mane()["ENST00000000002"] == "select"


def test_a_transcript_known_only_by_name_falls_back_only_if_it_is_mane_select(add, caplog):
    add("proteins", samples.fasta({"P11111": KINASE}), species="human")
    hgnc = "hgnc_id\tsymbol\tensembl_gene_id\tuniprot_ids\nHGNC:1\tKIN1\tENSG00000000001\tP11111\n"
    references = add("genes", hgnc, samples.MANE_SUMMARY)
    assert one(references, "NM_000002.1").sequence_id == "P11111"
    assert "canonical one is used: NM_000002.1" in caplog.text
    assert "no reference has its sequence" in one(references, "NM_000003.1").message


def test_a_supplied_sequence_wins_and_is_annotated_only_if_it_is_that_gene(swissprot):
    allele = one(swissprot, "P11111", samples.changed(KINASE, 7))
    assert (allele.sequence[6], allele.entries, allele.taxon) == ("W", ("P11111",), HUMAN)
    stranger = one(swissprot, "P11111", samples.protein(99))
    assert (stranger.entries, stranger.taxon) == ((), None)
    assert one(swissprot, "P11111", MOUSE_KINASE, taxa={"P11111": 10090}).entries == ("P33333",)


def test_a_symbol_does_not_make_a_supplied_sequence_human(swissprot):
    other_species = samples.changed(HISTONE, 7)
    assert one(swissprot, "H4", other_species).taxon is None
    assert one(swissprot, "H4", other_species, taxon=HUMAN).entries == ("P44444",)


def test_a_bare_sequence_gets_what_its_matches_share(swissprot):
    assert one(swissprot, "mine", KINASE).taxon == HUMAN
    shared = one(swissprot, "mine", HISTONE)
    assert (shared.entries, shared.taxon) == (("P44444", "P55555"), None)
    assert swissprot.go_terms(shared).tolist() == [1, 2]
    assert [site.start for site in swissprot.sites(shared)] == [5]
    assert swissprot.gene_symbol(shared) is None
    assert one(swissprot, "mine", HISTONE, taxon=HUMAN).entries == ("P44444",)


def test_two_labs_can_both_have_a_gene_g1(add):
    add("ontology", samples.ONTOLOGY)
    add("moss", samples.fasta({"g1.t1": KINASE}), "g1\tGO:0000003\n", species="Bryum novum")
    references = add("fern", samples.fasta({"g1.t1": HISTONE}), species="Filix nova")
    assert one(references, "g1.t1").status == Status.AMBIGUOUS_PROTEIN
    moss, fern = (
        one(references, "G1", taxon=references.taxon(s)) for s in ("bryum_novum", "Filix nova")
    )
    assert (moss.sequence, references.go_terms(moss).tolist()) == (KINASE, [1, 2, 3])
    assert (fern.sequence, references.go_terms(fern).tolist()) == (HISTONE, [])


def test_a_new_species_takes_the_number_that_its_file_states(add):
    references = add("bean", samples.fasta({"P00001 OX=3916 GN=A1": KINASE}), species="Mung")
    assert references.taxon("mung") == 3916


def test_species_by_any_of_their_names(swissprot):
    names = {"9606": 9606, "Human": 9606, "homo_sapiens": 9606, "E. coli": 562, "83333": 562}
    names |= {"Vigna radiata": 3916, "mung bean": 3916}
    assert {name: swissprot.taxon(name) for name in names} == names
    with pytest.raises(UsageError, match="taxon number"):
        swissprot.taxon("humna")


def test_the_newer_reference_wins(swissprot, add):
    newer = samples.changed(KINASE, 3)
    references = add("newer", samples.fasta({"P11111": newer}), species="human")
    assert one(references, "P11111").sequence == newer
    sequences = [protein.sequence for protein in references.proteome("human")]
    assert sorted(sequences) == sorted([newer, SHORT_ISOFORM, LONG_ISOFORM, HISTONE])
    assert [protein.name for protein in references.proteome("newer")] == ["P11111"]


def test_an_empty_home_says_what_to_do(home):
    references = References(home)
    assert references.versions() == {} and not references.has("go")
    assert "--fasta" in one(references, "BTK").message
    assert "offline" in one(references, "Q06187").message
    assert one(references, "mine", KINASE).sequence == KINASE


def test_answers_do_not_depend_on_company_or_threads(swissprot):
    names = ["P11111", "KIN1", "H4", "695", "nothing", "P33333", "\udcff", "a'; --"]
    together = swissprot.resolve(names, {})
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda name: one(swissprot, name), names * 20))
    assert alone == list(together.values()) * 20


def test_real_entries_never_stand_in_for_a_transcript_of_another_sequence(add, caplog):
    references = add("real", shared_data("formats/uniprot/uniprot_entries_2025.dat.gz"))
    caplog.clear()
    for name in ("NM_000546.6", "NP_000537.3", "ENST00000269305", "NM_000546.6(TP53)", "Q15086"):
        assert one(references, name).sequence_id == "P04637"
    assert not caplog.messages
    # This transcript makes a p53 that starts at residue 160.
    assert "belongs to P04637, but no reference" in one(references, "NM_001276697.1").message


def test_the_first_isoform_is_not_assumed_where_another_is_displayed(add):
    displayed = "CC         IsoId=P00001-2; Sequence=Displayed;\n"
    references = add("flat", samples.entry("P00001", KINASE, HUMAN, "Homo sapiens", displayed))
    assert one(references, "P00001-2").sequence == KINASE
    assert one(references, "P00001-1").status == Status.UNKNOWN_PROTEIN
    assert one(add("bare", samples.fasta({"P00002": HISTONE})), "P00002-1").sequence == HISTONE


@pytest.mark.parametrize("isoform", ["canonical", "longest"])
def test_a_transcript_means_the_sequence_of_its_own_database(add, isoform):
    add("mane", samples.MANE_SUMMARY, samples.MANE_PROTEINS)
    linked = "DR   RefSeq; NP_000003.1; NM_000003.1.\n"
    near = LONG_ISOFORM + "GG"
    references = add("uniprot", samples.entry("P00001", near, HUMAN, "Homo sapiens", linked))
    assert one(references, "NM_000003.1", isoform=isoform).sequence == LONG_ISOFORM


@pytest.mark.parametrize("header", ["XP_000009.1 [gene=NAME]", "NAME", "NAME.1"])
def test_a_name_from_a_lab_does_not_answer_for_another_species(swissprot, add, header):
    dog = {header.replace("NAME", "H4"): samples.protein(7)}
    dog[header.replace("NAME", "DOG1").replace("09", "10")] = samples.protein(8)
    references = add("dog", samples.fasta(dog), species="dog")
    assert one(references, "H4", taxon=HUMAN).sequence == HISTONE
    assert one(references, "H4", taxon=9615).sequence == samples.protein(7)
    assert one(references, "H4").status == Status.AMBIGUOUS_PROTEIN
    assert one(references, "DOG1", taxon=HUMAN).status == Status.UNKNOWN_PROTEIN


def test_a_symbol_that_only_another_species_still_uses_needs_the_species(swissprot, add):
    references = add("pig", samples.fasta({"P00001 OX=9823 GN=OLD1": MOUSE_KINASE}))
    assert one(references, "OLD1").status == Status.AMBIGUOUS_PROTEIN


def test_a_symbol_that_two_sources_give_to_unrelated_genes_is_ambiguous(add):
    add("uniprot", samples.fasta({"P00001 GN=PAP1": KINASE, "P00002 GN=H": HISTONE}), species="pea")
    headers = {"p1 gene:g1 gene_symbol:PAP1": samples.protein(7), "p2 gene_symbol:H": HISTONE[:50]}
    references = add("proteome", samples.fasta(headers), species="pea")
    assert one(references, "PAP1", taxon=3888).status == Status.AMBIGUOUS_PROTEIN
    assert one(references, "H", taxon=3888).sequence.startswith(HISTONE[:50])


@pytest.mark.parametrize("suffix", [".{}", ".3.{}", ".{}.p", "_P00{}", "-mRNA-{}"])
def test_a_suffix_marks_isoforms_only_where_the_sequences_agree(add, suffix):
    sequences = {"Gene7": (SHORT_ISOFORM, KINASE), "contig9": (HISTONE, samples.protein(7))}
    records = {
        stem + suffix.format(number): sequence
        for stem, both in sequences.items()
        for number, sequence in enumerate(both, 1)
    }
    references = add("lab", samples.fasta(records), species="tomato")
    assert one(references, "Gene7").sequence == KINASE
    assert one(references, "Gene7" + suffix.format(1)).sequence == SHORT_ISOFORM
    assert one(references, "contig9").status == Status.UNKNOWN_PROTEIN
