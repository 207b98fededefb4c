"""The shipped models on a small made-up reference, searched with MMseqs2."""

import os
import shutil

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.reference.samples import MANE_SUMMARY
from tests.support import example_sequence, fasta_text, program, relatives
from tolva import Predictor, SetupError
from tolva.home import Home
from tolva.reference import building

KINASE = "M" + example_sequence()[400:]
ARGININE = 525 - 400  # the index of BTK's R525, which every relative keeps
SHORTER = "M" + KINASE[11:]
ORPHAN = "MQWHCNPWYHKCMDWFHQNCYWPHMCQFWDHNYCWMHPQ"
ONTOLOGY = (
    "format-version: 1.2\n\n[Term]\nid: GO:0003674\n\n[Term]\nid: GO:0005524\nis_a: GO:0003674\n"
)


@pytest.fixture(scope="module")
def filled(tmp_path_factory, language_models):
    program("mmseqs")
    folder = tmp_path_factory.mktemp("references")
    home = Home(folder / "home", offline=True)
    home.root.mkdir()
    home.language_models.symlink_to(language_models)
    family = relatives(KINASE, np.linspace(0.5, 0.9, 30), fixed={ARGININE})
    mammals = relatives(KINASE, [0.97] * 20, fixed={ARGININE})
    (folder / "mammals").mkdir()
    files = {
        "family.fasta": fasta_text({f"relative{n}": each for n, each in enumerate(family)}),
        "own.fasta": fasta_text({"P99991 GN=KIN": KINASE, "P99991-2 GN=KIN": SHORTER}),
        "go.obo": ONTOLOGY,
        "go.tsv": "P99991\tGO:0005524\n",
        "sites.tsv": f"protein\tfeature\tstart\nP99991\tactive_site\t{ARGININE + 1}\n",
        "mammals/P99991.fasta": fasta_text(
            {"P99991": KINASE} | {f"s{n}": each for n, each in enumerate(mammals)}
        ),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    building.add(home, "family", [folder / "family.fasta"])
    own = [folder / name for name in ("own.fasta", "go.obo", "go.tsv", "sites.tsv", "mammals")]
    building.add(home, "own", own, species="human", homologs=False)
    yield home
    shutil.rmtree(folder)  # an index is large


@pytest.fixture
def linked(home, filled):
    """The same references, with an empty store."""
    home.references.symlink_to(filled.references)
    return home


@pytest.mark.parametrize(("model", "own"), [("fast", ""), ("standard", "language_model,")])
def test_all_installed_evidence_is_used_and_explained(filled, model, own):
    results = Predictor(model, home=filled.root).predict("P99991:R126Q", explain=True)
    row = results.row(0, named=True)
    assert row["evidence"] == f"sequence,{own}homologs,orthologs,go,sites"
    assert (row["class"], row["sequence_id"]) == ("pathogenic", "P99991")
    assert row["homolog_residues"] == row["ortholog_residues"] == "R:100"
    assert row["sites"] == "active_site"
    assert row["effect_homologs"] > 0
    assert row["effect_sites"] > 0
    assert (row["effect_language_model"] is None) == (model == "fast")


def test_leaving_blocks_out_equals_never_having_installed_them(filled):
    without = Predictor(home=filled.root, without="homologs,orthologs,go,sites").scan("P99991")
    bare = Predictor(species="human").scan({"P99991": KINASE})
    assert_frame_equal(without, bare, check_exact=True)


def test_a_search_gives_the_same_alone_and_in_a_batch(filled, linked):
    proteins = {"other": KINASE[50:], "kinase": KINASE, "orphan": ORPHAN}
    batch = Predictor("fast", home=filled.root, threads=2).scan(proteins)
    alone = Predictor("fast", threads=1)
    assert_frame_equal(
        pl.concat(alone.scan({name: proteins[name]}) for name in proteins), batch, check_exact=True
    )
    chosen = batch[::97]
    assert_frame_equal(alone.predict(chosen[:, :2], fasta=proteins), chosen, check_exact=True)
    assert batch["evidence"].unique(maintain_order=True).to_list() == [
        "sequence,homologs",
        "sequence,homologs,orthologs,go,sites",
        "sequence",
    ]
    orphan = batch.filter(protein="orphan")
    assert (set(orphan["status"]), set(orphan["class"])) == ({"scored"}, {"unknown"})


@pytest.mark.parametrize(
    ("species", "relative", "evidence"),
    [
        ("dog", "felis_catus", "sequence,language_model,orthologs"),
        ("dog", "danRer11", "sequence,language_model,homologs"),
        ("tomato", "solanum_tuberosum", "sequence,language_model,homologs"),
    ],
)
def test_only_mammals_count_as_orthologs(home, tmp_path, species, relative, evidence):
    (tmp_path / "aligned").mkdir()
    rows = dict(zip((relative, "second", "third"), relatives(KINASE, [0.9] * 3), strict=True))
    (tmp_path / "aligned/kin.fasta").write_text(fasta_text({"kin": KINASE} | rows))
    (tmp_path / "own.fasta").write_text(fasta_text({"kin": KINASE}))
    files = [tmp_path / "own.fasta", tmp_path / "aligned"]
    building.add(home, "own", files, species=species, homologs=False)
    assert Predictor(species=species).predict("kin:R126Q")["evidence"][0] == evidence


def test_a_change_that_fits_another_isoform_is_named_and_not_scored(filled):
    row = Predictor("fast", home=filled.root).predict("KIN:R116Q").row(0, named=True)
    assert (row["status"], row["probability"]) == ("reference_mismatch", None)
    assert "P99991-2" in row["message"]


def test_the_users_alignment_needs_no_reference_and_is_not_mixed_up_with_another(tmp_path):
    def probability(letter):
        family = relatives(KINASE, [0.8] * 20, fixed={ARGININE})
        family[::2] = [each[:ARGININE] + letter + each[ARGININE + 1 :] for each in family[::2]]
        (tmp_path / "own.a3m").write_text(fasta_text(dict(enumerate([KINASE, *family]))))
        predictor = Predictor("fast", msa=tmp_path / "own.a3m")
        return predictor.predict("R126Q", fasta={"kinase": KINASE})["probability"][0]

    assert probability("Q") < 0.5 < probability("R")


def test_a_missing_search_program_is_an_error(linked, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SetupError, match="apt install mmseqs2"):
        Predictor().predict("P99991:R126Q")


@pytest.mark.parametrize("content", [b"", b"\0" * 5000], ids=["emptied", "truncated"])
def test_a_damaged_index_is_an_error(home, filled, content):
    shutil.copytree(filled.references, home.references, copy_function=os.symlink)
    [index] = home.references.rglob("*.idx")
    index.unlink()
    index.write_bytes(content)
    with pytest.raises(SetupError, match="damaged"):
        Predictor().predict("P99991:R126Q")


def test_go_terms_without_their_ontology_are_left_out_with_a_note(home, tolva, tmp_path):
    files = {"own.fasta": fasta_text({"P99991": KINASE}), "go.tsv": "P99991\tGO:0005524\n"}
    for name, text in (files | {"go.obo": ONTOLOGY}).items():
        (tmp_path / name).write_text(text)
    building.add(home, "ontology", [tmp_path / "go.obo"])
    building.add(home, "own", [tmp_path / name for name in files], homologs=False)
    whole = tolva("predict", "P99991:R126Q")
    assert ",go\t" in whole.out and "ontology" not in whole.err

    assert tolva("reference", "remove", "ontology").status == 0
    lacking = tolva("predict", "P99991:R126Q")
    assert ",go\t" not in lacking.out and "tolva reference install ontology" in lacking.err
    assert "ontology" not in tolva("predict", "P99991:R126Q", "--without", "go").err


def test_a_mane_transcript_with_no_sequence_is_flagged(home, tmp_path):
    files = {
        "proteins.fasta": fasta_text({"P11111": KINASE}),
        "genes.tsv": "hgnc_id\tsymbol\tensembl_gene_id\tuniprot_ids\n"
        "HGNC:1\tKIN1\tENSG00000000001\tP11111\n",
        "mane.tsv": MANE_SUMMARY,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    building.add(home, "own", [tmp_path / name for name in files], species="human", homologs=False)
    results = Predictor().predict("NM_000002.1:R126Q", "P11111:R126Q")
    assert results.select("sequence_id", "flags").rows() == [
        ("P11111", "isoform_assumed"),
        ("P11111", None),
    ]
