import gzip
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolva.alphabet import AMINO_ACIDS, OTHER_RESIDUES, encode
from tolva.errors import InputError
from tolva.inputs.alignments import read_alignment
from tolva.inputs.proteins import MAXIMUM_LENGTH, parse_proteins, read_proteins

HEADERS = """\
>sp|Q06187|BTK_HUMAN Kinase OS=Homo sapiens OX=9606 GN=BTK
MAAV
>sp|P35991|BTK_MOUSE Kinase OX=10090 GN=Btk
MAAI
>ENSP01.4 pep gene:ENSG01.2 transcript:ENST01.9 gene_symbol:TP53
MEEP
>ENSP02.1|ENST02.1|ENSG02.1|-|-|LDLR-201|LDLR|4
MGPW
>NP_000007.1 a dehydrogenase [GeneID=34] [locus_tag=b0001]
MAAG
>ENST03
MKKK
"""


@given(
    st.text(AMINO_ACIDS + OTHER_RESIDUES, max_size=200),
    st.integers(1, 80),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    st.sampled_from([str, str.lower]),
    st.sampled_from(["", "*", "."]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_saving_does_not_change_a_sequence(tmp_path_factory, rest, width, end, case, stop, pack):
    written = case(f"M{rest}{stop}")
    lines = ["\ufeff>a b", *(written[at : at + width] for at in range(0, len(written), width))]
    path = tmp_path_factory.getbasetemp() / "saved.fasta"
    path.write_bytes(pack(end.join(lines).encode()))
    assert read_proteins([path]).sequences == {"a": f"M{rest}"}


def test_compressed_standard_input_is_read_without_polars():
    script = (
        "import sys; from tolva.inputs.proteins import read_proteins;"
        "print(read_proteins(['-']).sequences, 'polars' in sys.modules)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=gzip.compress(b">a\nMK")
    )
    assert printed.strip() == b"{'a': 'MK'} False"


def test_any_name_in_a_header_finds_its_protein():
    proteins = parse_proteins(HEADERS)
    assert proteins.taxa == {"Q06187": 9606, "P35991": 10090}
    for start, names in {
        "Q06187": ["q06187", "btk_human", "sp|Q06187|BTK_HUMAN", "sp|Q06187|"],
        "ENSP01.4": ["ENSP01", "enst01.9", "ENST01", "ENSG01", "tp53"],
        "ENSP02.1|": ["ENST02", "LDLR"],
        "NP_000007.1": ["np_000007", "34", "B0001"],
        "ENST03": ["ENST03.7"],
    }.items():
        assert all(proteins.find(name).startswith(start) for name in names)


def test_names_are_never_guessed():
    proteins = parse_proteins(HEADERS)
    assert [proteins.find(name) for name in ("BTK", "ENST01.8", "4", "sp", "")] == [None] * 5
    assert proteins.candidates("BTK") == ["Q06187", "P35991"]


def test_cleaning_keeps_the_numbering():
    text = (
        ">a\nMK*L-V*\n>none\n>b\n1 maavilesif lkrsqqkkkt\n>c\nMAAGGTCAAGGTCAAGGTCAAGGTC\n>a\nMKXLV"
    )
    assert list(parse_proteins(text).sequences.values()) == [
        "MKXLV",
        "MAAVILESIFLKRSQQKKKT",
        "MAAGGTCAAGGTCAAGGTCAAGGTC",
    ]
    assert read_proteins({"my protein": "mk v\n"}).sequences == {"my protein": "MKV"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("MKV\n", "not FASTA"),
        (">\nMKV\n", "no name"),
        (">a\natggccgcagtgattctggag\n", "DNA"),
        (">a x\nMKV\n>a y\nMKL\n", "two different sequences"),
        (">a\nR28C\nR525Q\n", "list of changes"),
        (">a\nMKß\n", "not an amino acid"),
        pytest.param(">a\n" + "M" * (MAXIMUM_LENGTH + 1), "100,000", id="long"),
        pytest.param(">a\n" + "ACGT" * MAXIMUM_LENGTH, "100,000.*genome", id="genome"),
    ],
)
def test_refusals_name_the_cause(text, cause, saved):
    with pytest.raises(InputError, match=cause):
        read_proteins([saved(text)])


@given(st.text(">\n |*.-1MKa;ENS\0é", max_size=30))
def test_any_text_gives_clean_sequences_or_a_clear_error(text):
    try:
        proteins = parse_proteins(text)
    except InputError:
        return
    for name, sequence in proteins.sequences.items():
        assert sequence and set(sequence) <= set(AMINO_ACIDS + OTHER_RESIDUES)
        assert proteins.find(name) == name
    assert proteins.find("absent") is None


@pytest.mark.parametrize(
    "text",
    [
        "#4\t1\n>ss_pred\nCCCC\n>q\nMKLV\n>a\nMRaaL-\n>b\n-KIV\n\0",
        ">q\nMK..LV\n>a\nMRaaL-\n>b\n-K..IV\n",
        ">q\nmk--lv*\n>a\nmraal--\n>b\n-k--iv*\n",
    ],
    ids=["a3m", "a2m", "fasta"],
)
def test_alignments_are_reduced_to_the_query(text, saved):
    query, rows = read_alignment(saved(text))
    assert query == "MKLV"
    assert rows.tolist() == [encode("MRL-").tolist(), encode("-KIV").tolist()]


def test_alignment_of_one_sequence_has_no_rows(saved):
    assert read_alignment(saved(">q\nMKLV"))[1].shape == (0, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(">q\nMKLV\n>a\nMKL", "Align"), ("", "empty"), (">q\nMK\n>a\nM1", "not a residue")],
)
def test_bad_alignments_are_refused(text, cause, saved):
    with pytest.raises(InputError, match=cause):
        read_alignment(saved(text))


def test_a_dash_is_standard_input_as_a_path_too(tmp_path, monkeypatch):
    (tmp_path / "piped").write_text(">a\nMKRWL\n")
    with (tmp_path / "piped").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert read_proteins(Path("-")).sequences == {"a": "MKRWL"}
