"""Orthologs evolved base by base, with none of the model's own code."""

import numpy as np
from biotite.sequence import CodonTable

CODE = CodonTable.default_table().codon_dict()
SENSE = sorted(codon for codon, residue in CODE.items() if residue != "*")
TRANSITIONS = dict(zip("ACGT", "GTAC", strict=True))
# Transitions are four times as likely as each transversion.
MUTANTS = {
    base: other * 4 + "".join(sorted(set("ACGT") - {base, other}))
    for base, other in TRANSITIONS.items()
}


def evolve(omegas, *, doublings=3, branch=0.25, seed=0):
    """Coding sequences at the tips of a balanced tree, and the tree. Time is per neutral codon."""
    random = np.random.default_rng(seed)
    ceiling = max(1, max(omegas))

    def descend(codons):
        codons = list(codons)
        for _ in range(random.poisson(branch * len(codons) * ceiling)):
            site, place = random.integers(1, len(codons)), random.integers(3)
            old = codons[site]
            new = old[:place] + MUTANTS[old[place]][random.integers(6)] + old[place + 1 :]
            rate = 0 if CODE[new] == "*" else 1 if CODE[new] == CODE[old] else omegas[site]
            if random.random() < rate / ceiling:
                codons[site] = new
        return codons

    tips = [["ATG", *random.choice(SENSE, len(omegas) - 1)]]
    for _ in range(doublings):
        tips = [descend(parent) for parent in tips for _ in range(2)]
    records = {f"s{number}": "".join(codons) for number, codons in enumerate(tips)}
    clades = list(records)
    while len(clades) > 1:
        pairs = zip(clades[::2], clades[1::2], strict=True)
        clades = [f"({left}:{branch},{right}:{branch})" for left, right in pairs]
    return records, clades[0] + ";"


def protein_of(bases):
    return "".join(CODE[bases[start : start + 3]] for start in range(0, len(bases), 3))
