import shutil

import pytest

from tests.precompute.lab import HUMAN, PROTEINS, QUICK, add_orthologs, files_of
from tests.reference.samples import changed, fasta
from tests.support import program
from tolva.home import Home
from tolva.reference import building


@pytest.fixture(scope="session")
def search_database(tmp_path_factory):
    program("mmseqs")
    home = Home(tmp_path_factory.mktemp("homologs"))
    relatives = {
        f"relative{name}{step}": changed(sequence, *range(2, 55, step))
        for name, sequence in PROTEINS.items()
        for step in (5, 9)
    }
    (home.root / "relatives.fasta").write_text(fasta(relatives))
    building.add(home, "relatives", [home.root / "relatives.fasta"])
    yield home.references / "relatives"
    shutil.rmtree(home.root)  # an index is large however few its proteins


@pytest.fixture
def proteome(home, tmp_path):
    """The FASTA of proteins that the home knows, with their orthologs."""
    path = tmp_path / "proteome.fasta"
    path.write_text(fasta(HUMAN))
    building.add(home, "proteins", [path], homologs=False)
    add_orthologs(home, tmp_path / "alignments")
    return path


@pytest.fixture
def homologs(home, proteome, search_database):
    (home.references / "relatives").symlink_to(search_database)


@pytest.fixture
def filled(home, proteome, tolva):
    assert tolva("precompute", proteome, *QUICK).status == 0
    return files_of(home.store)


@pytest.fixture
def other_home(home, proteome, tmp_path):
    """Has the same references and weights, and a store of its own."""
    other = Home(tmp_path / "other")
    other.root.mkdir()
    other.references.symlink_to(home.references)
    other.language_models.symlink_to(home.language_models)
    return other
