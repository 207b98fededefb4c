from typing import NamedTuple

import pytest
from hypothesis import settings

from tolva.cli import main
from tolva.evidence.esm.weights import CHECKPOINTS, converted_graph
from tolva.home import Home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def language_models(tmp_path_factory):
    """The converted 35M model, shared by every test's home."""
    home = Home(tmp_path_factory.mktemp("language-models"))
    converted_graph(CHECKPOINTS["esm2-35m"], home)
    return home.language_models


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, language_models):
    """An empty, offline home. Tests of downloads delete TOLVA_OFFLINE and set a loopback mirror."""
    monkeypatch.setenv("TOLVA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TOLVA_OFFLINE", "1")
    home = Home.locate()
    home.root.mkdir()
    home.language_models.symlink_to(language_models)
    return home


@pytest.fixture
def tolva(capfd):
    """Runs the command line in this process."""

    def run(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        return Finished(status, *capfd.readouterr())

    return run
