import json
from urllib.parse import parse_qs

import pytest

from tests.reference import samples
from tests.reference.mirror import place
from tests.reference.samples import KINASE, SHORT_ISOFORM
from tolva.errors import SetupError
from tolva.reference.alphafold import fetch_structure
from tolva.reference.library import References

BATCH = place("uniprot_rest", "accessions")


@pytest.fixture
def uniprot(mirror):
    entries = {
        text.split("AC   ")[1][:6]: text + "//\n" for text in samples.SWISSPROT.split("//\n")[:-1]
    }

    def batch(query):
        asked = parse_qs(query)["accessions"][0].split(",")
        return 200, {}, "".join(entries.get(accession, "") for accession in asked).encode()

    files = {f"{accession}.txt": text.encode() for accession, text in entries.items()}
    files |= {
        "accessions": batch,
        "Q22222.txt": lambda _: (303, {"Location": "P11111.txt?from=Q22222"}, b""),
        "P11111-2.fasta": samples.fasta({"sp|P11111-2|KIN1_HUMAN": SHORT_ISOFORM}).encode(),
        "A0A000AAA0.txt": b"",
        "A0A000AAA1.txt": lambda _: (410, {}, b""),
    }
    mirror.files |= {place("uniprot_rest", name): content for name, content in files.items()}
    return mirror


def test_accessions_are_asked_for_together_and_once(uniprot, online, home, add, caplog):
    add("ontology", samples.ONTOLOGY)
    names = ["p11111", "P33333", "BTK", "mine", "P44444"]
    found = References(online).resolve(names, {"mine": KINASE, "P44444": KINASE})
    assert [path for path, _ in uniprot.requests] == [
        f"{BATCH}?accessions=P11111,P33333&format=txt&size=2"
    ]
    assert "Looking up P11111 and 1 more at UniProt" in caplog.text
    assert found["mine"].entries == ()

    later = References(home)
    protein = later.resolve(["p11111"], {})["p11111"]
    assert protein == found["p11111"] and (protein.sequence, protein.taxon) == (KINASE, 9606)
    assert later.go_terms(protein).tolist() == [1, 2, 3]
    assert (len(later.sites(protein)), later.gene_symbol(protein)) == (5, "KIN1")


def test_merged_isoform_and_deleted_accessions(uniprot, online):
    names = ["Q22222", "P11111-1", "P11111-2", "P11111-7", "A0A000AAA0", "A0A000AAA1", "P99999"]
    merged, first, second, *absent = References(online).resolve(names, {}).values()
    assert (merged.sequence_id, first.sequence, second.sequence) == (
        "P11111",
        KINASE,
        SHORT_ISOFORM,
    )
    reasons = ["does not have it", "no longer in UniProtKB", "no longer in", "does not have it"]
    assert all(reason in found.message for reason, found in zip(reasons, absent, strict=True))


def test_an_entry_of_another_species_is_not_used(uniprot, online):
    assert (
        "Mus musculus" in References(online).resolve(["P33333"], {}, taxon=9606)["P33333"].message
    )


def test_a_failure_is_said_and_not_remembered(uniprot, online, pauses):
    uniprot.faults[BATCH] = [(500, {})] * 3
    references = References(online)
    assert "status 500" in references.resolve(["P11111"], {})["P11111"].message
    assert references.resolve(["P11111"], {})["P11111"].sequence == KINASE
    (online.root / "look-ups/uniprot/P11111.txt").write_text(samples.KINASE_ENTRY[:-40])
    assert References(online).resolve(["P11111"], {})["P11111"].sequence == KINASE


def test_offline_and_installed_accessions_make_no_request(uniprot, online, home, swissprot):
    assert "offline" in References(home).resolve(["P99999"], {})["P99999"].message
    References(online).resolve(["P11111", "Q22222"], {})
    assert uniprot.requests == []


def test_the_structure_is_that_of_the_very_sequence(mirror, online, home):
    models = [
        {"uniprotAccession": name, "sequence": sequence, "cifUrl": f"https://files.example/{name}"}
        for name, sequence in (("P11111-2", SHORT_ISOFORM), ("P11111", KINASE))
    ]
    mirror.files[place("alphafold", "P11111")] = json.dumps(models).encode()
    mirror.files["/files.example/P11111"] = b"_atom_site.id canonical"
    assert fetch_structure("P11111", KINASE, online).read_bytes().endswith(b"canonical")
    assert fetch_structure("P11111", KINASE, home).exists()
    with pytest.raises(SetupError, match="only other sequences"):
        fetch_structure("P11111", samples.HISTONE, online)
    with pytest.raises(SetupError, match="no model"):
        fetch_structure("P33333", KINASE, online)
