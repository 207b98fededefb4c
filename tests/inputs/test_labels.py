import pytest

from tolva.errors import InputError
from tolva.inputs.labels import read_labels
from tolva.inputs.scores import read_peers


@pytest.mark.parametrize(
    ("header", "harmful", "neutral"),
    [
        ("gene,change,Label\n", "1.0", "0"),
        ("gene,change,label\n", "+1", "-1"),
        ("gene,change,class\n", "Pathogenic/Likely_pathogenic", "likely benign"),
        ("gene,change,verdict\n", "Deleterious", "Tolerated"),
        ("", "TRUE", "false"),
    ],
)
def test_usual_spellings(header, harmful, neutral, saved, caplog):
    rows = read_labels(saved(f"{header}A,R2C,{harmful}\nA,R3C,VUS\nA,R4C,{neutral}\nA,R5C,\n"))
    assert rows.select("substitution", "label").rows() == [("R2C", 1), ("R4C", 0)]
    assert "left out 2 rows" in caplog.text


def test_optional_columns_get_their_names_and_types(saved):
    rows = read_labels(
        saved("protein,substitution,label,Split,FOLD,family,x\nA,R2C,1,Test,3.0,7,y")
    )
    assert rows.select("split", "fold", "family", "x").row(0) == ("test", 3, "7", "y")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gene,change,label\nA,R2C,0.1", "'0.1' is not a label"),
        ("gene,change,label\nA,R2C,0\nA,R3C,-1", "both -1 and 0"),
        ("gene,change,viable\nA,R2C,1", "no column named `label`"),
        ("gene,change,label\nA,R2C,VUS", "no row is labelled"),
        ("gene,change,label,fold\nA,R2C,1,one", "whole number"),
    ],
)
def test_doubtful_labels_are_refused(text, cause, saved):
    with pytest.raises(InputError, match=cause):
        read_labels(saved(text))


def test_peers(saved):
    peers = read_peers(saved("protein;change;X;X_class\nA;p.Arg2Cys;0,5;Benign\nA;R3C;NA;\n"))
    assert peers.rows() == [("A", "R2C", 0.5, "neutral"), ("A", "R3C", None, None)]
    with pytest.raises(InputError, match="twice"):
        read_peers(saved("protein,change,X\nA,R2C,1\nA,R2C,2"))
    with pytest.raises(InputError, match="not a number"):
        read_peers(saved("protein,change,X\nA,R2C,high"))
