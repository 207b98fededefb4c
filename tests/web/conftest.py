import pytest

from tests.genomics.toy import Gene, write_genome
from tests.reference.samples import KINASE, SWISSPROT, changed, fasta
from tests.web.servers import in_process
from tolva.home import Home
from tolva.reference import building


@pytest.fixture(scope="session")
def new_home(tmp_path_factory, language_models):
    def made():
        home = Home(tmp_path_factory.mktemp("served"), offline=True)
        home.language_models.symlink_to(language_models)
        return home

    return made


@pytest.fixture(scope="session")
def lab_home(new_home):
    """The kinase P11111 with its sites and orthologs, and the assembly `toy`."""
    home = new_home()
    (home.root / "uniprot.dat").write_text(SWISSPROT)
    building.add(home, "proteins", [home.root / "uniprot.dat"], homologs=False)
    (orthologs := home.root / "orthologs").mkdir()
    rows = {"hg38": KINASE, "mm10": changed(KINASE, 30), "rn6": KINASE}
    (orthologs / "P11111.fasta").write_text(fasta(rows))
    building.add(home, "orthologs", [orthologs], homologs=False)
    building.add(home, "toy", list(write_genome(home.root, Gene()).values()), homologs=False)
    return home


@pytest.fixture(scope="module")
def lab(lab_home):
    with in_process(lab_home) as client:
        yield client


@pytest.fixture
def client(home):
    with in_process(home) as client:
        yield client
