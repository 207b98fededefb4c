"""A kill at any step, a full disk, a second writer, and input that is cut short."""

import gzip
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.precompute.lab import largest_file
from tests.reference.conftest import mirror  # noqa: F401
from tests.reference.samples import KINASE
from tests.reference.test_installing import databases  # noqa: F401
from tests.support import EXAMPLES, fasta_text, program
from tests.training import toy
from tolva import mmseqs
from tolva.files import replacing, replacing_folder
from tolva.home import Home
from tolva.models.model import Model
from tolva.outputs.vcf_index import indexed_bgzf
from tolva.reference.library import References
from tolva.training.steps import kept


@pytest.fixture
def kills(tmp_path_factory):
    """Copies a folder before each step that changes files: what a kill there would leave."""

    @contextmanager
    def watching(folder):
        copies, place = [], tmp_path_factory.mktemp("kills")

        def copying_first(step):
            def run(*arguments, **options):
                copies.append(shutil.copytree(folder, place / str(len(copies)), symlinks=True))
                return step(*arguments, **options)

            return run

        with pytest.MonkeyPatch.context() as patch:
            for name in ("fsync", "rename", "replace", "rmdir", "unlink"):
                patch.setattr(os, name, copying_first(getattr(os, name)))
            yield copies

    return watching


@pytest.mark.usefixtures("databases")
def test_an_installation_killed_at_any_step_is_absent_or_whole_and_resumes(home, tolva, kills):
    program("mmseqs")
    with kills(home.root) as homes:
        assert tolva("reference", "install", "swissprot").status == 0
    whole, found = References(home).versions(), []
    for killed in homes:
        found.append(References(Home(killed)).versions())
        assert tolva("reference", "install", "swissprot", "--home", killed).status == 0
        references = References(Home(killed))
        assert references.resolve(["P11111"], {})["P11111"].sequence == KINASE
        assert mmseqs.checked_index(*references.checked_homolog_folders())
        assert len(list((killed / "references/swissprot").iterdir())) == 2
        assert not list(killed.glob("references/.downloads/*"))
    assert all(each in ({}, whole) for each in found) and {} in found and whole in found


@pytest.mark.parametrize("name", ["out.tsv", "out.parquet", "out.vcf.gz"])
def test_an_output_killed_at_any_step_is_the_old_one_or_the_new(tmp_path, tolva, kills, name):
    (folder := tmp_path / "results").mkdir()
    (folder / name).write_bytes(b"earlier")
    genome = "--genome", EXAMPLES / "locus.fasta", "--annotation", EXAMPLES / "locus.gff3"
    with kills(folder) as folders:
        assert tolva("predict", EXAMPLES / "trio.vcf", *genome, "-o", folder / name).status == 0
    left = {(killed / name).read_bytes() for killed in [*folders, folder]}
    assert left == {b"earlier", (folder / name).read_bytes()} and len(left) == 2


def test_a_table_never_stands_beside_another_run_s_metadata(tmp_path, tolva, kills):
    (folder := tmp_path / "results").mkdir()
    names = "out.tsv", "out.tsv.meta.json"
    for name in names:
        (folder / name).write_bytes(b"earlier")
    with kills(folder) as folders:
        tolva("predict", "R28C", "--fasta", EXAMPLES / "btk.fasta", "-o", folder / names[0])
    states = {
        tuple((killed / name).read_bytes() == b"earlier" for name in names)
        for killed in [*folders, folder]
        if (killed / names[1]).exists()
    }
    assert states == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("records", "spread"), [(20_000, 1), (1_000, 100_000)], ids=["data", "index"]
)
def test_a_full_disk_is_named_by_an_indexed_output(tmp_path, records, spread):
    (output := tmp_path / "out.vcf.gz").write_text("earlier")
    lines = (f"1\t{1 + at * spread}\t.\tA\tC\t.\t.\t.\n" for at in range(records))
    with (
        largest_file(6_000),
        pytest.raises(OSError, match="File too large"),
        indexed_bgzf(output, preset="vcf") as stream,
    ):
        stream.write("".join(lines).encode())
    assert output.read_text() == "earlier" and not list(tmp_path.glob(".*"))


def test_a_kept_step_that_is_cut_short_is_done_again(tmp_path):
    path = tmp_path / "step"
    assert kept(path, lambda: b"first\nresult") == kept(path, bytes) == b"first\nresult"
    path.write_bytes(path.read_bytes()[:-1])
    assert kept(path, lambda: b"second") == b"second"


def test_training_killed_at_any_step_leaves_a_whole_model_in_sight(tmp_path, kills):
    folder = shutil.copytree(toy.SAMPLE_MODEL, tmp_path / "models/mine")
    with kills(folder.parent) as folders:
        toy.train_tiny(toy.WITH_FAMILIES, folder, seed=3, test_share=0)
    versions = {Model(min(killed.glob("mine*"))).manifest.version for killed in folders}
    assert versions == {Model(each).manifest.version for each in (toy.SAMPLE_MODEL, folder)}


def test_an_interruption_between_two_renames_puts_the_old_folder_back(tmp_path, monkeypatch):
    (folder := tmp_path / "models/mine").mkdir(parents=True)
    (folder / "old").touch()
    rename = Path.rename

    def interrupted(source, target):
        if source == scratch:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), replacing_folder(folder) as scratch:
        (scratch / "new").touch()
    assert set(folder.parent.rglob("*")) == {folder, folder / "old"}


def test_of_two_writers_the_last_to_finish_wins_whole(tmp_path):
    path, folder = tmp_path / ("é" * 125 + ".tsv"), tmp_path / "model"
    with replacing(path) as slow, replacing(path) as quick:
        slow.write_text("slow")
        quick.write_text("quick")
    with replacing_folder(folder) as slow, replacing_folder(folder) as quick:
        (slow / "slow").touch()
        (quick / "quick").touch()
    assert (path.read_text(), os.listdir(folder)) == ("slow", ["slow"])  # noqa: PTH208
    assert {each.name for each in tmp_path.iterdir()} == {"home", "model", path.name}


@pytest.mark.parametrize("name", ["out.tsv", "out.csv.gz", "out.json"])
def test_a_full_disk_names_the_output_and_keeps_the_earlier_one(tmp_path, tolva, name):
    (output := tmp_path / name).write_text("earlier")
    (tmp_path / "p.fa").write_text(fasta_text({"p": KINASE}))
    with largest_file(10_000):
        finished = tolva("scan", tmp_path / "p.fa", "-o", output)
    assert finished.status == 1 and f"{output}: File too large" in finished.err
    assert output.read_text() == "earlier" and not list(tmp_path.glob(".*"))


def test_a_full_disk_names_the_model_and_keeps_the_earlier_one(tmp_path):
    folder = shutil.copytree(toy.SAMPLE_MODEL, tmp_path / "mine")
    with largest_file(500_000), pytest.raises(OSError, match=f"{folder}'"):
        toy.train_tiny(toy.WITH_FAMILIES, folder, seed=3, test_share=0)
    assert Model(folder).manifest == Model(toy.SAMPLE_MODEL).manifest
    assert {path.name for path in tmp_path.iterdir()} == {"home", "mine"}


@pytest.mark.parametrize(
    "command",
    [
        "predict btk_variants.tsv.gz --fasta btk.fasta",
        "predict btk_variants.tsv --fasta btk.fasta.gz",
        "predict trio.vcf.gz --genome locus.fasta --annotation locus.gff3",
        "predict trio.vcf --genome locus.fasta.gz --annotation locus.gff3",
        "predict trio.vcf --genome locus.fasta --annotation locus.gff3.gz",
        "scan btk.fasta --msa btk.fasta.gz",
        "precompute btk.fasta.gz",
        "reference add btk.fasta.gz --no-homologs",
        "reference add locus.fasta.gz locus.gff3",
    ],
)
def test_gzipped_input_that_lacks_only_its_last_bytes_is_refused(
    tmp_path, monkeypatch, tolva, command
):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))
    [cut] = (Path(word) for word in command.split() if word.endswith(".gz"))
    cut.write_bytes(gzip.compress(Path(cut.stem).read_bytes())[:-6])
    finished = tolva(*command.split())
    assert (finished.status, finished.out) == (1, "")
    assert f"{cut} is cut short" in finished.err
