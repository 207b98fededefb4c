from datetime import datetime

import numpy as np
import pytest

from tests.reference import samples
from tests.reference.samples import KINASE, MOUSE_KINASE, SHORT_ISOFORM, cdna, fasta
from tests.support import shared_data
from tolva.alphabet import GAP, encode
from tolva.errors import InputError
from tolva.evidence.setup import gatherer_for
from tolva.inputs.text import open_text
from tolva.reference import catalog
from tolva.reference.formats.uniprot import read_entries
from tolva.reference.sites import SITE_KINDS, Site, sites_of_feature


def protein(references, name, sequence=None):
    return references.resolve([name], {name: sequence} if sequence else {})[name]


def spans(references, *named):
    return [site[:3] for site in references.sites(protein(references, *named))]


def test_go_terms_come_with_ancestors_and_from_the_newest_source(swissprot, add):
    rows = [
        ("P11111", "KIN1", "enables", 33, "", 9606),  # an alternative id
        ("P11111", "KIN1", "NOT|enables", 4, "", 9606),
        ("P33333", "Kin1", "", 6, "", 10090),  # replaced by 5
        ("P33333", "Kin1", "", 7, "", 10090),  # obsolete
        ("P44444", "H4", "", 5, "", 9606),
    ]
    add("newer", samples.gaf(*rows))
    references = add("older", "P11111,GO:0000005\n", released=datetime(2014, 1, 1))
    terms = [
        references.go_terms(protein(references, n))
        for n in ("P11111", "P33333", "P44444", "P55555")
    ]
    assert [found.tolist() for found in terms] == [[1, 2, 3], [5], [5], [1, 2, 4]]
    assert terms[0].dtype == np.int32


def test_a_gaf_reaches_a_protein_through_its_locus(add):
    add("go", samples.ONTOLOGY, samples.gaf(("Q9SP32", "DCL1", "", 4, "DCL1|At1g01040", 3702)))
    references = add("plant", fasta({"AT1G01040.2": KINASE}), species="arabidopsis")
    assert references.go_terms(protein(references, "AT1G01040.2")).tolist() == [1, 2, 4]


@pytest.mark.parametrize(
    "table",
    [
        "mine\tGO:0000003,GO:0000005\n",
        "Our terms\n\ngene;term\nmine;GO:0000003\nMINE;go:0000005\n",
        '"","id","go"\n"1","mine","GO:0000003|GO:0000005"\n"2","other","GO:0000004"\n',
    ],
)
def test_a_plain_go_table_annotates_a_supplied_sequence(add, table):
    references = add("lab", samples.ONTOLOGY, table)
    assert references.go_terms(protein(references, "mine", KINASE)).tolist() == [1, 2, 3, 5]


def test_sites_follow_the_isoform(swissprot):
    assert spans(swissprot, "P11111") == [
        ("disulfide", 10, 10),
        ("domain", 21, 70),
        ("metal_binding", 60, 60),
        ("nucleotide_binding", 80, 82),
        ("disulfide", 90, 90),
    ]
    assert spans(swissprot, "P11111-2") == [
        ("disulfide", 10, 10),
        ("domain", 21, 50),
        ("metal_binding", 40, 40),
        ("nucleotide_binding", 60, 62),
        ("disulfide", 70, 70),
    ]
    assert swissprot.sites(protein(swissprot, "P11111"))[1].note == "Protein kinase"
    assert swissprot.sites(protein(swissprot, "P33333")) is None


@pytest.mark.parametrize(
    ("old", "current", "kind"),
    [
        (("METAL", "Zinc; catalytic"), "Zn(2+); catalytic", "metal_binding"),
        (("CA_BIND", "1"), "Ca(2+)", "metal_binding"),
        (
            ("METAL", "Iron (heme axial ligand)"),
            "Fe; heme b; axial binding residue",
            "metal_binding",
        ),
        (("Metal binding", "Iron-sulfur (4Fe-4S)"), "[4Fe-4S] cluster", "metal_binding"),
        (("NP_BIND", "NADP"), "NADP(+)", "nucleotide_binding"),
        (("BINDING", "ATP"), "ATP", "nucleotide_binding"),
        (("REGION", "Substrate binding"), "substrate", "ligand_binding"),
        (("BINDING", "Coenzyme A"), "CoA", "ligand_binding"),
        (("BINDING", "UDP-glucose"), "UDP-alpha-D-glucose", "ligand_binding"),
    ],
)
def test_old_and_current_names_mean_the_same(old, current, kind):
    found = sites_of_feature(old[0], 1, 1, old[1]) + sites_of_feature("BINDING", 1, 1, current)
    assert [site.kind for site in found] == [kind, kind]


def test_nothing_that_records_variants_is_a_site():
    for feature in ("VARIANT", "Natural variant", "MUTAGEN", "CONFLICT", "HELIX", "VAR_SEQ"):
        assert sites_of_feature(feature, 1, 1) == []
    assert sites_of_feature("REGION", 1, 9, "Mutational hotspot in a disease") == []
    assert sites_of_feature("CARBOHYD", 1, 1, "N-linked asparagine; in variant X") == []
    assert len(SITE_KINDS) <= 32


def test_real_entries_give_sites_that_fit_their_residues():
    with open_text(shared_data("formats/uniprot/uniprot_entries_2025.dat.gz")) as lines:
        entries = list(read_entries(lines, "sample"))
    bonded = [e.sequence[s.start - 1] for e in entries for s in e.sites if s.kind == "disulfide"]
    assert len(entries) == 66 and len(bonded) > 50 and set(bonded) == {"C"}


def test_a_site_table_is_projected_from_its_own_sequence(swissprot, add):
    table = (
        "Sites of our lab\nProtein;Type;Start;End;Sequence\n"
        f"P33333;Active site;45.0;;{MOUSE_KINASE[5:]}\nP33333;MUTAGEN;3;3;\nP33333-9;motif;3;4;\n"
    )
    assert spans(add("lab", table), "P33333") == [("active_site", 50, 50)]


@pytest.mark.parametrize("span", ["0\t3", "9\t3", "x\t3", "2.5\t3"])
def test_impossible_positions_are_refused(add, span):
    with pytest.raises(InputError, match=r"P33333.*not a stretch"):
        add("lab", f"protein\tfeature\tstart\tend\nP33333\tdomain\t{span}\n")


@pytest.mark.parametrize("position", ["1176", "1,176", "1.176", "1 176", "1176.0"])
def test_a_position_as_a_spreadsheet_writes_it(add, position):
    references = add("lab", f"protein\tfeature\tstart\nmine\tmotif\t{position}\n")
    assert spans(references, "mine", samples.protein(4, 1200)) == [("motif", 1176, 1176)]


def test_pdb_sites_reach_the_protein_by_alignment(swissprot, add):
    from biotite.sequence import ProteinSequence

    three = [ProteinSequence.convert_letter_1to3(letter) for letter in KINASE]
    # The chain starts at residue 11, is numbered from 501 and lacks a loop.
    lines = [f"SITE     1 AC1  2 {three[59]} A 550  HOH A 900"]
    lines += [
        f"ATOM  {at:5d}  CA  {three[at]} A{at + 491:4d}       0.000   0.000   0.000"
        for at in (*range(10, 30), *range(36, 110))
    ]
    references = add("structure", "\n".join(lines) + "\n")
    assert ("pdb_site", 60, 60) in spans(references, "P11111")
    assert ("pdb_site", 40, 40) in spans(references, "P11111-2")
    assert references.sites(protein(references, "mine", samples.protein(9))) is None
    assert references.sites(protein(references, "mine", KINASE[5:])) == [
        Site("pdb_site", 55, 55, "structure-0 AC1")
    ]


def test_an_alignment_is_projected_onto_another_isoform(swissprot, add, write):
    rows = {"hg38": SHORT_ISOFORM[:9] + "-" + SHORT_ISOFORM[9:]}
    rows["mm10"] = "--" + rows["hg38"][2:].replace("-", "A")
    folder = write("aligned/ENST00000000002.fasta", fasta(rows)).parent
    counts = "protein\tsynonymous\nENST00000000002\t" + ",".join(map(str, range(100))) + "\n"
    plain = add("mammals", folder)
    references = add("mammals", folder, counts, replace=True)
    canonical = protein(references, "P11111")
    found = references.orthologs(canonical)
    assert found.species == ("mm10",)
    assert (found.residues[0] == encode("--" + KINASE[2:30] + "-" * 20 + KINASE[50:])).all()
    assert found.synonymous[[29, 35, 50]].tolist() == [29, 0, 30]
    assert plain.ortholog_key(canonical) not in (None, references.ortholog_key(canonical))
    assert references.orthologs(protein(references, "P33333")) is None


def test_rows_of_different_lengths_are_refused(add, write):
    with pytest.raises(InputError, match=r"a\.fa.*Align the sequences"):
        add("bad", write("folder/a.fa", fasta({"a": KINASE, "b": KINASE[1:]})).parent)


def test_ucsc_keeps_the_mammals_and_counts_synonymous_codons(swissprot, add):
    residues = {"hg38": KINASE + "Z", "mm10": MOUSE_KINASE + "Z", "galGal4": KINASE + "Z"}
    residues["bosTau8"] = "-" * 121
    codons = {"hg38": cdna(KINASE + "*"), "mm10": cdna(MOUSE_KINASE + "*", 1)}
    codons |= {"galGal4": cdna(KINASE + "*", 1), "bosTau8": "-" * 363}
    for name, rows in (("residues", residues), ("codons", codons)):
        references = add(name, samples.ucsc("ENST00000000001.1", rows, 50) * 2)
        found = references.orthologs(protein(references, "P11111"))
        assert found.species == ("mm10",)
        assert (found.residues[0] == encode(MOUSE_KINASE)).all()
    expected = [a == b and a not in "MW" for a, b in zip(KINASE, MOUSE_KINASE, strict=True)]
    assert found.synonymous.tolist() == expected
    with pytest.raises(InputError, match="middle of a transcript"):
        add("cut", samples.ucsc("ENST00000000001.1", residues, 50)[:-200])


def test_ortholog_cdna_gives_omega(swissprot, add, write):
    records = {f"species{n}": cdna(samples.changed(KINASE, 20 + n), n) for n in range(1, 5)}
    write("cdna/lonely.fna", fasta({"a": cdna(KINASE), "b": cdna(KINASE, 1)}))
    folder = write(
        "cdna/KIN1.fna", fasta(records | {"NM_1.1 Homo sapiens mRNA": cdna(KINASE)})
    ).parent
    references = add("cdna", folder, species="human")
    found = references.orthologs(protein(references, "P11111-3"))
    assert found.species == tuple(records)
    assert (found.residues[:, :25] == GAP).all() and np.isnan(found.omega[:25]).all()
    assert found.omega[25 + 20] > np.median(found.omega[25:])


def test_ucsc_mitochondrial_genes_are_left_out(add, home):
    rows = {"hg38": KINASE + "Z", "mm10": MOUSE_KINASE + "Z"}
    mitochondrial = samples.ucsc("ENST00000000009.1", rows, 50).replace("chr1:", "chrM:")
    add("ucsc", mitochondrial + samples.ucsc("ENST00000000002.1", rows, 50))
    assert catalog.open_reference(home, "ucsc").manifest.holds["orthologs"] == 1


@pytest.mark.parametrize("record", ["Solyc01g005000.2.1", "Sly"])
def test_a_lab_annotates_by_gene_and_by_orthogroup(add, write, caplog, record):
    add("ontology", samples.ONTOLOGY)
    add("proteins", fasta({"Solyc01g005000.2.1": KINASE}), species="tomato")
    rows = {"Stu1": MOUSE_KINASE, record: KINASE, "Can1": samples.changed(KINASE, 9)}
    folder = write("groups/OG0000001.fa", fasta(rows)).parent
    references = add("notes", "Solyc01g005000\tGO:0000003\n", folder, species="tomato")
    found = protein(references, "Solyc01g005000.2.1")
    assert references.go_terms(found).tolist() == [1, 2, 3]
    assert references.orthologs(found).species == ("Stu1", "Can1")
    assert "Most of the" not in caplog.text


def test_annotations_that_reach_no_protein_are_pointed_out(add, caplog):
    add("lab", fasta({"mRNA7": KINASE}), "gene7\tGO:0000003\n", species="tomato")
    assert "Most of the GO terms are for names that no reference has, such as GENE7" in caplog.text


def test_a_site_past_the_end_of_a_protein_beside_it_is_refused(add):
    with pytest.raises(InputError, match="past the end of its 120 residues"):
        add("lab", fasta({"g1": KINASE}), "protein,feature,start,end\ng1,domain,100,900\n")


@pytest.mark.parametrize(("relative", "block"), [("mm10", "orthologs"), ("danRer11", "homologs")])
def test_a_mammals_alignment_that_reaches_further_joins_the_homologs(
    home, add, write, relative, block
):
    aligned = write("aligned/kin.fasta", fasta({"kin": KINASE, relative: MOUSE_KINASE}))
    references = add("lab", fasta({"kin": KINASE}), aligned.parent, species="dog")
    gatherer = gatherer_for(["homologs", "orthologs"], None, references, home, threads=1)
    found = gatherer.gather([references.resolve(["kin"], {})["kin"]], [np.arange(5)])
    assert [name for name, has in found.has.items() if has.any()] == [block]
