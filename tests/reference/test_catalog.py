import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.reference import samples
from tests.reference.samples import HISTONE, KINASE, fasta
from tests.support import program
from tests.test_store import read_only
from tolva.errors import SetupError, TolvaError
from tolva.evidence.homologs.block import HomologBlock
from tolva.home import Home
from tolva.protein import Protein
from tolva.reference import catalog
from tolva.reference.library import References

# Adds a reference in a process that is killed, or whose disk fills, at a chosen point.
INTERRUPTED = """
import os, resource, signal, sys
from tolva.cli import main
from tolva.reference import building, catalog

def die(*arguments, **options):
    os.kill(os.getpid(), signal.SIGKILL)

stage, clear = sys.argv[1], catalog._clear_leftovers
if stage == "reading":
    building.Writer.protein = die
elif stage == "sealing":
    catalog.replacing = die
elif stage == "clearing":
    catalog._clear_leftovers = lambda *arguments: setattr(catalog, "_clear_leftovers", die)
elif stage == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
sys.exit(main(["reference", "add", sys.argv[2], "--name=lab", "--replace", "--no-homologs"]))
"""


def sequence_in(home):
    return References(home).resolve(["a"], {})["a"].sequence


@pytest.mark.parametrize("stage", ["reading", "sealing", "clearing", "full"])
def test_an_interrupted_replacement_leaves_one_whole_version(home, add, write, stage):
    add("lab", fasta({"a": KINASE}))
    command = [sys.executable, "-B", "-c", INTERRUPTED, stage, write("new", fasta({"a": HISTONE}))]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == (1 if stage == "full" else -9)
    assert ("Free some disk space" in finished.stderr) == (stage == "full")
    assert sequence_in(home) == (HISTONE if stage == "clearing" else KINASE)
    add("lab", fasta({"a": HISTONE}), replace=True)
    assert len(list((home.references / "lab").iterdir())) == 2


def test_a_second_writer_is_turned_away(home, add):
    with catalog.writing(home, "lab"), pytest.raises(SetupError, match="Another process"):
        add("lab", fasta({"a": KINASE}))


def test_a_reader_keeps_its_version_through_a_replacement(add):
    before = add("lab", fasta({"a": KINASE}))
    after = add("lab", fasta({"a": HISTONE}), replace=True)
    assert before.resolve(["a"], {})["a"].sequence == KINASE
    assert before.versions() != after.versions()
    assert add("lab", fasta({"a": KINASE}), replace=True).versions() == before.versions()


@pytest.mark.parametrize("damage", ["tables cut", "tables zeroed", "tables gone", "manifest cut"])
def test_damage_is_an_error_and_can_be_removed(home, add, tolva, damage):
    add("lab", fasta({"a": KINASE}))
    [path] = home.references.rglob("tables.sqlite" if "tables" in damage else "manifest.json")
    content = path.read_bytes()
    path.write_bytes(bytes(len(content)) if "zeroed" in damage else content[:-10])
    if "gone" in damage:
        path.unlink()
    with pytest.raises(SetupError, match="lab is damaged"):
        sequence_in(home)
    assert tolva("reference", "remove", "lab").status == 0
    assert References(home).versions() == {}


def test_the_first_format_still_opens_and_a_newer_one_is_refused(home):
    shutil.copytree(Path(__file__).parent / "format-1", home.references / "sample")
    references = References(home)
    protein = references.resolve(["KIN1"], {}, taxon=9606)["KIN1"]
    assert protein.sequence == samples.SHORT_ISOFORM
    assert references.go_terms(protein).tolist() == [1, 2, 3]
    assert len(references.sites(protein)) == 5
    assert references.orthologs(protein).species == ("mm10",)
    path = home.references / "sample" / "manifest.json"
    path.write_text(json.dumps({"format": catalog.FORMAT + 1}))
    with pytest.raises(SetupError, match="Upgrade tolva"):
        References(home)


def test_reading_writes_nothing(home, swissprot):
    def state():
        return {path: path.stat().st_mtime_ns for path in home.root.rglob("*")}

    before = state()
    references = References(home)
    assert references.sites(references.resolve(["P11111"], {})["P11111"])
    assert state() == before


def test_add_list_and_remove(home, tolva, write):
    path = write("My Moss.v1.fa.gz", samples.packed(fasta({"a": KINASE})))
    adding = "reference", "add", path, "--no-homologs"
    assert "Added my-moss: 1 proteins" in tolva(*adding).err
    assert "--replace" in tolva(*adding).err
    assert tolva(*adding, "--name", "../outside").status == 2
    assert References(home).versions()["my-moss"] in tolva("reference", "list").out
    assert "Installed: my-moss" in tolva("reference", "remove", "moss").err
    assert tolva("reference", "remove", "..").status == 2
    assert tolva("reference", "remove", "My-Moss").status == 0
    assert "holds no reference" in tolva("reference", "list").err


def test_a_linked_reference_is_never_changed_through_its_link(home, add, tolva, write):
    add("lab", fasta({"a": KINASE}))
    (home.references / "link").symlink_to(home.references / "lab")
    path = write("new", fasta({"a": HISTONE}))
    assert tolva("reference", "add", path, "--name=link", "--replace", "--no-homologs").status == 2
    assert tolva("reference", "remove", "link").status == 0
    assert sequence_in(home) == KINASE


def test_a_local_assembly(add):
    references = add("hg38", samples.GENOME, samples.ANNOTATION)
    assembly = references.assembly("GRCh38")
    assert assembly.taxon == 9606 and Path(f"{assembly.genome}.gzi").exists()
    assembly.genome.write_bytes(b"")
    with pytest.raises(SetupError, match="damaged"):
        references.assembly("GRCh38")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("dear colleague\n", "no format"),
        (samples.SWISSPROT[:-30], "middle of an entry"),
        (fasta({"a": KINASE, "A": HISTONE}), "two different sequences"),
        (samples.ONTOLOGY.replace("id: GO:0000001", "id: GO:0000009"), "lacks it"),
        (samples.gaf(("a", "a", "", 1, "", 1))[:-30], "line 2"),
        ("##gff-version 3\nP11111\tUniProtKB\tChain\t1\t9\t.\t.\t.\t\n", "as Text"),
        (samples.ANNOTATION, "one genome FASTA and one annotation"),
    ],
)
def test_bad_files_are_refused_and_leave_nothing(home, add, content, message):
    with pytest.raises(TolvaError, match=message):
        add("lab", content)
    assert not (home.references / "lab").exists()


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(
        [
            samples.KINASE_ENTRY,
            samples.ISOFORMS,
            samples.ONTOLOGY,
            samples.MANE_SUMMARY,
            samples.gaf(("a", "a", "", 1, "", 1)),
            samples.ucsc("T1", {"hg38": "MKVZ", "mm10": "MK-Z"}, 2),
            samples.ucsc("T1", {"hg38": "ATGAAATAA", "mm10": "ATGAAGTAA"}, 4),
            fasta({"a": "MK-VL", "b": "MKAVL"}),
            "protein\tfeature\tstart\tend\na\tdomain\t1\t5\n",
            "a\tGO:0000001\nb\tGO:0000002\n",
        ]
    ),
    st.floats(0, 1),
    st.integers(0, 30),
    st.text("\n\t >-;0é9/", max_size=3),
)
def test_a_mangled_file_is_read_or_refused_in_words(home, add, text, place, cut, inserted):
    at = int(place * len(text))
    try:
        references = add("lab", text[:at] + inserted + text[at + cut :], replace=True)
    except TolvaError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert "lab" in references.versions()


def test_a_link_to_a_missing_disk_is_an_error_not_an_absent_reference(home, tmp_path, tolva):
    home.references.mkdir(parents=True)
    (home.references / "swissprot").symlink_to(tmp_path / "unmounted")
    with pytest.raises(SetupError, match="swissprot is damaged"):
        References(home)
    assert tolva("reference", "remove", "swissprot").status == 0
    assert References(home).versions() == {}


def test_any_truncated_file_of_a_search_index_is_damage(home, add, tolva):
    program("mmseqs")
    block = HomologBlock(add("lab", fasta({"a": KINASE, "b": HISTONE}), homologs=True), home, {})
    for path in list(block.databases[0].folder.iterdir()):
        content = path.read_bytes()
        path.write_bytes(content[:-2])
        with pytest.raises(SetupError, match="lab is damaged"):
            block.compute([Protein("p", KINASE)])
        assert "lab is damaged" in tolva("reference", "list").err
        path.write_bytes(content)
    add("lab", fasta({"a": HISTONE}), replace=True)
    with pytest.raises(SetupError, match="lab was replaced or removed while"):
        block.compute([Protein("p", KINASE)])


def test_a_read_only_home_is_read_and_refuses_changes_in_one_line(home, add, tolva, write):
    add("lab", fasta({"a": KINASE}))
    changes = ("remove", "lab"), ("add", write("new", fasta({"a": HISTONE})), "--no-homologs")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(home.references, Path(folder, "references"))
        with read_only(Path(folder)):
            refusals = [tolva("reference", *change, "--home", folder) for change in changes]
            assert sequence_in(Home(Path(folder))) == KINASE
    for finished in refusals:
        assert finished.status == 1 and finished.err.endswith(": Permission denied\n")
