"""The HTML report, in a real browser."""

import os
from itertools import repeat

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import EXAMPLES, program
from tolva import UsageError
from tolva.outputs.write import write_results
from tolva.plots import html_report

MARKUP = '</script><img src=x onerror="document.title=1"><a href="x">&amp;'


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        yield browser.new_page(offline=True)


def results(count):
    """A scan of three residues, then `count` scattered rows, then one that was not scored."""
    scan = [f"A{position}{new}" for position in (1, 2, 3) for new in "CDEFGHIKLMNPQRSTVWY"]
    probability = pl.col("probability")
    scored = pl.DataFrame(
        {
            "protein": [MARKUP] * len(scan) + ["p"] * count,
            "substitution": scan + [f"R{position + 9}C" for position in range(count)],
            "probability": np.linspace(0.9, 0.1, len(scan) + count).round(6),
        }
    ).with_columns(
        pl.when(probability > 0.5)
        .then(pl.lit("pathogenic"))
        .otherwise(pl.lit("neutral"))
        .alias("class"),
        status=pl.lit("scored"),
        sequence_id="protein",
    )
    refused = pl.DataFrame({"protein": "q", "status": "unknown_protein", MARKUP: MARKUP})
    return pl.concat([scored, refused], how="diagonal")


def test_100_000_rows_sort_filter_and_page_and_text_stays_text(tmp_path, page):
    path, rows = tmp_path / "report.html", results(99_942)
    write_results(rows.iter_slices(30_000), path, {"model": {"name": MARKUP}})
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(path.as_uri())
    place, cells = page.locator("#place"), page.locator("#results td")
    expect(place).to_have_text("Rows 1 to 25 of 100,000", timeout=60_000)
    assert cells.first.text_content() == MARKUP
    assert "not scored: unknown_protein\t1" in page.inner_text("#summary")

    page.get_by_role("button", name="probability").click()
    assert cells.nth(2).text_content() == "0.1"
    page.fill("#search", "p r10")
    page.get_by_role("button", name="substitution").click()
    assert [cells.nth(at).text_content() for at in (1, 8)] == ["R10C", "R100C"]
    page.click("#next")
    assert place.text_content() == "Rows 26 to 50 of 1,111"
    page.fill("#search", "")
    page.select_option("#show", "unknown_protein")
    assert cells.all_text_contents() == ["q", "", "", "", "unknown_protein", "", MARKUP]

    page.locator("figure").nth(1).scroll_into_view_if_needed()
    expect(page.locator("figure").nth(1).locator(".gtitle")).to_have_text(MARKUP, timeout=60_000)
    assert page.locator("img, a[href=x]").count() == 0
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [path.as_uri()]
    assert (page.title(), errors) == ("tolva predictions", [])


def test_a_trio_shows_gene_place_prediction_and_genotypes_without_scrolling(tolva, tmp_path, page):
    vcf, path = tmp_path / "trio.vcf", tmp_path / "trio.html"
    misfit = "locus\t800\t.\tN\tT\t.\tPASS\t.\tGT\t0/1\t0/1\t0/0\n"
    vcf.write_text((EXAMPLES / "trio.vcf").read_text() + misfit)
    genome = ["--genome", EXAMPLES / "locus.fasta", "--annotation", EXAMPLES / "locus.gff3"]
    assert tolva("predict", vcf, *genome, "--samples", "-o", path).status == 0
    page.goto(path.as_uri())
    expect(page.locator("#place")).to_have_text("Rows 1 to 4 of 4", timeout=60_000)
    for name in ("gene", "pos", "class", "child_genotype", "father_genotype"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    page.select_option("#show", label="all scored rows")
    assert page.locator("#results tbody tr").count() == 2


def test_a_panel_and_its_gaps_head_the_report(tolva, tmp_path):
    genome = "--genome", EXAMPLES / "locus.fasta", "--annotation", EXAMPLES / "locus.gff3"
    report = tmp_path / "report.html"
    tolva("predict", EXAMPLES / "trio.vcf", *genome, "--genes", "BTK,ABSENT1", "-o", report)
    head = report.read_text().partition('id="summary"')[0]
    assert "panel are reported: BTK, ABSENT1" in head
    assert "ABSENT1" in head.partition('role="note"')[2]


def test_a_report_of_nothing_scored_gives_the_reasons(tolva, tmp_path):
    assert tolva("predict", "NOSUCH:R28C", "-o", tmp_path / "a.html").status == 1
    assert "not scored: unknown_protein" in (tmp_path / "a.html").read_text()


def test_too_many_rows_are_refused_before_they_are_all_made(tmp_path, monkeypatch):
    monkeypatch.setattr(html_report, "MAXIMUM_ROWS", 100)
    with pytest.raises(UsageError, match="at most 100 rows"):
        write_results(repeat(results(1)), tmp_path / "a.html", {})
    assert not (tmp_path / "a.html").exists()
