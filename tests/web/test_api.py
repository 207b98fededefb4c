import gzip
import io
import json
import shutil

import anyio
import polars as pl
import pytest
import xlsxwriter

from tests.genomics.toy import Gene, vcf_text, write_genome
from tests.reference.conftest import mirror  # noqa: F401
from tests.reference.mirror import place
from tests.reference.samples import KINASE, SWISSPROT, changed, protein
from tests.web.servers import LARGE, MANY, PROTEIN, SMALL, ended, in_process, submit
from tolva import InputError, Predictor
from tolva.home import Home
from tolva.models.model import SHIPPED
from tolva.web.direct import StoredAnswers, answer_alone
from tolva.web.effort import DIRECT, TooLargeError
from tolva.web.submission import Submission

GENE = Gene()
SEEN_IN_MOUSE = f"{KINASE[29]}30{changed(KINASE, 30)[29]}"
CHANGES = [f"P11111:{SEEN_IN_MOUSE}", "P11111:W999A", "Q99999:A2V", "P11111:M1*", "P11111:M1V"]
CALLS = vcf_text(
    [(*GENE.change(7, "T"), ".", "GT", "0/1"), (*GENE.other_base(13, 9), ".", "GT", "1/1")],
    ["child"],
)


def test_a_small_request_gets_the_answer_of_the_library(lab, lab_home):
    predictor = Predictor(home=lab_home.root)
    expected = predictor.predict(*CHANGES, explain=True).to_dicts()
    assert [row["status"] for row in expected].count("scored") == 2
    for variants in (CHANGES, "\n".join(CHANGES)):
        answer = lab.post("/api/predict", json={"variants": variants, "explain": True}).json()
        assert answer == {"results": expected, "notes": [], "metadata": predictor.metadata()}
    scanned = lab.post("/api/scan", json={"proteins": ["P11111"]}).json()["results"]
    assert scanned == predictor.scan("P11111").to_dicts()


def test_requests_that_wait_together_get_their_own_rows_notes_and_errors(lab):
    engine = lab.app.state.service.engine

    def together(*lists):
        stored, answers = StoredAnswers(engine), {}

        async def ask(number, variants):
            try:
                answers[number] = await stored.answer(Submission(variants=variants))
            except Exception as error:
                answers[number] = error

        async def ask_all():
            async with anyio.create_task_group() as group:
                for pair in enumerate(lists):
                    group.start_soon(ask, *pair)

        anyio.run(ask_all)
        return [answers[number] for number in range(len(lists))]

    plain = [CHANGES[:1], CHANGES[1:], CHANGES[4:], CHANGES[::-1]]
    alone = [answer_alone(engine, Submission(variants=each), DIRECT) for each in plain]
    assert together(*plain) == alone
    assert together(plain[0], plain[2]) == [alone[0], alone[2]]
    assert together(plain[0], [f"P11111:W{900 + n}A" for n in range(9)])[0] == alone[0]
    *same, noted = together(*plain, ["OLD1:M1V"])
    assert same == alone and "OLD1" in json.loads(noted)["notes"][0]
    *same, nameless = together(*plain, ["M1V"])
    assert same == alone and "names no protein" in nameless.message


def test_only_stored_evidence_is_used_in_the_quick_lane(client):
    stored, asked = StoredAnswers(client.app.state.service.engine), Submission(**SMALL)
    with pytest.raises(TooLargeError):
        anyio.run(stored.answer, asked)
    assert client.post("/api/predict", json=SMALL).content == anyio.run(stored.answer, asked)


def test_a_look_up_never_holds_up_the_quick_lane(mirror):  # noqa: F811
    mirror.files[place("uniprot_rest", "accessions")] = SWISSPROT.encode()
    asked = {"variants": ["P11111:M1V"]}
    with in_process(Home.locate()) as client:
        with pytest.raises(TooLargeError):
            anyio.run(StoredAnswers(client.app.state.service.engine).answer, Submission(**asked))
        answer = client.post("/api/predict", json=asked).json()
    assert answer["results"][0]["status"] == "scored" and "Looking up" in answer["notes"][0]


def test_large_requests_become_jobs(lab):
    long = {"variants": "M1V", "sequences": "M" + protein(7, 3001)}
    accepted = lab.post("/api/predict", json=long)
    assert accepted.status_code == 202
    assert lab.delete(accepted.headers["location"]).status_code == 204
    job = lab.post("/api/predict", json=LARGE).headers["location"]
    assert ended(lab, job)["summary"]["statuses"] == {"scored": MANY}
    [small, _] = lab.post("/api/predict", json=SMALL).json()["results"]
    assert lab.get(f"{job}/rows/{MANY}").json()["result"] == small


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"variants": " "}, "variants", "at least one"),
        ({"variants": []}, "variants", "at least one"),
        ({"sequences": "ACGT" * 10}, "sequences", "DNA"),
        ({"sequences": ""}, "variants", "names no protein"),
        ({"species": "martian"}, "species", "not known"),
        ({"model": "best"}, "model", "it has standard"),
        ({"assembly": "GRCh38"}, "assembly", "it has toy"),
        ({"email": "someone@example.org"}, "email", "no mail"),
        ({"genome": "genome.fa"}, "genome", "not permitted"),
        ({"species": "\ud800"}, "species", "valid"),
    ],
)
def test_an_error_names_its_field(lab, change, field, words):
    body, kind = json.dumps(SMALL | change), {"content-type": "application/json"}
    refused = lab.post("/api/predict", content=body, headers=kind)
    assert (refused.status_code, refused.json()["field"]) == (422, field)
    assert words in refused.json()["message"]


def test_no_field_is_read_as_a_path(lab, tmp_path):
    (table := tmp_path / "changes.tsv").write_text(CHANGES[0])
    (fasta := tmp_path / "secret.fasta").write_text(f">secret\n{PROTEIN}\n")
    model = lab.app.state.service.engine.default.model.folder
    for endpoint, request in [
        ("predict", {"variants": str(table)}),
        ("predict", {"variants": [str(table)]}),
        ("predict", SMALL | {"sequences": str(fasta)}),
        ("predict", SMALL | {"model": str(model)}),
        ("scan", {"proteins": [str(fasta)]}),
    ]:
        response = lab.post(f"/api/{endpoint}", json=request)
        assert response.status_code in (200, 422) and '"scored"' not in response.text
    (panel := tmp_path / "panel.txt").write_text(GENE.name)
    request = {"variants": CALLS, "assembly": "toy", "genes": str(panel)}
    assert "none of the panel's genes" in lab.post("/api/predict", json=request).json()["message"]


def test_sorting_filtering_and_paging(lab):
    job = submit(lab, {"mode": "scan", "variants": "P11111, Q99999"})

    def page(**view):
        return lab.get(f"{job}/results", params=view).json()

    everything = pl.read_parquet(lab.get(f"{job}/download/parquet").content)
    best = everything.sort("probability", descending=True, nulls_last=True, maintain_order=True)
    found = page(sort="probability", order="desc", page=3, size=7)
    assert found["results"] == best[14:21].to_dicts()
    assert found["results"] == [everything.row(n - 1, named=True) for n in found["numbers"]]
    assert page(sort="substitution", order="desc")["results"][0]["substitution"][1:4] == "120"
    assert (
        page(search="p11111 m1")["total"] == everything["substitution"].str.starts_with("M1").sum()
    )
    assert page(search=".*")["total"] == 0
    assert [row["protein"] for row in page(show="unscored")["results"]] == ["Q99999"]
    assert page(show="unknown")["total"] == (everything["class"] == "unknown").sum()
    assert page(page=10**30)["numbers"][-1] == everything.height
    assert all(page(sort=column)["total"] == everything.height for column in everything.columns)
    assert page(sort="^.*$")["field"] == "sort"


def test_a_row_opens_to_its_evidence_and_its_protein(lab):
    job = submit(lab, {"variants": "\n".join(CHANGES)})
    variant = lab.get(f"{job}/rows/1").json()
    [explained] = lab.post("/api/predict", json={"variants": CHANGES[:1], "explain": True}).json()[
        "results"
    ]
    assert variant["effects"]["orthologs"] == explained["effect_orthologs"]
    assert "homologs" not in variant["effects"] and variant["sites"] == ["domain"]
    assert variant["columns"]["orthologs"] == [
        {"residue": SEEN_IN_MOUSE[0], "percent": 67},
        {"residue": SEEN_IN_MOUSE[-1], "percent": 33},
    ]
    assert not variant["versions_changed"]
    mapped = lab.get(f"{job}/rows/2/protein").json()
    scanned = lab.post("/api/scan", json={"proteins": ["P11111"]}).json()["results"]
    assert sum(mapped["harmful"]) == [row["class"] for row in scanned].count("pathogenic")
    assert ("domain", 21, 70) in [(s["kind"], s["start"], s["end"]) for s in mapped["sites"]]
    for absent in ("0", "6", "-1", "9" * 30, "3/protein"):
        assert lab.get(f"{job}/rows/{absent}").status_code == 404
    for row in range(1, 6):
        assert lab.get(f"{job.removeprefix('/api')}/rows/{row}").status_code == 200


def test_downloads_equal_the_output_of_the_command_line(lab, lab_home, tolva, tmp_path):
    (tmp_path / "calls.vcf").write_text(CALLS)
    upload = ("calls.vcf.gz", gzip.compress(CALLS.encode()))
    job = submit(lab, {"assembly": "toy", "samples": "true"}, variants_file=upload)
    formats = ended(lab, job)["summary"]["formats"]
    assert formats == ["tsv", "csv", "json", "parquet", "xlsx", "html", "vcf", "vcf.gz"]
    read = {"parquet": lambda data: pl.read_parquet(data).rows(), "vcf.gz": gzip.decompress}
    for suffix in formats:
        downloaded = lab.get(f"{job}/download/{suffix}").content
        if suffix == "html":
            assert b"R3C" in downloaded and b"vcf_line" not in downloaded
        else:
            output = tmp_path / f"out.{suffix}"
            options = ("--assembly=toy", "--samples", "--home", lab_home.root, "-o", output)
            assert tolva("predict", tmp_path / "calls.vcf", *options).status == 0
            content = read.get(suffix, bytes)
            assert content(downloaded) == content(output.read_bytes())
    assert lab.get(f"{submit(lab, SMALL)}/download/vcf").status_code == 404


def test_a_genome_given_to_the_server_is_offered_and_its_place_is_not_told(home, tmp_path):
    with in_process(home, **write_genome(tmp_path, GENE)) as client:
        assert client.get("/api/options").json()["assemblies"] == ["genome.fa"]
        request = {
            "assembly": "genome.fa",
            "variants": ["{}:{} {}>{}".format(*GENE.change(7, "T"))],
        }
        assert (
            client.post("/api/predict", json=request).json()["results"][0]["substitution"] == "R3C"
        )
        refused = client.post("/api/predict", json=request | {"variants": ["other:5 A>C"]})
        assert refused.status_code == 422 and str(tmp_path) not in refused.text


def test_workbooks_are_read_by_a_worker_and_errors_name_the_users_file(lab):
    with xlsxwriter.Workbook(content := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["protein", "change", "<i>"])
        sheet.write_row(1, 0, ["P11111", "M1V", "<b>"])
    job = submit(lab, {"keep_columns": "on"}, variants_file=("a.xlsx", content.getvalue()))
    assert ended(lab, job)["summary"]["statuses"] == {"scored": 1}
    page = lab.get(job.removeprefix("/api"), params={"sort": "<i>"}).text
    assert "&lt;b&gt;" in page and "<i>" not in page

    job = submit(lab, {"species": "human"}, variants_file=("../cut.xlsx", content.getvalue()[:99]))
    error = ended(lab, job)["error"]
    assert error["field"] == "variants" and error["message"].startswith("cut.xlsx is damaged")
    page = lab.get(job.removeprefix("/api")).text
    assert 'id="variants-error"' in page and 'value="human"' in page
    assert lab.get(f"{job}/results").status_code == 409


def test_a_column_named_like_a_pattern_is_kept_sorted_and_downloaded(lab):
    table = f"protein,substitution,*,^p.*$\nP11111,{SEEN_IN_MOUSE},b,1\nP11111,M1V,a,2\n"
    job = submit(lab, {"variants": table, "keep_columns": True})
    rows = lab.get(f"{job}/results", params={"sort": "*_"}).json()["results"]
    assert [(row["*_"], row["^p.*$_"]) for row in rows] == [("a", "2"), ("b", "1")]
    assert pl.read_parquet(lab.get(f"{job}/download/parquet").content)["*_"][0] == "b"
    page = job.removeprefix("/api")
    assert all("^p.*$_" in lab.get(path).text for path in (page, f"{page}/rows/1"))


def test_the_models_on_offer_are_those_that_ship(home, tmp_path, monkeypatch):
    for name in ("standard", "later"):
        shutil.copytree(SHIPPED / "standard", tmp_path / "weights" / name)
    monkeypatch.setattr("tolva.models.model.SHIPPED", tmp_path / "weights")
    with in_process(home) as client:
        assert client.get("/api/options").json()["models"] == ["standard", "later"]
        assert '<option value="later">' in client.get("/").text
        answer = client.post("/api/predict", json=SMALL | {"model": "later"}).json()
    assert answer["metadata"]["model"]["name"] == "later"


def test_a_vcf_is_downloaded_in_pieces_that_keep_records_whole(lab, monkeypatch):
    chrom, position, ref, _ = GENE.change(7, "T")
    others = ",".join(sorted(set("ACGT") - {ref}))
    calls = vcf_text([(chrom, position, ref, others, ".", "GT", "1/2")] * 3, ["child"])
    jobs = [submit(lab, {"variants": calls, "assembly": "toy"}) for _ in range(2)]
    whole = lab.get(f"{jobs[0]}/download/vcf").text
    monkeypatch.setattr("tolva.web.jobs.folder._RECORDS_AT_ONCE", 1)
    assert lab.get(f"{jobs[1]}/download/vcf").text == whole
    assert whole.count("TOLVA=") == 3


def test_a_genome_that_cannot_be_used_stops_the_server_from_starting(home, tmp_path):
    files = write_genome(tmp_path, GENE)
    files["genome"].write_text(">elsewhere\nACGT\n")
    with pytest.raises(InputError, match="share no contig"), in_process(home, **files):
        pass
