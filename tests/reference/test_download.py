import hashlib
import random
import time
from email.utils import formatdate

import pytest

from tolva.errors import SetupError
from tolva.reference.download import Downloader, RemoteFile

ADDRESS, PATH = "https://data.example/file.gz", "/data.example/file.gz"
CONTENT = random.Random(0).randbytes(50_000)


@pytest.fixture
def fetch(mirror, online, tmp_path, pauses):
    mirror.files[PATH] = CONTENT

    def fetched(attempts=3, **published):
        with Downloader(online, attempts=attempts) as downloader:
            return downloader.fetch(RemoteFile(ADDRESS, **published), tmp_path).read_bytes()

    return fetched


def test_a_connection_that_keeps_dropping_goes_on_each_time(mirror, fetch):
    mirror.faults[PATH] = [10_000] * 4
    assert fetch() == CONTENT
    starts = [headers["Range"] for headers in mirror.asked(PATH)]
    assert starts == [None, "bytes=10000-", "bytes=20000-", "bytes=30000-", "bytes=40000-"]


@pytest.mark.parametrize("change", ["none", "new release", "no ranges", "spoiled"])
def test_a_later_run_resumes_only_what_is_still_valid(mirror, fetch, tmp_path, change):
    mirror.faults[PATH] = [10_000]
    with pytest.raises(SetupError, match="what has arrived is kept"):
        fetch(attempts=1)
    if change == "new release":
        mirror.files[PATH] = CONTENT[::-1]
    if change == "spoiled":
        (tmp_path / "file.gz").write_bytes(bytes(10_000))
    mirror.honours_ranges = change != "no ranges"
    md5 = hashlib.md5(CONTENT).hexdigest() if change == "spoiled" else None
    assert fetch(md5=md5) == mirror.files[PATH]
    assert mirror.asked(PATH)[1]["Range"] == "bytes=10000-"
    assert fetch() == mirror.files[PATH]


@pytest.mark.parametrize("published", [{"md5": "0" * 32}, {"size": 7}, {"bsd_sum": 1}])
def test_a_file_that_fails_its_check_is_deleted(fetch, tmp_path, published):
    with pytest.raises(SetupError, match="checksum"):
        fetch(**published)
    assert not (tmp_path / "file.gz").exists()


def test_it_waits_as_long_as_it_is_told(mirror, fetch, pauses):
    date = formatdate(time.time() + 300, usegmt=True)
    mirror.faults[PATH] = [(429, {"Retry-After": "7.5"}), (503, {"Retry-After": date}), (502, {})]
    assert fetch(attempts=4) == CONTENT
    assert pauses == [7.5, pytest.approx(300, abs=100), 4]


def test_a_very_long_wait_is_left_to_the_user(mirror, fetch, pauses):
    mirror.faults[PATH] = [(429, {"Retry-After": "3600"})]
    with pytest.raises(SetupError, match="in 60 minutes"):
        fetch()
    assert pauses == []


def test_a_missing_file_is_not_asked_for_again(mirror, fetch):
    del mirror.files[PATH]
    with pytest.raises(SetupError, match="status 404"):
        fetch()
    assert len(mirror.requests) == 1


def test_redirects_stay_on_the_mirror(mirror, fetch):
    mirror.files["/other.example/moved"] = b"moved"
    mirror.faults[PATH] = [(302, {"Location": "https://other.example/moved"})]
    assert fetch() == b"moved"
    mirror.faults[PATH] = [(302, {"Location": PATH})] * 20
    with pytest.raises(SetupError, match="without end"):
        fetch()


def test_offline_makes_no_request(mirror, tolva):
    finished = tolva("reference", "install", "--offline")
    assert finished.status == 1 and "offline" in finished.err
    assert mirror.requests == []
