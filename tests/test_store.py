import logging
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from tests.precompute.lab import largest_file
from tolva import SetupError
from tolva.store import Store, pack, unpack

SAMPLE = Path(__file__).with_name("store-format-1")
SHELF, KEY, OTHER_KEY = "sample-1", "0123456789abcdef" * 2, "f" * 32
ROWS = np.arange(60, dtype=np.uint8).reshape(20, 3)
NOBODY = 65534


def holds_rows(store, key=KEY):
    return np.array_equal(store.read(SHELF, key, ROWS.shape), ROWS)


@contextmanager
def read_only(folder):
    for path in folder, *folder.rglob("*"):
        path.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or NOBODY)  # root may write anywhere
    try:
        yield
    finally:
        os.seteuid(user)


def test_a_store_of_format_1_is_read():
    assert holds_rows(Store(SAMPLE))


def test_a_newer_format_is_refused(home, tmp_path, monkeypatch):
    (tmp_path / "format").write_text("2\n")
    with pytest.raises(SetupError, match=r"format '2'.*Upgrade"):
        Store(tmp_path)
    monkeypatch.setenv("TOLVA_SHARED_STORE", str(tmp_path))
    with pytest.raises(SetupError, match=r"format '2'.*Upgrade"):
        holds_rows(Store(home.store))


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=40)), st.data())
def test_a_changed_byte_never_gives_other_content(rows, data):
    frame = bytearray(pack(rows))
    assert unpack(bytes(frame)) == rows.tobytes()
    frame[data.draw(st.integers(0, len(frame) - 1))] ^= data.draw(st.integers(1, 255))
    assert unpack(bytes(frame)) in (None, rows.tobytes())


def test_an_entry_that_is_not_whole_counts_as_absent(home):
    store, frame = Store(home.store), pack(ROWS)
    wrong = [frame + b"x", pack(ROWS[1:]), zstandard.compress(ROWS.tobytes())]
    for content in [frame[:length] for length in range(len(frame))] + wrong:
        store.write_frame(SHELF, KEY, content)
        assert store.read(SHELF, KEY, ROWS.shape) is None
    store.write(SHELF, KEY, ROWS)
    assert holds_rows(store)


def test_a_full_disk_costs_a_prediction_nothing(home, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("tolva"), "handlers", [])  # captured stderr is a file
    store = Store(home.store)
    store.write(SHELF, KEY, ROWS)
    with largest_file(10):
        store.write(SHELF, KEY, ROWS)
        store.write(SHELF, OTHER_KEY, ROWS)
    assert caplog.text.count("run out of disk space") == 1
    assert holds_rows(store)
    assert {path.name for path in home.store.rglob("*") if path.is_file()} == {"format", KEY}


def test_a_read_only_store_is_read_and_left_alone():
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        store.write(SHELF, KEY, ROWS)
        with read_only(store.root):
            store.write(SHELF, OTHER_KEY, ROWS)
            assert holds_rows(store)
            assert not holds_rows(store, OTHER_KEY)
            with pytest.raises(SetupError, match="is read-only"):
                store.write_frame(SHELF, OTHER_KEY, pack(ROWS))


def test_a_reader_beside_two_writers_sees_whole_entries(home):
    Store(home.store).write(SHELF, KEY, ROWS)

    def rewrite():
        for _ in range(100):
            Store(home.store).write_frame(SHELF, KEY, pack(ROWS))

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(rewrite) for _ in range(2)]
        assert all(holds_rows(Store(home.store)) for _ in range(300))
    assert [writer.exception() for writer in writers] == [None, None]


def test_shared_stores_are_read_and_never_written(home, tmp_path, monkeypatch):
    damaged = Store(tmp_path / "damaged")
    damaged.write_frame(SHELF, KEY, b"")
    monkeypatch.setenv("TOLVA_SHARED_STORE", f"{damaged.root}{os.pathsep}{SAMPLE}")
    store = Store(home.store)
    assert holds_rows(store)
    store.write(SHELF, OTHER_KEY, ROWS)
    assert [path.name for path in home.store.glob("*/*/*")] == [OTHER_KEY]
    assert [path.name for path in damaged.root.glob("*/*/*")] == [KEY]


def test_a_shared_store_that_is_not_there_is_an_error(home, tmp_path, monkeypatch):
    monkeypatch.setenv("TOLVA_SHARED_STORE", str(tmp_path / "unmounted"))
    with pytest.raises(SetupError, match="is not a store"):
        holds_rows(Store(home.store))


def test_a_truncated_format_file_is_not_taken_for_a_newer_format(tmp_path):
    (tmp_path / "format").touch()
    with pytest.raises(SetupError, match=r"damaged\. It should hold the number 1"):
        Store(tmp_path)
