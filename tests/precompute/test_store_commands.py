import gzip
import os
import subprocess
from zipfile import ZipFile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.genomics.toy import Gene, vcf_text, write_genome
from tests.precompute.lab import PROTEINS, QUICK, add_orthologs, files_of, run_until_killed
from tests.support import program
from tolva import predict, scan
from tolva.outputs.vcf_index import indexed_bgzf
from tolva.store import Store

KEY = "ab" * 16


@pytest.fixture
def archive(filled, tmp_path, tolva):
    assert tolva("store", "export", tmp_path / "lab.zip").status == 0
    return tmp_path / "lab.zip"


def rewritten(archive, changes):
    with ZipFile(archive) as source:
        members = {name: source.read(name) for name in source.namelist()} | changes
    with ZipFile(archive, "w") as target:
        for name, content in members.items():
            target.writestr(name, content)
    return archive


def test_an_import_gives_the_exported_entries(archive, filled, other_home, tolva):
    command = "store", "import", archive, "--home", other_home.root
    run_until_killed("os.rename", "orthologs-", 3, *command)
    assert tolva(*command).err == "Entries added: 6. Stored already: 2.\n"
    assert files_of(other_home.store) == filled


def test_an_import_from_other_references_says_so(archive, tmp_path, tolva):
    finished = tolva("store", "import", archive, "--home", tmp_path / "bare")
    assert "8 came from other references" in finished.err


def test_an_export_can_hold_some_proteins_only(filled, tmp_path, tolva):
    assert tolva("store", "export", tmp_path / "two.zip", "P00001", "P00002").status == 0
    with ZipFile(tmp_path / "two.zip") as written:
        assert len(written.namelist()) == 1 + 2


def test_an_export_destroys_nothing(archive, proteome, tolva):
    before = archive.read_bytes(), proteome.read_bytes()
    run_until_killed("open", "orthologs-", 3, "store", "export", archive)
    assert tolva("store", "export", proteome).status == 2
    assert (archive.read_bytes(), proteome.read_bytes()) == before


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"../outside": b""}, "no entry"),
        ({f"../ab/{KEY}": b""}, "no entry"),
        ({f"/orthologs-1/ab/{KEY}": b""}, "no entry"),
        ({f"orthologs-1/../../{KEY}": b""}, "no entry"),
        ({"format": b"2\n"}, "Upgrade tolva"),
    ],
)
def test_a_foreign_archive_adds_nothing(archive, other_home, tolva, changes, cause):
    finished = tolva("store", "import", rewritten(archive, changes), "--home", other_home.root)
    assert finished.status == 1
    assert cause in finished.err
    assert not other_home.store.exists()


def test_a_truncated_archive_is_refused(archive, other_home, tolva):
    archive.write_bytes(archive.read_bytes()[:-30])
    assert "cut short" in tolva("store", "import", archive, "--home", other_home.root).err


def test_damaged_members_are_left_out(archive, filled, other_home, tolva):
    first, second, *_ = filled
    content = rewritten(archive, {first: filled[first][:-1]}).read_bytes()
    archive.write_bytes(content.replace(filled[second], filled[second][::-1]))
    finished = tolva("store", "import", archive, "--home", other_home.root)
    assert finished.status == 1
    del filled[first], filled[second]
    assert files_of(other_home.store) == filled


def test_a_shared_store_spares_the_work(home, other_home, proteome, filled, tolva, monkeypatch):
    expected = tolva("scan", proteome, *QUICK).out
    monkeypatch.setenv("TOLVA_SHARED_STORE", str(home.store))
    monkeypatch.setenv("TOLVA_HOME", str(other_home.root))
    assert tolva("scan", proteome, *QUICK).out == expected
    assert "Stored already: 8." in tolva("precompute", proteome, *QUICK).err
    assert str(home.store) in tolva("store", "list").out
    assert not other_home.store.exists()


def test_prune_removes_the_stale_and_nothing_else(home, proteome, homologs, tmp_path, tolva):
    tolva("precompute", proteome, *QUICK)
    add_orthologs(home, tmp_path / "newer", position=8)
    outdated = files_of(home.store)
    tolva("precompute", proteome)
    wanted = {name: frame for name, frame in files_of(home.store).items() if name not in outdated}
    assert len(wanted) == 3 * len(PROTEINS)
    Store(home.store).write_frame("homologs-1-000000000000", KEY, b"old")
    folder = (home.store / min(wanted)).parent
    abandoned, running, notes = (folder / name for name in (".partial-a", ".partial-b", "notes"))
    for path in abandoned, running, notes:
        path.touch()
    os.utime(abandoned, (0, 0))
    listed = [line.split()[:3] for line in tolva("store", "list").out.splitlines()]
    assert ["orthologs-1", "16", "8"] in listed

    assert "would be removed: 10 " in tolva("store", "prune", "--dry-run").err
    assert "removed: 10 " in tolva("store", "prune").err
    assert files_of(home.store) == wanted
    assert [path.exists() for path in (abandoned, running, notes)] == [False, True, True]
    assert not (home.store / "homologs-1-000000000000").exists()


def test_prune_refuses_while_references_are_unmounted(home, filled, tmp_path, tolva):
    (home.references / "orthologs").rename(tmp_path / "away")
    (home.references / "orthologs").symlink_to(tmp_path / "mount")
    assert tolva("store", "prune").status == 1
    assert files_of(home.store) == filled


def test_scores_of_a_proteome_equal_a_scan(proteome, tmp_path, tolva):
    assert tolva("store", "scores", "human", *QUICK, "-o", tmp_path / "all.parquet").status == 0
    expected = scan(proteome, model="fast", without="homologs")
    assert_frame_equal(pl.read_parquet(tmp_path / "all.parquet"), expected)


def test_bcftools_annotates_from_the_snv_table(tmp_path, tolva):
    gene, table, calls = Gene(), tmp_path / "snvs.tsv.gz", tmp_path / "calls.vcf.gz"
    files = write_genome(tmp_path, gene)
    genome = "--genome", files["genome"], "--annotation", files["annotation"]
    assert tolva("store", "snvs", "-o", table).status == 2
    assert tolva("store", "snvs", *genome, "-o", table).status == 0
    assert b"\tR3C\t" in gzip.decompress(table.read_bytes())
    declared = '##INFO=<ID=P,Number=A,Type=Float,Description="">\n##contig=<ID=chr1>\n'
    text = vcf_text([gene.change(7, "T")], header=f"##fileformat=VCFv4.2\n{declared}")
    with indexed_bgzf(calls, preset="vcf") as stream:
        stream.write(text.encode())
    command = [program("bcftools"), "annotate", "-a", table, "-c", "CHROM,POS,REF,ALT,P", calls]
    annotated = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    expected = predict(calls, **files)["probability"].item()
    assert float(annotated.rpartition("P=")[2]) == pytest.approx(expected)
