import re

import numpy as np
import pytest

from scripts.validate_omega import codeml_omega, run_codeml
from tests.codons.simulation import evolve
from tests.support import program
from tolva.codons.genetic_code import MISSING, encode_codons
from tolva.codons.likelihood import CodonModel, base_frequencies
from tolva.codons.omega import site_omega
from tolva.codons.tree import Branch, build_tree


def codons_of(records):
    return np.array([encode_codons(bases) for bases in records.values()])


@pytest.mark.parametrize("omega", [0.05, 0.3, 1.0, 2.0])
def test_recovers_a_uniform_omega(omega):
    records, _ = evolve([omega] * 400, branch=0.2)
    assert site_omega(codons_of(records)).mean() == pytest.approx(omega, rel=0.25)


def test_recovers_omega_that_varies_by_site():
    truth = np.random.default_rng(1).gamma(0.5, 0.6, 200)
    found = site_omega(codons_of(evolve(truth, doublings=5)[0]))
    assert np.corrcoef(found, truth)[0, 1] > 0.85
    assert found.mean() == pytest.approx(truth.mean(), rel=0.2)


def test_a_site_that_only_the_query_covers_gets_the_genes_mean():
    codons = codons_of(evolve([0.02, 0.6] * 100)[0])
    codons[1:, 10] = MISSING
    found = site_omega(codons)
    assert found[10] == pytest.approx(found.mean(), rel=0.05)


def test_copies_of_one_species_add_no_evidence():
    codons = codons_of(evolve([0.02, 0.6] * 100)[0])
    repeated = codons[[*range(8), *[5] * 12]]
    assert np.corrcoef(site_omega(codons), site_omega(repeated))[0, 1] > 0.99


def test_the_tree_pairs_sisters():
    parents = {child: parent for child, parent, _ in build_tree(codons_of(evolve([0.3] * 300)[0]))}
    assert [parents[leaf] for leaf in (0, 2, 4, 6)] == [parents[leaf] for leaf in (1, 3, 5, 7)]


def test_fragments_that_do_not_overlap_are_not_taken_for_distant_species():
    codons = codons_of(evolve([0.2] * 200)[0])
    whole = site_omega(codons)
    codons[2, 100:] = codons[5, :100] = MISSING
    assert max(branch.length for branch in build_tree(codons)) < 0.4
    assert site_omega(codons).mean() == pytest.approx(whole.mean(), rel=0.15)


def test_a_large_tree_does_not_underflow():
    codons = np.random.default_rng(0).integers(MISSING, size=(200, 3))
    tree = [Branch(0, 200, 1e-3)]
    for leaf in range(1, 200):
        tree += [Branch(199 + leaf, 200 + leaf, 1e-3), Branch(leaf, 200 + leaf, 1e-3)]
    model = CodonModel(base_frequencies(codons), 2, np.array([0.004]))
    assert np.isfinite(model.log_likelihoods(codons, tree, 1)).all()


def test_the_likelihood_is_codemls():
    program("codeml")
    # Longer than one batch of sites, and enough that the pseudocounts do not matter.
    records, _ = evolve([0.3] * 1500, doublings=2)
    codons = codons_of(records)
    result, _ = run_codeml(
        dict(zip(records, codons, strict=True)),
        "((s0:0.1,s1:0.2):0.3,s2:0.15,s3:0.05);",
        NSsites=0,
        fix_blength=2,
        fix_kappa=1,
        kappa=4,
        fix_omega=1,
        omega=0.3,
    )
    theirs = float(re.search(r"lnL\(.*\): +(\S+)", result).group(1))
    tree = [(0, 4, 0.1), (1, 4, 0.2), (4, 5, 0.3), (2, 5, 0.15), (3, 5, 0.05)]
    model = CodonModel(base_frequencies(codons), 4, np.array([0.3]))
    ours = model.log_likelihoods(codons, tree, 1 / model.substitution_rates[0]).sum()
    assert ours == pytest.approx(theirs, abs=0.05)


def test_site_estimates_agree_with_codeml():
    program("codeml")
    records, newick = evolve(np.random.default_rng(2).gamma(0.6, 0.5, 90), branch=0.4)
    codons = codons_of(records)
    theirs = codeml_omega(dict(zip(records, codons, strict=True)), newick, ncatG=6)
    ours = site_omega(codons)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.95
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.2)
