"""The manual's examples run, and its links and options exist."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import typer.main

from tests.support import EXAMPLES
from tolva.cli import app

CHECKOUT = EXAMPLES.parent
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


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
