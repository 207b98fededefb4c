"""The manual's examples run, and its links and options exist."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import polars as pl
import pytest
import typer.main
from biotite.structure.io import load_structure, save_structure
from distributed import LocalCluster

from tests import manual_files
from tests.plots.test_maps import pdb_text
from tests.reference.conftest import mirror  # noqa: F401
from tests.reference.mirror import place
from tests.reference.test_installing import databases  # noqa: F401
from tests.support import EXAMPLES, program
from tests.training.toy import TINY_NETWORK
from tests.web import servers
from tolva.cli import app
from tolva.home import Home
from tolva.reference.search_engine import archive_name
from tolva.training.overrides import recipe_with
from tolva.training.recipes import RECIPES

CHECKOUT = EXAMPLES.parent
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
# These need a package registry, hours with the development data, or SLURM.
CANNOT_RUN = re.compile(r"^pip |^make |dask_jobqueue", re.M)
# These two pages are for a user with no reference, and have tests of their own.
RUN_AS_THEY_ARE = {("tutorial.md", "sh"), ("python.md", "python")}
SMALL_RECIPES = {
    "standard": TINY_NETWORK,
    "fast": TINY_NETWORK,
    "pon-p2": {"forests": 2, "forests_per_fold": 2, "trees": 5},
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.S | re.M)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return tmp_path


def test_the_tutorial(workplace):
    subprocess.run(["bash", "-e", "-c", "".join(blocks("docs/tutorial.md", "sh"))], check=True)
    assert pl.read_csv("btk.csv")["status"][-1] == "reference_mismatch"
    assert pl.read_parquet("btk.parquet").height == 19 * 659
    assert (
        "R28C" in (workplace / "by_gene.tsv").read_text() + (workplace / "report.html").read_text()
    )


def test_the_python_page(workplace):
    exec("".join(blocks("docs/python.md", "python")), {})
    assert (workplace / "btk-map.html").exists()


def examples(page):
    """Each shell command and each block of Python, in the page's order."""
    fenced = re.findall(r"^```(sh|console|python)\n(.*?)^```", page.read_text(), re.S | re.M)
    for language, text in fenced:
        if (page.name, language) not in RUN_AS_THEY_ARE:
            lines = text.replace("\\\n", "").removeprefix("$ ").replace("\n$ ", "\n").splitlines()
            for each in [text] if language == "python" else filter(None, lines):
                if not CANNOT_RUN.search(each):
                    yield language, each


@pytest.fixture(scope="module")
def lab(tmp_path_factory, language_models):
    for name in "mmseqs", "bcftools", "chromium", "curl":
        program(name)
    root = tmp_path_factory.mktemp("lab")
    home = Home(root / "home", offline=True)
    home.root.mkdir()
    home.language_models.symlink_to(language_models)
    manual_files.write_files(root / "work")
    manual_files.fill_home(home, root / "work")
    return root


@pytest.fixture
def services(databases, tmp_path):  # noqa: F811
    """The mirror, with MMseqs2's archive and BTK's structure too."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as packing:
        (tmp_path / "mmseqs").write_text("#!/bin/sh\n")
        packing.add(tmp_path / "mmseqs", "mmseqs/bin/mmseqs")
    (tmp_path / "btk.pdb").write_text(pdb_text({"A": manual_files.BTK[:170]}))
    save_structure(tmp_path / "btk.cif", load_structure(tmp_path / "btk.pdb"))
    model = {"uniprotAccession": "Q06187", "sequence": manual_files.BTK, "cifUrl": "http://af/btk"}
    databases.files |= {
        place("mmseqs", archive_name()): archive.getvalue(),
        place("alphafold", "Q06187"): json.dumps([model]).encode(),
        "/af/btk": (tmp_path / "btk.cif").read_bytes(),
    }


@pytest.fixture
def localised(home):
    """Puts what the test has in the place of a lab's own addresses, starting it on first use."""
    with ExitStack() as started:

        def cluster():
            quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
            local = LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **quiet)
            return started.enter_context(local).scheduler_address

        @cache
        def server():
            return started.enter_context(servers.Process(home))

        def job():
            name = max(home.jobs.glob("[0-9a-f]*/")).name
            assert servers.ended(server().client, f"/api/jobs/{name}")["state"] == "done"
            return name

        stand_ins = {
            "tcp://head-node:8786": cluster,
            "http://127.0.0.1:8000/api": lambda: f"{server().url}/api",
            "JOB": job,
            "/lab/tolva": lambda: str(home.root),
            "X:101375203 G>A": lambda: "locus:142 C>T",
            "curl ": lambda: "curl --fail --silent ",
        }
        yield lambda text: re.sub("|".join(stand_ins), lambda found: stand_ins[found[0]](), text)


@pytest.mark.usefixtures("services")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name
)
def test_examples_run(page, lab, workplace, localised, tolva, monkeypatch):
    shutil.copytree(lab, workplace, dirs_exist_ok=True, ignore=lambda *_: ["language-models"])
    monkeypatch.chdir(workplace / "work")
    for name, settings in SMALL_RECIPES.items():
        monkeypatch.setitem(RECIPES, name, recipe_with(name, settings))
    # `tolva serve` would not return, so it stops once its settings are checked.
    # The server that curl talks to is a real one.
    monkeypatch.setattr("tolva.web.server.serve", lambda *_: None)
    names = {}
    for language, example in examples(page):
        if language == "python":
            exec(example, names)
            continue
        line = localised(example)
        if not re.match(r"(export |\w+=|tolva )", line) or re.search(r" [|>] ", line):
            subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True)
            continue
        # The shell expands the words; tolva then runs in this process, which saves its imports.
        words = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {line}"], text=True)
        words = words.removeprefix("export\0").split("\0")[:-1]
        while words and "=" in words[0]:
            monkeypatch.setenv(*words.pop(0).split("=", 1))
        if words:
            finished = tolva(*words[1:])
            assert finished.status == 0 and "Scored 0 " not in finished.err, (line, finished.err)
            assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_use_options_that_exist(page):
    text = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", "")
    for line in re.findall(r"^(?:\$ )?tolva ([^|#\n]*)", text, re.M):
        command, words = typer.main.get_command(app), line.split()
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known, line
