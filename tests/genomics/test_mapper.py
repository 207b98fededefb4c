import pytest
from biotite.sequence import NucleotideSequence
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.genomics.toy import CDS, PROTEIN, Gene, mapped, requests_of, vcf_text, write_genome
from tolva.codons.genetic_code import CODONS
from tolva.prediction.sources import PastedText

strands = pytest.mark.parametrize("strand", "+-")


def translated(bases):
    return str(NucleotideSequence(bases[: len(bases) // 3 * 3]).translate(complete=True))


@st.composite
def genes(draw):
    codons = draw(st.lists(st.sampled_from(CODONS), min_size=3, max_size=12))
    phase = draw(st.integers(0, 2))
    cds = "C" * phase + "ATG" + "".join(codons) + "TAA"
    cuts = draw(st.sets(st.integers(phase + 1, len(cds) - 1), max_size=5))
    return Gene(cds, tuple(sorted(cuts)), draw(st.sampled_from("+-")), phase=phase)


@settings(max_examples=25)
@given(genes())
def test_every_snv_gives_the_protein_of_the_changed_sequence(tmp_path_factory, gene):
    numbers = range(gene.phase + 1, len(gene.cds) + 1)
    changes = [(n, new) for n in numbers for new in "ACGT" if new != gene.cds[n - 1]]
    rows = mapped(tmp_path_factory.mktemp("gene"), gene, [gene.change(*one) for one in changes])
    old = translated(gene.cds[gene.phase :])
    for (number, base), row in zip(changes, rows.to_dicts(), strict=True):
        new = translated((gene.cds[: number - 1] + base + gene.cds[number:])[gene.phase :])
        at = (number - gene.phase - 1) // 3
        missense = old[at] != new[at] and "*" not in (old[at], new[at])
        missense &= not (gene.phase and (at, old[at]) == (0, "M"))  # a fragment's false start
        assert row["substitution"] == (f"{old[at]}{at + 1}{new[at]}" if missense else None)
        assert row["hgvs_c"] == f"c.{number - gene.phase}{gene.cds[number - 1]}>{base}"
        near = any(cut - 3 < number <= cut + 3 for cut in gene.cuts)
        assert ("near_splice_site" in (row["flags"] or "")) == near


@settings(max_examples=15)
@given(genes(), st.data())
def test_hgvs_and_genomic_forms_of_a_change_agree(tmp_path_factory, gene, data):
    number = data.draw(st.integers(gene.phase + 1, len(gene.cds)))
    old = gene.cds[number - 1]
    new = data.draw(st.sampled_from([base for base in "ACGT" if base != old]))
    files = write_genome(tmp_path_factory.mktemp("gene"), gene)
    texts = (
        "{}:{} {}>{}".format(*gene.change(number, new)),
        f"T1:c.{number - gene.phase}{old}>{new}",
    )
    genomic, on_transcript = requests_of(*texts, **files)[0].rows.to_dicts()
    assert genomic == on_transcript
    assert genomic["hgvs_p"] or genomic["consequence"]


@strands
def test_a_codon_split_by_an_intron(tmp_path, strand):
    gene = Gene(strand=strand)
    text = vcf_text([gene.change(13, "C"), gene.change(14, "T")])
    [requests] = requests_of(PastedText(text), **write_genome(tmp_path, gene))[:1]
    assert requests.sequences == {"T1": PROTEIN}
    rows = mapped(tmp_path, gene, [gene.change(13, "C"), gene.change(14, "T")])
    assert rows.select("protein", "gene", "substitution", "hgvs_p", "flags").rows() == [
        ("T1", "ONE", "W5R", "p.Trp5Arg", "near_splice_site,shared_codon"),
        ("T1", "ONE", "W5L", "p.Trp5Leu", "near_splice_site,shared_codon"),
    ]


@strands
def test_other_consequences_are_named(tmp_path, strand):
    gene = Gene(strand=strand)
    contig, position, *_ = gene.change(20, "A")
    bases = gene.sequence[position - 1 :]
    expected = {
        gene.other_base(1, -15): "intergenic_variant",
        gene.other_base(1, -1): "5_prime_UTR_variant",
        gene.change(6, "C"): "synonymous_variant",
        gene.change(10, "T"): "stop_gained",
        gene.other_base(13, 2): "splice_donor_variant",
        gene.other_base(13, 3): "intron_variant",
        gene.other_base(14, -1): "splice_acceptor_variant",
        gene.change(40, "C"): "stop_lost",
        gene.change(42, "G"): "stop_retained_variant",
        gene.other_base(42, 1): "3_prime_UTR_variant",
        (contig, position, bases[:2], bases[0]): "frameshift_variant",
        (contig, position, bases[:4], bases[0]): "inframe_deletion",
        (contig, position, bases[:2], bases[0] + "GGG" + bases[1]): "inframe_insertion",
        (contig, position, bases[0], "<DEL>"): "structural_variant",
        (contig, position, bases[0], f"{bases[0]}]2:5]"): "structural_variant",
        (contig, position, bases[0], "*"): "no_sequence_alteration",
        (contig, position, bases[0], "."): "no_sequence_alteration",
    }
    rows = mapped(tmp_path, gene, expected)
    assert rows["consequence"].to_list() == list(expected.values())
    assert set(rows["status"]) == {"not_missense"}


@strands
def test_changes_of_several_bases(tmp_path, strand):
    gene = Gene(strand=strand)
    changes = [(7, "TGG"), (5, "CTTGCA"), (6, "CT"), (5, "AAA"), (9, "AT"), (12, "CCC")]
    rows = mapped(tmp_path, gene, [gene.change(*change) for change in changes])
    assert rows.select("substitution", "status", "hgvs_c", "consequence").rows() == [
        ("R3W", None, "c.7_9delinsTGG", "missense_variant"),
        ("R3C", None, "c.7C>T", "missense_variant"),  # padded on both sides
        ("R3C", None, "c.6_7delinsCT", "missense_variant"),  # silent in the other codon
        (None, "multiple_changes", "c.5_7delinsAAA", "missense_variant"),
        (None, "not_missense", "c.9_10delinsAT", "stop_gained"),
        (None, "not_missense", None, "splice_donor_variant"),
    ]


def test_each_allele_of_a_record_has_its_row(tmp_path):
    gene = Gene()
    rows = mapped(tmp_path, gene, [("chr1", gene.places[6], "c", "t,*,G,CA")])
    assert rows.select("alt", "substitution").rows() == [
        ("T", "R3C"),
        ("*", None),
        ("G", "R3G"),
        ("CA", None),
    ]
    assert rows["flags"].null_count() == 4  # alleles of one site do not share a codon


def test_a_start_codon_other_than_atg(tmp_path):
    gene = Gene("CTG" + CDS[3:])
    rows = mapped(tmp_path, gene, [gene.change(2, "C"), gene.change(1, "A")])
    assert rows.select("substitution", "consequence", "hgvs_p").rows() == [
        ("M1P", "start_lost", "p.Met1?"),
        (None, "start_retained_variant", "p.Met1="),
    ]


def test_a_cds_without_its_start_keeps_its_first_residue(tmp_path):
    gene = Gene("CTG" + CDS[3:-4], utr=0)
    rows = mapped(tmp_path, gene, [gene.change(2, "C"), gene.other_base(38)])
    assert rows.select("substitution", "flags", "consequence").rows() == [
        ("L1P", "partial_cds", "missense_variant"),
        (None, None, "coding_sequence_variant"),
    ]


def test_selenocysteine_is_read_through(tmp_path):
    gene = Gene(CDS[:9] + "TGA" + CDS[12:], symbol="GPX4")
    text = vcf_text([gene.change(12, "G"), gene.change(20, "T")])
    *_, last = batches = requests_of(PastedText(text), **write_genome(tmp_path, gene))
    assert last.sequences == {"T1": "MARUWLDEFGHIS"}
    assert [row for one in batches for row in one.rows["status", "substitution"].rows()] == [
        ("nonstandard_residue", None),
        (None, "D7V"),
    ]


@pytest.mark.parametrize("stop", ["TAA", "TGA"])
def test_a_transcript_with_a_stop_inside_is_not_scored(tmp_path, stop):
    gene = Gene(CDS[:9] + stop + CDS[12:])
    [row] = mapped(tmp_path, gene, [gene.change(20, "T")]).to_dicts()
    assert row["status"] == "broken_transcript"
    assert "stop at codon 4" in row["message"]


@pytest.mark.parametrize(
    ("contig", "tags", "option", "third", "expected"),
    [
        ("chrM", "", (), "CGC", "M2T"),
        ("chr1", "", (), "CGC", "I2T"),
        ("chr1", ";transl_table=5", (), "AGA", "M2T"),
        ("MT", "", "chrM=5", "AGA", "M2T"),
        ("MT", "", (), "AGA", None),  # not a vertebrate's, and nothing says whose
        ("Pt", "", "5", "AGA", "I2T"),
    ],
)
def test_the_genetic_code_of_a_contig(tmp_path, contig, tags, option, third, expected):
    gene = Gene(f"ATGATA{third}GGGTAA", (), contig=contig, tags=tags)
    [row] = mapped(tmp_path, gene, [gene.change(5, "C")], genetic_code=option).to_dicts()
    assert row["substitution"] == expected
    assert expected or "--genetic-code MT=N" in row["message"]


@pytest.mark.parametrize(
    ("length", "expected"), [(13_794, "M2T"), (85_779, "M2T"), (367_808, "I2T")]
)
def test_mitochondria_of_worm_yeast_and_plants(tmp_path, length, expected):
    gene = Gene("ATGATAAGAGGGTAA", (), contig="Mt")
    annotation, gene.sequence = gene.gff(), gene.sequence.ljust(length, "A")
    assert (
        mapped(tmp_path, gene, [gene.change(5, "C")], (), annotation)["substitution"][0] == expected
    )


def test_bacteria_have_several_start_codons(tmp_path):
    gene = Gene("GTG" + CDS[3:], (), utr=0, tags=";transl_table=11")
    rows = mapped(tmp_path, gene, [gene.change(1, "T"), gene.change(2, "C")])
    assert rows["consequence", "substitution"].rows() == [
        ("start_retained_variant", None),
        ("start_lost", "M1A"),
    ]


def test_a_methionine_that_begins_a_cds_without_its_start_is_not_scored(tmp_path):
    gene = Gene(tags=";tag=cds_start_NF")
    rows = mapped(tmp_path, gene, [gene.change(2, "C"), gene.change(7, "T")])
    assert rows.select("hgvs_p", "consequence", "status").rows() == [
        ("p.Met1Thr", "missense_variant", "fragment_start"),
        ("p.Arg3Cys", "missense_variant", None),
    ]
