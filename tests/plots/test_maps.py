"""Saturation maps, their alignment, and structures."""

import gzip

import numpy as np
import polars as pl
import pytest
from biotite.structure.io import load_structure

from tests.support import EXAMPLES, shared_data
from tolva import InputError, scan
from tolva.inputs.proteins import read_proteins
from tolva.plots import alignment
from tolva.plots.grid import ROWS, grid_of
from tolva.plots.orthologs import orthologs_figure
from tolva.plots.saturation import saturation_figure
from tolva.plots.scanning import saturation_map
from tolva.plots.structure import read_structure
from tolva.plots.tube import tube_through
from tolva.protein import Protein
from tolva.reference.sites import Site

BTK = [Protein(*each) for each in read_proteins(EXAMPLES / "btk_orthologs.fasta").sequences.items()]
START = BTK[0].sequence[:40]
THREE_LETTERS = "ALA VAL ILE LEU MET PHE TYR TRP CYS PRO GLY SER THR ASN GLN HIS LYS ARG ASP GLU"


def results(*rows):
    return pl.DataFrame(rows, ["substitution", "probability", "class"], orient="row")


def pdb_text(chains):
    """By chain, residues along a line, numbered from 501."""
    names = dict(zip(ROWS, THREE_LETTERS.split(), strict=True))
    return "".join(
        f"ATOM  {at + 1:5}  CA  {names[letter]} {chain}{at + 501:4}    "
        f"{3.7 * at:8.3f}{at % 2:8.3f}{0:8.3f}  1.00 50.00           C  \n"
        for chain, sequence in chains.items()
        for at, letter in enumerate(sequence)
    )


def test_each_score_and_site_is_drawn_at_its_place():
    rows = results(("R2C", 0.75, "pathogenic"), ("R2W", 0.5, "unknown"), ("K4R", 0.25, "neutral"))
    sites = [Site("domain", 2, 4, "<a href='x'>PH</a>")]
    figure = saturation_figure(rows, Protein("<b>p", "MRUK"), sites)
    counts, original, scores, bars = figure.data
    assert (counts.x[2], list(counts.y[1:-1])) == (2, [0, 1, 0, 0])
    assert scores.z[ROWS.index("C"), 1] == 0.75
    assert scores.text[ROWS.index("R"), 3] == "K4R neutral, 0.25"
    assert np.isfinite(scores.z).sum() == 3
    assert [(ROWS[row], at) for at, row in np.argwhere(original.z.T == 1)] == [
        ("M", 0),
        ("R", 1),
        ("K", 3),
    ]
    assert (bars.base, bars.x) == ((1.5,), (3,))
    assert "<" not in figure.layout.title.text + bars.hovertext[0]


def test_btk_is_aligned_across_the_insertions_of_the_fly():
    _, mouse, fly = alignment.along_first(BTK)
    assert (mouse == np.arange(659)).all()
    for motif in ("YPFQV", "YHP", "CC"):
        start = BTK[0].sequence.index(motif)
        assert "".join(BTK[2].sequence[at] for at in fly[start : start + len(motif)]) == motif


@pytest.mark.parametrize("longest", [10, 4000])
def test_an_ortholog_keeps_its_own_numbering_under_the_first(longest, monkeypatch):
    monkeypatch.setattr(alignment, "LONGEST_FOR_FULL_ALIGNMENT", longest)
    proteins = [Protein("first", START), Protein("second", START[:15] + START[18:])]
    scans = [results((change, 0.9, "pathogenic")) for change in ("R28C", "R25C")]
    grids = [grid_of(rows, each.sequence) for rows, each in zip(scans, proteins, strict=True)]
    figure = orthologs_figure(proteins, grids, range(9, 35))
    first, second = figure.select_traces({"type": "heatmap"})
    cell = ROWS.index("C"), list(second.x).index(28)
    assert (first.text[cell][:4], second.text[cell][:4], second.z[cell]) == ("R28C", "R25C", 0)
    assert np.isnan(second.z).all(axis=0).sum() == 3


def test_unrelated_proteins_get_a_warning(caplog):
    alignment.along_first([Protein("a", START), Protein("b", "GPGPWWCCHHNNDD" * 3)])
    assert "b hardly resembles a" in caplog.text


@pytest.mark.parametrize("suffix", [".pdb", ".cif"])
def test_counts_become_b_factors_by_alignment_not_by_number(suffix, tolva, tmp_path):
    fasta, given, saved = tmp_path / "p.fa", tmp_path / "in.pdb", tmp_path / f"out{suffix}"
    fasta.write_text(f">p\n{START}\n")
    given.write_text(pdb_text({"A": "GPWC" * 6, "B": "HHHHHH" + START[5:]}))
    arguments = ("--structure", given, "--save-structure", saved, "-o", tmp_path / "figure.html")
    assert tolva("plot", "orthologs", fasta, *arguments).status == 0
    counts = (scan(fasta)["class"] == "pathogenic").to_numpy().reshape(-1, 19).sum(axis=1)
    atoms = load_structure(saved, extra_fields=["b_factor"])
    assert atoms.b_factor.tolist() == [-1] * 30 + counts[5:].tolist()
    assert '"type":"mesh3d"' in (tmp_path / "figure.html").read_text()


@pytest.mark.parametrize(
    ("file", "accession"),
    [
        ("pdb1a12.ent.gz", "P18754"),
        ("AF-P32245-F1-model_v4.pdb.gz", "P32245"),
        ("AF-O15552.cif.gz", "O15552"),
    ],
)
def test_real_structures_match_their_proteins(file, accession):
    with gzip.open(shared_data("proteins.fasta.gz"), "rt") as fasta:
        record = fasta.read().split(f">{accession}")[1].split(">")[0]
    protein = Protein(accession, "".join(record.splitlines()[1:]))
    structure = read_structure(shared_data(f"formats/structures/{file}"), protein)
    matched = structure.positions >= 0
    assert (structure.positions[matched] + 1 == structure.atoms.res_id[matched]).all()
    assert len(structure.backbone(range(len(protein)))[0]) > 0.9 * len(protein)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a structure"),
        ("<html>Not found</html>", "not a structure"),
        ("data_x\nloop_\n_atom_site.id\n1\n", "not a structure"),
        (pdb_text({"A": "GPWC" * 10}), "No chain"),
    ],
)
def test_a_wrong_structure_is_refused(text, message, tmp_path):
    (tmp_path / "s.pdb").write_text(text)
    with pytest.raises(InputError, match=message):
        read_structure(tmp_path / "s.pdb", Protein("p", START))


@pytest.mark.parametrize("seed", range(4))
def test_the_tube_is_never_mirrored_and_never_bridges_a_gap(seed):
    turns = np.radians(100) * np.arange(21)
    helix = np.column_stack([2.3 * np.cos(turns), 2.3 * np.sin(turns), 1.5 * np.arange(21)])
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3))).Q
    tube = tube_through(np.delete(helix, [10, 11, 18, 19], 0) @ rotation * np.linalg.det(rotation))
    centres = np.array([tube.vertices[tube.residue == at].mean(axis=0) for at in range(1, 5)])
    assert np.linalg.det(np.diff(centres, axis=0)) > 0
    before_gap = tube.residue[tube.triangles] < 10
    assert (before_gap.all(axis=1) == before_gap.any(axis=1)).all()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["orthologs", "--region", "5-700"], 2, "within 1-659"),
        (["orthologs", "--save-structure", "a.pdb"], 2, "needs --structure"),
        (["orthologs", "--structure", "alphafold"], 1, "Q06187 was not fetched"),
        (["orthologs", "NOSUCH"], 1, "NOSUCH"),
        (["map"], 1, "These are 3 proteins, and the figure holds 1"),
    ],
)
def test_what_cannot_be_drawn_is_one_line(arguments, status, message, tolva, tmp_path):
    command, *rest = arguments
    run = tolva("plot", command, EXAMPLES / "btk_orthologs.fasta", *rest, "-o", tmp_path / "a.html")
    assert (run.status, message in run.err, run.err.count("\n")) == (status, True, 1)


def test_a_map_of_one_protein_ignores_the_others_of_a_scan():
    both = scan({"first": START, "second": BTK[2].sequence[:60]})
    [own, alone] = (
        figure.data[2].z
        for figure in (
            saturation_figure(both, Protein("first", START), None),
            saturation_map({"first": START}),
        )
    )
    assert np.isfinite(own).sum() == 19 * len(START)
    np.testing.assert_array_equal(own, alone)
