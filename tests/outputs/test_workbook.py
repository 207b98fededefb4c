import zipfile

import polars as pl
import pytest

from tolva.errors import UsageError
from tolva.outputs.ranking import ranked
from tolva.outputs.write import write_results

TEXTS = ["=1+1", "{=A1}", "1/1", "SEPT2", "007", "https://example.org", "<r><t>a</r>", "é\x01"]


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    rows = pl.DataFrame({"=name": TEXTS, "probability": [0.25, None] * 4})
    write_results([rows[:3], rows[3:]], tmp_path / "out.xlsx", {"model": {"name": "fast"}})
    sheets = pl.read_excel(tmp_path / "out.xlsx", sheet_id=0)
    assert sheets["results"].with_columns(pl.first().str.strip_chars(" ")).equals(rows)
    assert ("model name", "fast") in sheets["about"].rows()
    markup = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in markup.replace(b"<filter", b"") and b'autoFilter ref="A1:B9"' in markup


def test_more_columns_than_excel_holds_are_refused(tmp_path):
    wide = pl.DataFrame({f"c{at}": [1] for at in range(16_385)})
    with pytest.raises(UsageError, match="16,384 columns"):
        write_results([wide], tmp_path / "out.xlsx", {})


def test_ranking_keeps_what_could_not_be_scored_at_the_end():
    statuses = ["unknown_protein", "scored", "not_missense", "scored"]
    rows = pl.DataFrame({"status": statuses, "probability": [None, 0.1, None, 0.9]})
    (result,) = ranked([rows[:2], rows[2:]])
    assert result.rows() == [("scored", 0.9), ("scored", 0.1), ("unknown_protein", None)]
