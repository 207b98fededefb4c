"""Compares tolva's two estimates of ω with each other and with PAML's codeml.

    python scripts/validate_omega.py ../shared/data/orthologs

Needs codeml on PATH. The genes that the counting estimate was fitted on are left out.
"""

import argparse
import random
import re
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from biotite.sequence.phylo import Tree, TreeNode
from scipy.stats import spearmanr

from tolva.alphabet import encode
from tolva.codons.alignment import align_codons
from tolva.codons.counting import counting_omega
from tolva.codons.genetic_code import CODONS, MISSING
from tolva.codons.orthologs import analyse_cdna
from tolva.errors import InputError

# Muse-Gaut rates (F3x4MG), gamma-distributed ω (M5), and branch lengths scaled by one factor.
CODEML_SETTINGS = {
    "seqfile": "codons.phy",
    "treefile": "tree.nwk",
    "outfile": "result",
    "seqtype": 1,
    "CodonFreq": 5,
    "cleandata": 0,
    "fix_blength": 3,
    "model": 0,
    "NSsites": 5,
    "ncatG": 8,
    "fix_kappa": 0,
    "kappa": 3,
    "fix_omega": 0,
    "fix_alpha": 1,
    "alpha": 0,
    "clock": 0,
    "getSE": 0,
    "RateAncestor": 0,
    "omega": 0.3,
    "Small_Diff": 1e-6,
}


class Gene(NamedTuple):
    records: dict[str, str]
    query: str


def read_genes(archive: Path) -> list[Gene]:
    """The PHYLIP files of an archive, by name. Human, or else the first row, is the query."""
    with tarfile.open(archive) as tar:
        texts = {each.name: file.read() for each in tar if (file := tar.extractfile(each))}
    genes = []
    for _, text in sorted(texts.items()):
        header, *lines = (line.split() for line in text.decode().splitlines() if line.strip())
        names = [line.pop(0) for line in lines[: int(header[0])]]
        records = {
            name: "".join(map("".join, lines[row :: len(names)])) for row, name in enumerate(names)
        }
        genes.append(Gene(records, "Homo_sapiens" if "Homo_sapiens" in records else names[0]))
    return genes


def run_codeml(rows: Mapping[str, np.ndarray], newick: str, **settings: float) -> tuple[str, str]:
    """The text of codeml's main result and of its table of sites."""
    letters = np.array([*CODONS, "---"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = [f"{len(rows)} {3 * len(next(iter(rows.values())))}"]
        lines += [f"{name}  {''.join(letters[codons])}" for name, codons in rows.items()]
        (folder / "codons.phy").write_text("\n".join(lines) + "\n")
        (folder / "tree.nwk").write_text(f"{len(rows)} 1\n{newick}\n")
        control = "".join(
            f"{key} = {value}\n" for key, value in (CODEML_SETTINGS | settings).items()
        )
        (folder / "codeml.ctl").write_text(control)
        run = subprocess.run(["codeml"], cwd=folder, input="", capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(f"codeml failed: {run.stdout[-400:]}{run.stderr}")
        return (folder / "result").read_text(), (folder / "rst").read_text()


def codeml_omega(rows: Mapping[str, np.ndarray], newick: str, **settings: float) -> np.ndarray:
    """The naive empirical Bayes posterior mean at each site."""
    _, sites = run_codeml(rows, newick, **settings)
    means = re.findall(r"^ *\d+ \S +[\d. ]+\( *\d+\) +([\d.]+)", sites, re.MULTILINE)
    return np.array(means[: len(next(iter(rows.values())))], float)


def pruned_newick(path: Path, species: list[str]) -> str:
    """The published tree of these species, with lengths per codon instead of per base."""
    text = path.read_text()
    labels = re.findall(r"[(,](\w+):", text)

    def write(node: TreeNode) -> tuple[str, float] | None:
        length = 3 * (node.distance or 0)
        if node.is_leaf():
            return (labels[node.index], length) if labels[node.index] in species else None
        kept = [child for child in map(write, node.children) if child]
        if len(kept) < 2:
            return (kept[0][0], kept[0][1] + length) if kept else None
        return "(" + ",".join(f"{clade}:{below:.5f}" for clade, below in kept) + ")", length

    whole = write(Tree.from_newick(text, labels).root)
    assert whole
    return whole[0] + ";"


def own_estimates(gene: Gene) -> dict[str, np.ndarray]:
    found = analyse_cdna(*gene)
    counted = counting_omega(encode(found.protein), found.residues, found.synonymous)
    return {"model": found.omega, "counting": counted}


def readable(genes: list[Gene], count: int) -> list[Gene]:
    """The first genes whose query is intact."""
    found: list[Gene] = []
    for gene in genes:
        if len(found) == count:
            break
        try:
            align_codons(*gene)
            found.append(gene)
        except InputError as error:
            print(f"Skipped: {error}")
    return found


def with_species(gene: Gene, count: int) -> Gene:
    others = [name for name in gene.records if name != gene.query]
    chosen = random.Random(gene.records[gene.query]).sample(others, min(count - 1, len(others)))
    return Gene({name: gene.records[name] for name in (gene.query, *chosen)}, gene.query)


def beside_codeml(genes: list[Gene], tree: Path, species: int) -> Iterator[dict[str, np.ndarray]]:
    for whole in genes:
        gene = with_species(whole, species)
        _, rows = align_codons(*gene)
        theirs = codeml_omega(rows, pruned_newick(tree, list(rows)))
        yield own_estimates(gene) | {"codeml": theirs}


def report(title: str, genes: list[dict[str, np.ndarray]], first: str, second: str) -> None:
    ours, theirs = (np.concatenate([gene[key] for gene in genes]) for key in (first, second))
    within = [
        spearmanr(gene[first], gene[second]).statistic for gene in genes if np.ptp(gene[second])
    ]
    means = np.array([[gene[first].mean(), gene[second].mean()] for gene in genes])
    print(
        f"{title}, {first} against {second}: {len(genes)} genes, {len(ours)} sites; "
        f"Pearson {np.corrcoef(ours, theirs)[0, 1]:.3f}, "
        f"highest ω {ours.max():.2f} and {theirs.max():.2f}, "
        f"Spearman {spearmanr(ours, theirs).statistic:.3f}, "
        f"within genes {np.median(within):.3f} (lowest {min(within):.3f}); "
        f"ratio of gene means {np.median(means[:, 0] / means[:, 1]):.2f}",
        flush=True,
    )


def realigned_share(genes: list[Gene]) -> float:
    """The share of aligned codons that are found again after the gaps are removed."""
    same = total = 0
    for records, query in genes:
        _, given = align_codons(records, query)
        _, found = align_codons(
            {name: row.replace("-", "") for name, row in records.items()}, query
        )
        for name in list(given)[1:]:
            present = given[name] != MISSING
            same += (present & (given[name] == found.get(name, MISSING))).sum()
            total += present.sum()
    return same / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--codeml-genes", type=int, default=12)
    parser.add_argument("--codeml-species", type=int, default=16)
    parser.add_argument("--genes", type=int, default=25, help="of each set, without codeml")
    options = parser.parse_args()
    orthomam = read_genes(options.folder / "orthomam_226genes.tar.xz")[1::2]
    receptors = read_genes(options.folder / "mammal_gpcr_set_631genes.tar.gz")

    short = [gene for gene in orthomam if 300 <= len(gene.records[gene.query]) <= 750]
    short = readable(short, options.codeml_genes)
    tree = options.folder / "orthomam_rootedtree.nhx"
    if compared := list(beside_codeml(short, tree, options.codeml_species)):
        report("OrthoMaM", compared, "model", "codeml")
        report("OrthoMaM", compared, "counting", "codeml")
        report("OrthoMaM", compared, "counting", "model")

    for title, genes in (("OrthoMaM", orthomam), ("GPCRs", receptors)) if options.genes else ():
        sample = readable(random.Random(0).sample(genes, len(genes)), options.genes)
        started = time.process_time()
        estimates = [own_estimates(gene) for gene in sample]
        seconds = (time.process_time() - started) / len(sample)
        report(f"{title}, all species", estimates, "counting", "model")
        print(f"{seconds:.2f} CPU-s a gene; realigned alike: {realigned_share(sample[:10]):.4f}")


if __name__ == "__main__":
    main()
