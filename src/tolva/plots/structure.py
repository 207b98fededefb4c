"""A PDB or mmCIF structure, matched to a protein by alignment."""

import io
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from biotite import DeserializationError, InvalidFileError
from biotite.structure import (
    AtomArray,
    BadStructureError,
    filter_amino_acids,
    get_residue_positions,
)
from biotite.structure.info import one_letter_code
from biotite.structure.io import pdb, pdbx

from tolva.errors import InputError, UsageError
from tolva.files import replacing
from tolva.inputs.text import decode, read_bytes
from tolva.outputs.write import check_writable
from tolva.pairwise import UNMAPPED, map_positions
from tolva.protein import Protein

LEAST_MATCHED_RESIDUES = 20
NO_COUNT = -1.0
"""The B-factor of atoms that belong to no scored position."""
_FIELDS = ["b_factor", "occupancy"]
_FORMATS = {".pdb": (pdb, pdb.PDBFile), ".cif": (pdbx, pdbx.CIFFile)}


@dataclass(frozen=True)
class Structure:
    atoms: AtomArray
    positions: np.ndarray
    """For each atom, its 0-based position in the protein, or UNMAPPED."""

    def backbone(self, region: range) -> tuple[np.ndarray, np.ndarray]:
        """Positions and coordinates of alpha carbons, from the chain that has most of `region`."""
        inside = (self.positions >= region.start) & (self.positions < region.stop)
        inside &= self.atoms.atom_name == "CA"
        if not inside.any():
            raise InputError(f"The structure has none of residues {region[0] + 1}-{region.stop}.")
        chains, counts = np.unique(self.atoms.chain_id[inside], return_counts=True)
        inside &= self.atoms.chain_id == chains[counts.argmax()]
        return self.positions[inside], self.atoms.coord[inside]

    def save(self, counts: np.ndarray, path: Path) -> None:
        """`counts`, one for each position of the protein, become the B-factors."""
        check_structure_output(path)
        atoms = self.atoms.copy()
        values = np.where(self.positions == UNMAPPED, np.nan, counts[self.positions])
        atoms.b_factor = np.nan_to_num(values, nan=NO_COUNT)
        module, new_file = _FORMATS[path.suffix.lower()]
        file = new_file()
        try:
            module.set_structure(file, atoms)
        except BadStructureError as error:
            raise UsageError(f"The PDB format cannot hold it ({error}). Save as .cif.") from error
        with replacing(path) as scratch:
            file.write(str(scratch))


def check_structure_output(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise UsageError(f"{path} has no known suffix. End its name in {' or '.join(_FORMATS)}.")
    check_writable(path)


def read_structure(path: Path, protein: Protein) -> Structure:
    """The first model of a file. Residue numbers are not trusted: each chain is aligned."""
    atoms = _read_atoms(path)
    residue = get_residue_positions(atoms, np.arange(len(atoms)))
    carbons = np.flatnonzero((atoms.atom_name == "CA") & filter_amino_acids(atoms))
    of_residue = np.full(len(atoms), UNMAPPED)
    for chain in np.unique(atoms.chain_id[carbons]):
        own = carbons[atoms.chain_id[carbons] == chain]
        found = map_positions("".join(map(_letter, atoms.res_name[own])), protein.sequence)
        if (found != UNMAPPED).sum() >= min(LEAST_MATCHED_RESIDUES, len(protein)):
            of_residue[residue[own]] = found
    if (of_residue == UNMAPPED).all():
        raise InputError(
            f"No chain in {path} has the sequence of {protein.name}. The structure has to be of "
            "the protein that is named first."
        )
    return Structure(atoms, of_residue[residue])


@cache
def _letter(residue_name: str) -> str:
    return (one_letter_code(residue_name) or "X")[0]


def _read_atoms(path: Path) -> AtomArray:
    text = decode(read_bytes(path), str(path))
    module, file = _FORMATS[".cif" if "_atom_site." in text else ".pdb"]
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = file.read(io.StringIO(text, newline=None))
            return module.get_structure(parsed, model=1, extra_fields=_FIELDS)
    except (DeserializationError, InvalidFileError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not a structure in PDB or mmCIF format, or is cut.") from error
