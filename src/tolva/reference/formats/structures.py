"""The SITE records of a PDB file. They reach a protein through the sequence of their chain."""

from collections import defaultdict
from pathlib import Path

from tolva.errors import InputError
from tolva.inputs.text import open_text
from tolva.reference.sites import Site
from tolva.reference.writer import Writer

# Where each of the four residues of a SITE record starts.
_RESIDUE_COLUMNS = (18, 29, 40, 51)
_SHORTEST_CHAIN = 20


def add_structure(path: Path, writer: Writer) -> None:
    from biotite.structure.info import one_letter_code

    # Residues are keyed by number and insertion code, as text, so numbering may be any.
    chains: dict[str, dict[str, str]] = defaultdict(dict)
    marked: list[tuple[str, str, str]] = []
    with open_text(path) as lines:
        for line in map(lambda line: line.rstrip("\n").ljust(80), lines):  # noqa: C417
            if line.startswith("SITE  "):
                marked += [
                    (line[at + 4], line[at + 5 : at + 10], line[11:14].strip())
                    for at in _RESIDUE_COLUMNS
                ]
            elif line.startswith(("ATOM", "HETATM")) and line[12:16] == " CA ":
                chains[line[21]].setdefault(line[22:27], line[17:20])
            elif line.startswith("ENDMDL"):
                break
    letters = {
        name: one_letter_code(name) or "X"
        for name in {name for residues in chains.values() for name in residues.values()}
    }
    used = False
    for chain, residues in chains.items():
        positions = {number: position for position, number in enumerate(residues, 1)}
        sites = [
            Site("pdb_site", positions[number], positions[number], f"{path.name} {name}")
            for owner, number, name in marked
            if owner == chain and number in positions
        ]
        if sites and len(residues) >= _SHORTEST_CHAIN:
            writer.structure("".join(letters[name][0] for name in residues.values()), sites)
            used = True
    if not used:
        raise InputError(f"{path} has no SITE record on a protein chain, so it adds nothing.")
