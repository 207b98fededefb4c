import gzip
import os
import signal

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.genomics.toy import Gene, vcf_text, write_genome
from tests.support import program
from tests.web.servers import LARGE, PROTEIN, Process, eventually

GENE = Gene()
TOKEN = "0123456789abcdef"
MARKUP = "</script></textarea><img/src=x/onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def server(new_home):
    """It has a genome, and no reference."""
    home = new_home()
    files = write_genome(home.root, GENE)
    options = ("--genome", files["genome"], "--annotation", files["annotation"])
    with Process(home, *options, TOLVA_TOKEN=TOKEN) as server:
        yield server


@pytest.fixture(scope="module")
def context(server):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        context = browser.new_context(base_url=server.url, viewport={"width": 320, "height": 600})
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.goto("/")
        page.get_by_label("Access token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Score variants")
        yield context
        browser.close()


@pytest.fixture
def page(context, server):
    """Fails on any script error, dialog that is not ours, or request to another server."""
    page, faults = context.pages[0], []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda line: "Content Security" in line.text and faults.append(line.text),
        "request": lambda r: r.url.startswith((server.url, "data:", "blob:")) or faults.append(r),
        "dialog": lambda box: box.accept() or box.type == "confirm" or faults.append(box),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    yield page
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not faults


def changes(page):
    return page.locator("#table tbody th")


def check_access(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    found = Axe().run(page, {"exclude": [["#map"]]})
    assert not found.violations_count, found.generate_report()


def press_on(page, locator, key="Enter"):
    """Reaches it with the Tab key alone."""
    for _ in range(40):
        page.keyboard.press("Tab")
        if locator.evaluate("element => element === document.activeElement"):
            return page.keyboard.press(key)
    return pytest.fail("The keyboard does not reach it.")


@pytest.mark.parametrize(
    ("mode", "scored"),
    [("identifier", "5"), ("sequence", "5"), ("genomic", "3"), ("scan", "12,521")],
)
def test_each_example_takes_one_click(page, mode, scored):
    page.goto(f"/?mode={mode}")
    page.get_by_role("button", name="Run an example").click()
    expect(page.locator("option[value=scored]")).to_have_text(f"scored ({scored})")


def test_from_an_error_to_a_variant_and_its_protein_by_keyboard(page):
    page.goto("/?mode=sequence")
    page.locator("#sequences").fill(sequences := f">{MARKUP}\n{PROTEIN}")
    upload = {"name": "mine.txt", "mimeType": "text/plain", "buffer": b"R28C\nK28C\n"}
    page.locator("[name=variants_file]").set_input_files(upload)
    page.locator("#species").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#species-error")).to_contain_text(MARKUP)
    expect(page.locator("#species")).to_be_focused()
    expect(page.locator("#sequences")).to_have_value(sequences)
    check_access(page)
    page.locator("#species").fill("human")
    page.keyboard.press("Enter")
    expect(changes(page)).to_have_text(["R28C", "K28C"])
    expect(page.locator(".reason")).to_contain_text("has R at 28")
    check_access(page)
    press_on(page, page.get_by_role("link", name="R28C"))
    expect(page.locator("h1")).to_have_text(f"{MARKUP} R28C")
    expect(page.locator(".bars tbody tr").first).to_contain_text("Language model")
    check_access(page)
    press_on(page, page.get_by_role("link", name="Every substitution"))
    expect(page.locator("#map .hm image")).to_have_count(2)
    page.get_by_label("From position").fill("20")
    page.keyboard.press("Enter")
    assert page.evaluate("document.getElementById('map').layout.xaxis.range") == [19.5, 50.5]
    check_access(page)


def test_a_position_and_an_uploaded_vcf(page):
    page.goto("/?mode=genomic")
    page.locator("#variants").fill("{}:{} {}>{}".format(*GENE.change(7, "T")))
    page.get_by_role("button", name="Score").click()
    expect(changes(page)).to_have_text(["R3C"])
    page.goto("/?mode=genomic")
    content = gzip.compress(vcf_text([GENE.change(14, "T")]).encode())
    upload = {"name": "calls.vcf.gz", "mimeType": "application/gzip", "buffer": content}
    page.locator("[name=variants_file]").set_input_files(upload)
    page.get_by_role("button", name="Score").click()
    expect(changes(page)).to_have_text(["W5L"])
    with page.expect_download() as download:
        page.get_by_role("link", name="VCF", exact=True).click()
    assert "|W5L|" in download.value.path().read_text()


def test_a_job_is_cancelled_and_another_browsed_at_100_000_rows_and_deleted(page, server):
    fields = LARGE | {"variants": "R28C\n" * 99_998 + "T33P\nK28C"}
    server.client.headers["authorization"] = f"Bearer {TOKEN}"
    first = server.client.post("/api/predict", json=LARGE).json()
    second = server.client.post("/api/predict", json=fields).json()
    os.kill(eventually(lambda: server.workers)[0], signal.SIGSTOP)
    page.goto(first["url"])
    expect(page.locator("progress")).to_be_visible()
    check_access(page)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("h1")).to_have_text("The job was cancelled")
    page.goto(second["url"])
    expect(page.locator("#shown")).to_have_text("100,000 of 100,000 rows, page 1 of 2,000")
    page.get_by_role("link", name="Last").click()
    expect(changes(page).last).to_have_text("K28C")
    for expected in ("K28C", "T33P"):
        page.get_by_role("link", name="Change", exact=True).press("Enter")
        expect(changes(page).first).to_have_text(expected)
    expect(page.locator("#sort-substitution")).to_be_focused()
    page.get_by_label("Search").fill("28")
    expect(page.locator("#shown")).to_contain_text("99,999 of")
    page.locator("[name=show]").select_option("unscored")
    expect(changes(page)).to_have_text(["K28C"])
    page.reload()
    expect(changes(page)).to_have_text(["K28C"])
    page.get_by_role("button", name="Delete now").click()
    expect(page.locator("h1")).to_have_text("Deleted")
    assert page.goto(second["url"]).status == 404
