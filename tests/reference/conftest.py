import threading
import time

import pytest

from tests.reference import samples
from tests.reference.mirror import Mirror
from tolva.home import Home
from tolva.reference import building
from tolva.reference.library import References


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return written


@pytest.fixture
def add(home, write):
    """Adds texts or paths as one reference, and returns the references as they then are."""

    def added(name, *contents, **options):
        paths = [
            write(f"{name}-{number}", content) if isinstance(content, str) else content
            for number, content in enumerate(contents)
        ]
        building.add(home, name, paths, **{"homologs": False} | options)
        return References(home)

    return added


@pytest.fixture
def swissprot(add):
    return add("swissprot", samples.SWISSPROT, samples.ISOFORMS, samples.ONTOLOGY)


@pytest.fixture
def mirror(monkeypatch):
    server = Mirror()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("TOLVA_MIRROR", server.address)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("TOLVA_OFFLINE")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def online(mirror):
    return Home.locate()


@pytest.fixture
def pauses(monkeypatch):
    """The waits that were asked for, none of which takes any time."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked
