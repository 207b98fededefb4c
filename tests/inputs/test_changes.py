import gzip
import re
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from tolva.errors import InputError, UsageError
from tolva.inputs import sheet, text
from tolva.inputs.changes import RESULT_COLUMNS, parse_inline, parse_text, read_changes
from tolva.inputs.requests import REQUEST_SCHEMA
from tolva.prediction.explain import EXPLANATION_SCHEMA
from tolva.prediction.results import RESULT_SCHEMA

CLEAN = [("Q06187", "R28C", None), ("P04637", "A1175G", None)]
SAVED = {
    "tabs": "protein\tsubstitution\nQ06187\tR28C\nP04637\tA1175G\n",
    "windows": "\ufeffProtein;Substitution\r\nQ06187;R28C\r\n;\r\nP04637;A1175G",
    "old mac": "protein,variant\rQ06187,R28C\rP04637,A1175G\r",
    "title": "BTK R28C study\nMay, 2020\n\nHGVS p.,UniProt ID\nR28C,Q06187\nA1175G,P04637\n",
    "title and no header": "Variants\nQ06187,R28C\nP04637,A1175G\n",
    "foreign header": "Eiwit;Mutatie\nQ06187;R28C\nP04637;A1175G\n",
    "comments": "# a, b\n#protein\tchange\nQ06187\tR28C\n# c\nP04637\tA1175G\n",
    "quoted": '"protein","change","note"\n"Q06187","R28C","a;b;c\nd"\n"P04637","A1175G","e, f"\n',
    "lone quote": 'protein\tchange\tnote\nQ06187\tR28C\t"a\nP04637\tA1175G\tb\n',
    "row numbers": '"protein" "change"\n"1" "Q06187" "R28C"\n"2" "P04637" "A1175G"\n',
    "excel hint": "sep=;\nprotein;change\nQ06187;R28C\nP04637;A1175G\n",
    "joined files": "protein,change\nQ06187,R28C\nprotein,change\nP04637,A1175G\n",
    "spaces": "  Q06187   p.(Arg28Cys)\nP04637 a1175g \n",
    "mixed": "Q06187:R28C\nP04637 p.Ala1175Gly\n",
    "tab and space": "Q06187\tR28C\nP04637 A1175G\n",
    "one line": "Q06187:R28C, P04637:A1175G",
    "fenced": "```\nQ06187 R28C\nP04637 A1175G\n```\n",
    "parts": "Variant,Position,Gene,Reference\nC,28.0,Q06187,R\nGly,1175,P04637,Ala\n",
    "formatted": "gene;pos;wt;mut\nQ06187;2,8E+01;R;C\nP04637;1.175;A;G\n",
    "parts with no header": "Q06187 28 R C\nP04637 1175 A G\n",
    "parts in order": "Q06187,R,28,C\nP04637,A,1175,G\n",
    "vep": "Feature\tProtein_position\tAmino_acids\nQ06187\t28/659\tR/C\nP04637\t1175\tA/G\n",
    "protein holds the change": "gene,cDNA,protein\nQ06187,c.82C>T,p.R28C\nP04637,c.3C>G,p.A1175G",
    "accession wins": "gene,hgvsp\nBTK,Q06187:p.Arg28Cys\nTP53,P04637:p.Ala1175Gly\n",
    "sample first": "s1,Q06187,BTK,R28C\ns2,P04637,TP53,A1175G\n",
    "header words in cells": "gene,change,a,b\nQ06187,R28C,gene,mutant\nP04637,A1175G,gene,mutant",
    "odd names": "gene,^a$,*,x\nQ06187,1,2,R28C\nP04637,3,4,A1175G\n",
    "pon-p2": "My list\n>Q06187\nR28C\n\n> P04637 p53\nA1175G\n",
}


def brief(requests):
    return requests.rows.select("protein", "substitution", "status").rows()


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(form, tmp_path):
    path = tmp_path / "changes"
    path.write_bytes(gzip.compress(SAVED[form].encode()))
    assert brief(read_changes(path)) == brief(parse_text(SAVED[form])) == CLEAN


def test_workbook_with_a_title_and_a_gene_turned_into_a_date(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "d-mmm"}) as book:
        book.add_worksheet("empty")
        page = book.add_worksheet()
        rows = [["Table 1"], [], ["Gene", "WT", "Pos", "Mut"], ["BTK", "R", 28, "C"]]
        for number, row in enumerate([*rows, [date(2020, 9, 2), "A", 5, "G"]]):
            page.write_row(number, 1, row)
    rows = read_changes(tmp_path / "a.xlsx").rows
    assert rows.row(0) == ("BTK", "R28C", None, None, None)
    assert rows["status"][1] == "unknown_protein"
    assert "date" in rows["message"][1]


def test_dates_are_told_from_genes():
    dates, genes = ["2-Sep", "Mar-01", "01/03/2020"], ["SEPT2", "MARCH1", "DEC1", "695", "C1R"]
    rows = parse_text("".join(f"{name},R28C\n" for name in dates + genes)).rows
    assert rows["protein"].to_list() == dates + genes
    assert rows.filter(pl.col("status").is_not_null())["protein"].to_list() == dates


def test_every_row_comes_back_in_order():
    assert brief(parse_text("BTK,oops\nBTK,R28C\n,R29C\nBTK,\n#N/A,R28*\nBTK,R28C")) == [
        ("BTK", "oops", "unreadable"),
        ("BTK", "R28C", None),
        (None, "R29C", "unknown_protein"),
        ("BTK", None, "unreadable"),
        ("#N/A", "R28*", "not_missense"),
        ("BTK", "R28C", None),
    ]


def test_changes_alone_leave_the_protein_open():
    assert brief(parse_text("mutant,score\nR28C,1\nR28C:K30E,2\n")) == [
        (None, "R28C", None),
        (None, "R28C:K30E", "multiple_changes"),
    ]
    assert parse_text("R28C, R29C, R30C").rows["substitution"].to_list() == ["R28C", "R29C", "R30C"]
    assert brief(parse_inline(["p.Arg28Cys", "C1R:r28c"])) == [
        (None, "R28C", None),
        ("C1R", "R28C", None),
    ]


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("gene,chrom,pos,ref,alt\nBTK,1,100,A,G", "BTK:1:100:A:G"),
        ("X 100 A G", "X:100:A:G"),
        ("X:101375203 G>A", "X:101375203 G>A"),
        ("NM_000061.3:c.82C>T", "NM_000061.3:c.82C>T"),
        ("gene;position;wt;mut\nTTN;28.000;A;G", "A28.000G"),
        ("gene;position;wt;mut\nTTN;2,5;A;G", "A2,5G"),
    ],
)
def test_bases_and_doubtful_positions_are_never_scored(content, kept):
    assert [row[1:] for row in brief(parse_text(content))] == [(kept, "unreadable")]


def test_list_may_carry_its_sequence():
    requests = parse_text(">mine\nMAAVILESIF\nLK\nA2C, A3C\n>Q06187\nR28C")
    assert requests.sequences == {"mine": "MAAVILESIFLK"}
    assert requests.rows["protein"].to_list() == ["mine", "mine", "Q06187"]


def test_every_result_column_is_reserved():
    assert {*RESULT_SCHEMA, *EXPLANATION_SCHEMA} <= RESULT_COLUMNS


def test_carried_columns_keep_their_type_and_avoid_result_names():
    frame = pl.DataFrame(
        {"gene": ["BTK"], "change": ["R28C"], "Class": [1], "status": ["a"], "*": [[2]]}
    )
    assert read_changes(frame).rows.schema == REQUEST_SCHEMA
    carried = read_changes(frame, keep_columns=True).rows.row(0, named=True)
    assert list(carried.items())[5:] == [("input_Class", 1), ("input_status", "a"), ("*_", [2])]
    assert read_changes(frame, keep_columns=["GENE"]).rows["gene"].item() == "BTK"
    with pytest.raises(UsageError, match="no column 'age'"):
        read_changes(frame, keep_columns=["age"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"protein,substitution\n", "empty"),
        (b">a\nMAAVILESIFLK\n", "tolva scan"),
        (b"gene,position,alt\nBTK,28,C\n", "not both residues"),
        (b"gene,a,b\nBTK,R28C,R29C\n", "both hold changes"),
        (b"gene,age,sex\nBTK,4,male\n", "no column of changes"),
        (b'gene,change\nBTK,"R28C\nBTK,R29C\n', "quotation marks"),
        ("BTK,R28C".encode("utf-16"), "UTF-8"),
        (b"PK\x03\x04 and no more", "Excel"),
        (gzip.compress(b"BTK,R28C\n" * 99, mtime=0)[:-9], "cut short"),
        pytest.param(b"," * sheet.MAXIMUM_COLUMNS, "limits", id="wide"),
    ],
)
def test_unreadable_files_are_refused_with_the_cause(content, cause, tmp_path):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_changes(tmp_path / "a")


def test_size_limit_counts_decompressed_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAXIMUM_BYTES", 1000)
    (tmp_path / "a").write_bytes(gzip.compress(b"BTK,R28C\n" * 200))
    with pytest.raises(InputError, match="limit"):
        read_changes(tmp_path / "a")


def test_pasted_text_is_not_a_file_name(tmp_path):
    (tmp_path / "a").write_text("BTK,R28C")
    assert brief(parse_text(str(tmp_path / "a"))) == [(None, str(tmp_path / "a"), "unreadable")]


PIECES = [*'\n\n\n\t,,; "#>:*|/', "^a$", "R28C", "BTK", "28", "R", "C", "p.", "column_2", "é"]
PIECES += ["protein", "variant", "pos", "ref", "chrom", "status", "input_status", "MAAVILESIF"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join))
def test_any_text_gives_well_formed_requests_or_a_clear_error(content):
    try:
        rows = parse_text(content, keep_columns=True).rows
    except InputError:
        return
    assert list(rows.schema.items())[:5] == list(REQUEST_SCHEMA.items())
    for _, substitution, _, status, message, *_ in rows.rows():
        assert message if status else re.fullmatch("[A-Y][1-9][0-9]{0,8}[A-Y]", substitution)
