import csv
import gzip
import io
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolva.errors import InputError, UsageError
from tolva.outputs.delimited import write_csv, write_tsv
from tolva.outputs.parquet import write_parquet
from tolva.outputs.summary import Tally
from tolva.outputs.write import check_output, write_results

ROWS = pl.DataFrame(
    {
        "protein": ['a, "b"', "é", "c"],
        "probability": [0.0001, None, 1.0],
        "status": ["scored", "unreadable", "scored"],
        "message": [None, "Not a change.", None],
    }
)
SUFFIXES = [".tsv", ".CSV", ".tsv.gz", ".json", ".parquet"]


def read_back(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path), json.loads(pl.read_parquet_metadata(path)["tolva"])
    if path.suffix == ".json":
        whole = json.loads(path.read_text())
        return pl.DataFrame(whole["results"]), whole["metadata"]
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rows = pl.read_csv(text, separator="\t" if ".tsv" in path.name else ",")
    return rows, json.loads(Path(f"{path}.meta.json").read_text())


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_batches_read_back_as_one_table(suffix, folder):
    frames = [ROWS[:0], ROWS[:1].cast({"status": pl.Enum(["scored"])}), ROWS[1:]]
    write_results(frames, folder / f"a{suffix}", {"model": "m"})
    rows, metadata = read_back(folder / f"a{suffix}")
    assert rows.equals(ROWS)
    assert metadata == {"format_version": 1, "model": "m"}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("failure", [InputError, KeyboardInterrupt])
def test_a_failed_run_leaves_the_earlier_output(suffix, failure, folder):
    def failing():
        yield ROWS[:1]
        raise failure

    write_results([ROWS], folder / f"a{suffix}", {"run": 1})
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(failure):
        write_results(failing(), folder / f"a{suffix}", {"run": 2})
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_parquet_on_a_full_disk_is_a_system_error():
    class Full(io.BytesIO):
        def write(self, content):
            raise OSError(28, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        write_parquet(iter([ROWS] * 50), Full(), dict)


@given(st.text(' =+-@\t\r\n",1A(', min_size=1), st.sampled_from([pl.String, pl.Categorical]))
def test_text_is_never_a_formula_and_keeps_to_its_cell(text, kind):
    for write, separator in ((write_csv, ","), (write_tsv, "\t")):
        stream = io.BytesIO()
        write(iter([pl.DataFrame([pl.Series(text, [text + "A"], kind)])]), stream, dict)
        (name,), (cell,) = csv.reader(stream.getvalue().decode().splitlines(), delimiter=separator)
        assert not cell.lstrip().startswith(tuple("=+-@"))
        assert not name.lstrip().startswith(tuple("=@"))
        assert cell.removeprefix("'").split() == (text + "A").split()


def test_carried_numbers_stay_numbers(capfd):
    write_results([pl.DataFrame({"x": ["-0.5", "-", "+1e-3", "-1+A1"]})], None, {})
    assert capfd.readouterr().out == "x\n-0.5\n-\n+1e-3\n'-1+A1\n"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.docx", "suffix"), ("a.parquet.gz", "suffix"), ("no/a.tsv", "no folder"), ("", "a folder")],
)
def test_impossible_outputs_are_refused_beforehand(name, cause, folder):
    with pytest.raises(UsageError, match=cause):
        check_output(folder / name)


def test_pipes_are_written_in_place(folder, capfd):
    write_results([ROWS], Path("/dev/stdout"), {})
    os.mkfifo(folder / "pipe")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit((folder / "pipe").read_text)
        write_results([ROWS], folder / "pipe", {})
    assert received.result() == capfd.readouterr().out == ROWS.write_csv(separator="\t")
    assert [path.is_fifo() for path in folder.iterdir()] == [True]


def test_a_reader_that_stops_early_ends_the_run_quietly():
    script = (
        "import itertools, polars; from tolva.outputs.summary import Tally;"
        "from tolva.outputs.write import write_results; tally = Tally();"
        "frames = itertools.repeat(polars.DataFrame({'status': ['scored']}));"
        "write_results(tally.count(frames), None, {}); tally.report()"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as run:
        assert run.stdout.readline() == b"status\n"
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


def write_and_report(frames, path, metadata):
    tally = Tally()
    write_results(tally.count(frames), path, metadata)
    tally.report()


def test_unscored_rows_are_counted_and_still_written(folder, caplog):
    write_and_report([ROWS, ROWS], folder / "a.tsv", {})
    assert "Scored 4 of 6 rows. Not scored: 2 unreadable." in caplog.text
    with pytest.raises(InputError, match=r"\(1 unreadable\). Not a change"):
        write_and_report([ROWS[1]], folder / "a.tsv", {})
    assert read_back(folder / "a.tsv")[0]["status"].to_list() == ["unreadable"]
