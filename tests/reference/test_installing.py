import hashlib
import io
import json
import shutil
import tarfile

import pysam
import pytest

from tests.reference import samples
from tests.reference.mirror import place
from tests.reference.samples import KINASE, MOUSE_KINASE, SHORT_ISOFORM, cdna, fasta, packed
from tests.support import program
from tolva import mmseqs
from tolva.errors import SetupError
from tolva.reference.library import References
from tolva.reference.search_engine import archive_name

UCSC_RESIDUES = "knownCanonical.multiz100way.exonAA.fa.gz"


def bsd_sum(content):
    total = 0
    for byte in content:
        total = ((total >> 1) + ((total & 1) << 15) + byte) & 0xFFFF
    return total


def serve_ensembl(mirror, folder, files):
    files = {name: packed(text) for name, text in files.items()}
    listing = "".join(f"{bsd_sum(content):05d}     1 {name}\n" for name, content in files.items())
    mirror.files |= {folder + name: content for name, content in files.items()}
    mirror.files[f"{folder}CHECKSUMS"] = listing.encode()


@pytest.fixture
def databases(mirror):
    uniprot = {
        "uniprot_sprot.dat.gz": packed(samples.SWISSPROT),
        "uniprot_sprot_varsplic.fasta.gz": packed(samples.ISOFORMS),
    }
    listed = "".join(
        f'<file name="{name}"><size>{len(content)}</size><verification><hash type="md5">'
        f"{hashlib.md5(content).hexdigest()}</hash></verification></file>"
        for name, content in uniprot.items()
    )
    uniprot["RELEASE.metalink"] = (
        '<metalink xmlns="http://www.metalinker.org/" version="3.0"><version>2026_02</version>'
        f"<files>{listed}</files></metalink>"
    ).encode()
    rows = {"hg38": KINASE + "Z", "mm10": MOUSE_KINASE + "Z"}
    mirror.files |= {place("uniprot", name): content for name, content in uniprot.items()}
    mirror.files |= {
        place("ontology", "go-basic.obo"): lambda _: (
            302,
            {"Location": "https://go.example/o"},
            b"",
        ),
        "/go.example/o": samples.ONTOLOGY.encode(),
        place("mane", "MANE.GRCh38.v1.5.summary.txt.gz"): packed(samples.MANE_SUMMARY),
        place("mane", "MANE.GRCh38.v1.5.ensembl_protein.faa.gz"): packed(samples.MANE_PROTEINS),
        place("ucsc", UCSC_RESIDUES): packed(samples.ucsc("ENST00000000001.1", rows, 50)),
    }
    return mirror


def test_the_default_installation_gives_every_kind_of_evidence(databases, tolva, home):
    program("mmseqs")
    finished = tolva("reference", "install")
    assert (finished.status, finished.out) == (0, "")
    assert finished.err.index("This needs about") < finished.err.index("Building")
    references = References(home)
    assert references.versions()["swissprot"].startswith("2026_02-")
    assert all(map(references.has, ("homologs", "orthologs", "go", "sites")))
    [database] = references.homolog_databases()
    assert mmseqs.checked_index(database.folder).exists()
    gene = references.resolve(["KIN1"], {}, taxon=9606)["KIN1"]
    assert gene.sequence == SHORT_ISOFORM
    assert references.orthologs(gene).residues.shape == (1, 100)
    assert ("metal_binding", 40, 40, "Zn(2+)") in references.sites(gene)
    assert not list((home.references / ".downloads").iterdir())

    databases.requests.clear()
    assert "installed already" in tolva("reference", "install").err
    assert databases.requests == []
    mmseqs.checked_index(database.folder).write_bytes(b"cut")
    assert "swissprot is damaged" in tolva("reference", "list").err


def test_nothing_is_downloaded_before_it_is_known_to_fit(databases, tolva, home, monkeypatch):
    assert "swissprot: 0.1 MB to download" in tolva("reference", "install", "--dry-run").err
    monkeypatch.setenv("PATH", "")
    assert "reference install mmseqs" in tolva("reference", "install").err
    usage = shutil.disk_usage(home.root)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**6))
    finished = tolva("reference", "install")
    assert finished.status == 1 and "Make room" in finished.err
    assert not [path for path, _ in databases.requests if path.endswith("dat.gz")]
    assert References(home).versions() == {}


def test_a_bad_download_leaves_the_installed_version_and_is_not_kept(databases, tolva, home):
    tolva("reference", "install", "mammals")
    versions, path = References(home).versions(), place("ucsc", UCSC_RESIDUES)
    whole = databases.files[path]
    databases.files[path] = whole[:-20]
    finished = tolva("reference", "install", "mammals", "--replace")
    assert finished.status == 1 and "unusable and was deleted" in finished.err
    assert References(home).versions() == versions
    databases.files[path] = whole
    (home.references / "mammals" / "manifest.json").write_text("{")
    assert tolva("reference", "install", "mammals").status == 0
    assert References(home).versions() == versions


def test_a_plant_proteome_and_genome(mirror, tolva, home):
    program("mmseqs")
    root, species = place("ensembl_plants"), "vigna_radiata"
    headers = {
        "P1 pep chromosome:V6:1:1:60:1 gene:G1 transcript:T1 gene_symbol:KIN": KINASE,
        "P2 pep chromosome:V6:1:1:60:1 gene:G1 transcript:T2 gene_symbol:KIN": SHORT_ISOFORM,
    }
    annotations = {"V.V6.63.chromosome.1.gff3.gz": "", "V.V6.63.gff3.gz": samples.ANNOTATION}
    serve_ensembl(mirror, f"{root}gff3/{species}/", annotations)
    serve_ensembl(mirror, f"{root}fasta/{species}/pep/", {"V.V6.pep.all.fa.gz": fasta(headers)})
    genomes = {"V.V6.dna_rm.toplevel.fa.gz": "", "V.V6.dna.toplevel.fa.gz": samples.GENOME}
    serve_ensembl(mirror, f"{root}fasta/{species}/dna/", genomes)
    mirror.files[place("ensembl_rest", f"info/genomes/{species}")] = b'{"taxonomy_id": 3916}'

    assert tolva("reference", "install", "proteome:Vigna radiata", f"genome:{species}").status == 0
    references = References(home)
    found = references.resolve(["KIN", "G1", "T1"], {}, taxon=references.taxon("Vigna radiata"))
    assert [(p.sequence_id, p.taxon) for p in found.values()] == [
        ("P2", 3916),
        ("P2", 3916),
        ("P1", 3916),
    ]
    assert len(references.homolog_databases()) == 1
    assembly = references.assembly("Vigna radiata")
    assert pysam.FastaFile(str(assembly.genome)).fetch("2", 1, 5) == "TGAT"
    assert "Neither Ensembl nor" in tolva("reference", "install", "proteome:yeti").err


def test_grch37_by_any_of_its_names(mirror, tolva, home):
    root = place("ensembl_grch37")
    genomes = {
        "H.GRCh37.dna.toplevel.fa.gz": "",
        "H.GRCh37.dna.primary_assembly.fa.gz": samples.GENOME,
    }
    serve_ensembl(mirror, f"{root}fasta/homo_sapiens/dna/", genomes)
    serve_ensembl(mirror, f"{root}gff3/homo_sapiens/", {"H.GRCh37.87.gff3.gz": samples.ANNOTATION})
    assert tolva("reference", "install", "hg19").status == 0
    assert References(home).assembly("GRCh37").taxon == 9606
    with pytest.raises(SetupError, match="reference install genome:GRCh38"):
        References(home).assembly("GRCh38")


def homologies(gene, protein, sequence):
    source = {"species": "homo_sapiens", "protein_id": protein, "seq": cdna(sequence)}
    pairs = [
        {
            "type": "ortholog_one2many" if n == 5 else "ortholog_one2one",
            "source": source,
            "target": {"species": f"species_{n}", "seq": cdna(samples.changed(sequence, 9 + n), n)},
        }
        for n in range(1, 6)
    ]
    return json.dumps({"data": [{"id": gene, "homologies": pairs}]}).encode()


def test_ortholog_cdna_gathers_gene_by_gene(mirror, tolva, home, swissprot, pauses):
    path = place("ensembl_rest", "homology/symbol/homo_sapiens/KIN1")
    mirror.files[path] = homologies("ENSG00000000001", "ENSP00000000001", KINASE)
    mirror.faults[path] = [(429, {"Retry-After": "2.0"})]
    other = place("ensembl_rest", "homology/id/homo_sapiens/ENSG00000000009")
    mirror.files[other] = homologies("ENSG00000000009", "ENSP00000000009", samples.HISTONE)
    install = "reference", "install", "orthologs:human", "--gene"
    assert tolva(*install, "KIN1").status == 0 and 2.0 in pauses
    finished = tolva(*install, "ENSG00000000009.2,NOSUCH")
    assert finished.status == 1 and "1 of 2 genes were left out. NOSUCH" in finished.err
    references = References(home)
    for protein in references.resolve(["P11111-2", "P44444"], {}).values():
        found = references.orthologs(protein)
        assert found.species == ("species_1", "species_2", "species_3", "species_4")
        assert len(found.omega) == len(protein)


@pytest.mark.parametrize("status", [0, 1])
def test_mmseqs_goes_into_the_home_only_if_it_runs(mirror, tolva, home, monkeypatch, status):
    script, archive = f"#!/bin/sh\nexit {status}\n".encode(), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        member = tarfile.TarInfo("mmseqs/bin/mmseqs")
        member.size = len(script)
        tar.addfile(member, io.BytesIO(script))
    mirror.files[place("mmseqs", archive_name())] = archive.getvalue()
    monkeypatch.setenv("PATH", "")
    assert tolva("reference", "install", "mmseqs").status == status
    assert (home.find_program("mmseqs") is None) == status


@pytest.mark.parametrize("arguments", [["uniref"], ["proteome:../x"], ["orthologs:human"]])
def test_a_wrong_name_is_a_usage_error(mirror, tolva, arguments):
    assert tolva("reference", "install", *arguments).status == 2
    assert mirror.requests == []
