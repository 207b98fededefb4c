"""Runs SIFT4G (Vaser et al. 2016), as a peer."""

import subprocess
from pathlib import Path

import numpy as np

from tolva.alphabet import AMINO_ACIDS
from tolva.errors import SetupError
from tolva.evidence.residues import Substitutions
from tolva.training.recipe import Run

PROGRAM = "sift4g"


def scores(substitutions: Substitutions, database: Path, run: Run) -> np.ndarray:
    """Low is harmful; NaN where SIFT4G gives no answer."""
    residues = substitutions.residues
    owners, positions = residues.owner[substitutions.row], residues.position[substitutions.row]
    query = run.work / "query.fasta"
    query.write_text(
        "".join(f">{owner}\n{residues.proteins[owner].sequence}\n" for owner in np.unique(owners))
    )
    command = [PROGRAM, "-q", query, "-d", database, "--out", run.work, "-t", run.threads]
    finished = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if finished.returncode:
        raise SetupError(f"{PROGRAM} failed on {database}: {finished.stderr.strip()[-200:]}")
    result = np.full(len(substitutions), np.nan)
    for path in run.work.glob("*.SIFTprediction"):
        rows = owners == int(path.stem)
        result[rows] = read_table(path)[positions[rows], substitutions.variant[rows]]
    return result


def read_table(path: Path) -> np.ndarray:
    """(residues, 20), from the table that follows a line of amino acid letters."""
    lines = [line.split() for line in path.read_text().splitlines()]
    letters = next(line for line in lines if set(AMINO_ACIDS) <= set(line))
    table = [line for line in lines[lines.index(letters) + 1 :] if len(line) == len(letters)]
    return np.array(table, float)[:, [letters.index(letter) for letter in AMINO_ACIDS]]
