"""Protein changes as laboratories and ClinVar write them, beside the coding change."""

import pytest
import xlsxwriter

from tests.genomics.toy import rows_of
from tolva import InputError
from tolva.inputs.changes import parse_text, read_changes
from tolva.inputs.proteins import read_proteins
from tolva.prediction.sources import PastedText

TRANSCRIPT = "NM_000061.3"


def brief(rows):
    return rows.select("protein", "substitution", "status").rows()


@pytest.mark.parametrize(
    ("text", "protein"),
    [
        ("NM_000061.3:c.82C>T (p.Arg28Cys)", TRANSCRIPT),
        ("NM_000061.3(BTK):c.82C>T (p.Arg28Cys)", TRANSCRIPT),
        ("NM_000061.3:c.82C>T:p.(Arg28Cys)", TRANSCRIPT),
        ("BTK NM_000061.3:c.82C>T p.R28C", TRANSCRIPT),
        ("BTK:NM_000061.3:exon2:c.C82T:p.R28C", TRANSCRIPT),
        ("NM_000061.3:c.82C>T NP_000052.1:p.Arg28Cys", "NP_000052.1"),
        ("NP_000052.1(BTK):p.Arg28Cys", "NP_000052.1"),
        ("BTK c.82C>T (p.Arg28Cys)", "BTK"),
        ("BTK R28C (c.82C>T)", "BTK"),
        ("BTK R28C", "BTK"),
    ],
)
def test_inline_alone_in_a_list_and_beside_a_gene(text, protein):
    table = PastedText(f"gene,variant\nBTK,{text}\n")
    assert brief(rows_of(text, PastedText(f"variant,n\n{text},1\n"), table)) == (
        [(protein, "R28C", None)] * 3
    )


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("c.82C>T p.(Arg28Cys)", None),
        ("c.82C>T(p.R28C)", None),
        ("c.20A>T (p.Glu6Val)", "reference_mismatch"),
        ("c.82C>T (p.Arg28Cys); c.1574G>A (p.Arg525Gln)", "multiple_changes"),
        ("c.1521_1523del (p.Phe508del)", "not_missense"),
        ("c.82C>T", "unreadable"),
    ],
)
def test_statuses(text, status):
    rows = parse_text(f"gene\tvariant\nBTK\t{text}\n").rows
    assert rows["protein", "status"].rows() == [("BTK", status)]


def test_the_transcript_of_another_column_fixes_the_numbering():
    text = f"gene,cDNA,protein change\nBTK,{TRANSCRIPT}:c.82C>T,R28C\nBTK,,R29C\nBTK,c.82C>T,R30C"
    assert brief(parse_text(text).rows) == [
        (TRANSCRIPT, "R28C", None),
        ("BTK", "R29C", None),
        ("BTK", "R30C", "reference_mismatch"),
    ]
    own = rows_of(PastedText(text), proteins=read_proteins({"BTK": "MKLV"}))
    assert own["protein"].to_list() == ["BTK"] * 3


def test_a_proteins_accession_wins_over_a_gene_and_a_transcript():
    text = f"uniprot,cDNA,change\nQ06187,{TRANSCRIPT}:c.1C>T,R28C\nQ06187,c.1C>T,BTK:p.R29C"
    assert brief(parse_text(text).rows) == [("Q06187", "R28C", None), ("Q06187", "R29C", None)]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for title, rows in sheets.items():
            page = book.add_worksheet(title)
            for number, row in rows.items():
                page.write_row(number, 0, row)
    return path


def test_the_sheet_with_changes_is_read_and_two_are_refused(tmp_path):
    changes = {0: ["Gene", "Change"], 1: ["BTK", "p.(Arg28Cys)"]}
    panel = dict(enumerate([["Gene"], ["BTK"], ["ATM"], ["TP53"]]))
    path = workbook(tmp_path / "a.xlsx", panel=panel, changes=changes)
    assert brief(read_changes(path).rows) == [("BTK", "R28C", None)]
    with pytest.raises(InputError, match="mother, child"):
        read_changes(workbook(path, mother=changes, child=changes))


def test_a_stray_cell_far_away_is_refused_before_loading(tmp_path):
    rows = {0: ["BTK", "R28C"], 1_000_000: [None] * 200 + ["x"]}
    with pytest.raises(InputError, match="GS1000001"):
        read_changes(workbook(tmp_path / "a.xlsx", changes=rows))


@pytest.mark.parametrize("text", ["p.[Lys2Arg;Val4Ala]", "Lys2Arg;Val4Ala", "p.K2R,p.V4A"])
def test_the_first_of_two_changes_is_not_taken_for_a_protein(text):
    rows = rows_of(text, PastedText(f"change\tn\n{text}\t1\n"))
    assert brief(rows) == [(None, text, "multiple_changes")] * 2


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("BTK\tp.Arg28Cys (het)", ("BTK", "R28C", None)),
        ("BTK\tp.Arg28Cys (R28C)", ("BTK", "R28C", None)),
        ("BTK\tp.Arg28Cys (R29C)", ("BTK", "p.Arg28Cys (R29C)", "multiple_changes")),
        ("BTK\tp.Arg28Cys (fs)", ("BTK", "p.Arg28Cys (fs)", "not_missense")),
        ("\u200bBTK\xa0\tp.Arg28Cys\u200b", ("BTK", "R28C", None)),
        (f"BTK ({TRANSCRIPT})\tp.Arg28Cys", (TRANSCRIPT, "R28C", None)),
    ],
)
def test_cells_as_a_laboratory_fills_them(cells, expected):
    assert brief(parse_text(f"gene\tvariant\n{cells}\n").rows) == [expected]


def test_a_row_with_only_its_coding_change_is_told_to_give_a_genome():
    rows = parse_text("gene,cDNA,hgvs_p\nBTK,c.82C>T,p.R28C\nBTK,c.83G>A,\n").rows
    assert "--assembly" in rows["message"][1]
