import subprocess
import sys

import polars as pl
import pytest

from tests.genomics.toy import rows_of
from tolva import InputError, UsageError
from tolva.prediction.sources import PastedText


def test_inputs_of_all_kinds_keep_their_order_and_share_their_columns(tmp_path):
    (tmp_path / "a.csv").write_text("protein,change,note\nB,A2G,mine\n")
    frame = pl.DataFrame({"protein": ["C"], "substitution": ["A3G"]})
    rows = rows_of("A:A1G", tmp_path / "a.csv", frame, PastedText(">D\nA4G"), keep_columns=True)
    assert rows["protein", "substitution", "note"].rows() == [
        ("A", "A1G", None),
        ("B", "A2G", "mine"),
        ("C", "A3G", None),
        ("D", "A4G", None),
    ]


def test_pasted_text_is_never_a_file(tmp_path):
    (tmp_path / "a.csv").write_text("protein,change\nB,A2G\n")
    assert rows_of(PastedText(str(tmp_path / "a.csv")))["status"].to_list() == ["unreadable"]


@pytest.mark.parametrize("name", ["variants.csv", "variants", "A28G.vcf"])
def test_a_missing_file_is_not_taken_for_a_change(name):
    with pytest.raises(InputError, match="No such file"):
        rows_of(name)


@pytest.mark.parametrize(
    "options",
    [
        {"genes": "BTK"},
        {"samples": True},
        {"keep_records": True},
        {"genome": "a.fa"},
        {"transcripts": "x"},
    ],
)
def test_options_that_cannot_apply_are_refused(options):
    with pytest.raises(UsageError):
        rows_of("Q06187:R28C", **options)


def test_protein_changes_load_nothing_genomic():
    code = (
        "import sys; from tolva.prediction.sources import InputOptions, read_requests;"
        "list(read_requests(['Q06187:R28C'], InputOptions(), None));"
        "sys.exit('pysam' in sys.modules or 'tolva.genomics' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
