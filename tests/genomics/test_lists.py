import polars as pl
import pytest

from tests.genomics.toy import PROTEIN, Gene, requests_of, rows_of, write_genome
from tolva import UsageError
from tolva.genomics.panel import read_panel
from tolva.prediction.sources import PastedText
from tolva.reference import building

GENE = Gene(contig="X", name="NM_000001.3", utr=1000)  # R3C is X:1027 C>T


@pytest.fixture
def files(tmp_path):
    return write_genome(tmp_path, GENE)


@pytest.mark.parametrize(
    "text",
    [
        "X:1027 C>T",
        "chrX:1,027C>T",
        "X-1027-C-T",
        "x:1027:c:t",
        "X_1027_C/T",
        "X:g.1027C>T",
        "X 1027 C T",
        "NM_000001.3:c.7C>T",
        "nm_000001:c.7c>t",
        "NM_000001.3(ONE):c.7C>T (p.Arg3Cys)",
        "ONE:c.7C>T",
        "ONE c.7_9delinsTGT",
    ],
)
def test_ways_to_write_a_variant(files, text):
    for source in (text, PastedText(f"My variants\n\n{text}\n{text}\n")):
        rows = rows_of(source, **files)["substitution", "pos", "status"]
        assert rows.unique().rows() == [("R3C", 1027, None)]


@pytest.mark.parametrize(
    "text",
    [
        "Run of May\n\nnote;ALT;Position;Chr;REF\nmine;T;1027.0;X;C\n",
        "#CHROM\tPOS\tREF\tALT\tnote\nX\t1027\tC\tT\tmine\n",
        "note,variant\nmine,X:1027 C>T\n",
        "note,gene,transcript,HGVSc\nmine,OTHER,NM_000001.3,c.7C>T\n",
        "HGVS,note\nNM_000001.3:c.7C>T,mine\n",
    ],
)
def test_tables(files, text):
    rows = rows_of(PastedText(text), **files, keep_columns=True)
    assert rows["substitution", "note"].rows() == [("R3C", "mine")]


def test_a_frame_with_dashes_for_indels(files):
    frame = pl.DataFrame(
        {
            "chrom": "X",
            "pos": [1027] * 3,
            "ref": ["C", "C", "-"],
            "alt": ["T", "-", "AAA"],
            "gene": 1,
        }
    )
    rows = rows_of(frame, **files, keep_columns=True)
    assert rows["consequence"].to_list() == [
        "missense_variant",
        "frameshift_variant",
        "inframe_insertion",
    ]
    assert rows["gene", "input_gene"].row(0) == ("ONE", 1)


def test_changes_on_a_transcript_that_are_not_scored(files):
    expected = {
        "NM_000001.3:c.7G>T": "reference_mismatch",
        "NM_000001.3:c.700C>T": "position_out_of_range",
        "NM_000001.3:c.13+1G>A": "not_missense",
        "NM_000001.3:c.-5G>A": "not_missense",
        "NM_000001.3:c.7del": "not_missense",
        "NM_000001.3:c.[7C>T;20A>T]": "multiple_changes",
        "NM_000001.3:c.7C": "unreadable",
        "NM_999999.1:c.7C>T": "unknown_protein",
        "what": "unreadable",
    }
    rows = rows_of(PastedText("\n".join(expected)), **files)
    assert rows["status"].to_list() == list(expected.values())


def test_another_version_of_a_transcript_is_flagged(files):
    rows = rows_of("NM_000001.2:c.7C>T", "NM_000001.3:c.7C>T", **files)
    assert rows["flags"].to_list() == ["other_transcript_version", None]


@pytest.mark.parametrize(("protein", "expected"), [(PROTEIN, "R3C"), (PROTEIN + "KK", None)])
def test_a_refseq_name_finds_its_mane_twin_in_an_installed_assembly(
    tmp_path, home, protein, expected
):
    files = write_genome(tmp_path, Gene(name="ENST00000000001"))
    building.add(home, "GRCh38", list(files.values()), homologs=False)
    (tmp_path / "mane.fa").write_text(f">ENSP00000000001.1\n{protein}\n")
    (tmp_path / "mane.tsv").write_text(
        "#NCBI_GeneID\tEnsembl_Gene\tHGNC_ID\tsymbol\tRefSeq_nuc\tRefSeq_prot\tEnsembl_nuc\t"
        "Ensembl_prot\tMANE_status\nGeneID:1\tENSG00000000001.1\tHGNC:1\tONE\tNM_000001.1\t"
        "NP_000001.1\tENST00000000001.1\tENSP00000000001.1\tMANE Select\n"
    )
    building.add(home, "mane", [tmp_path / "mane.fa", tmp_path / "mane.tsv"], homologs=False)
    [requests] = requests_of("NM_000001.1:c.7C>T", assembly="GRCh38")
    assert (requests.rows["substitution"].item(), requests.taxon) == (expected, 9606)


def test_protein_changes_stay_so_beside_a_genome(files):
    rows = rows_of(PastedText("protein,change\nQ06187,A28G\n"), "X:1027 C>T", "P1:A2G", **files)
    assert rows["protein", "substitution", "pos"].rows() == [
        ("Q06187", "A28G", None),
        ("NM_000001.3", "R3C", 1027),
        ("P1", "A2G", None),
    ]


def test_nucleotides_without_a_genome_ask_for_one():
    with pytest.raises(UsageError, match="--assembly"):
        rows_of("X:1027 C>T")


@pytest.mark.parametrize(
    "text", ["BTK\nATM\n", "# mine\nBTK, ATM", "Panel 3\nid;Gene Symbol\n1;BTK\n2;ATM\n"]
)
def test_a_panel_from_a_file(tmp_path, text):
    (tmp_path / "panel").write_text(text)
    assert read_panel([str(tmp_path / "panel"), "A,B"]) == ["BTK", "ATM", "A", "B"]


@pytest.mark.parametrize("mark", [".", "\xa0", "'"])
def test_positions_with_thousands_marks(tmp_path, mark):
    gene = Gene(intron=1000)
    contig, position, ref, alt = gene.change(20, "T")
    text = f"chrom;pos;ref;alt\n{contig};{position:,};{ref};{alt}\n```\n".replace(",", mark)
    rows = rows_of(PastedText(text), **write_genome(tmp_path, gene))
    assert rows["substitution"].to_list() == ["D7V"]
