"""The experiments of Niroula et al. 2015, on the rows of its own sets that could be recovered.

The paper kept only variants that had every feature, so most figures are for rows with orthologs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from tolva.evidence.block import GO, ORTHOLOGS, SITES
from tolva.experiments.data import drawn, matching, sample, where
from tolva.experiments.figures import Figures, Row, number
from tolva.experiments.study import Study
from tolva.features.published.conservation import SEQUENCE_PROFILE
from tolva.features.published.matrix import GO_LOG_RATIO, OMEGA
from tolva.models.published.rules import NO_RULE, share_at_site
from tolva.models.published.scorer import GENERAL, load
from tolva.models.scores import Call, Scores, combination_of
from tolva.reference.sites import SITE_KINDS
from tolva.training.examples import Examples
from tolva.training.published.annotations import harmful_shares, rows_at_sites
from tolva.training.published.plan import Plan
from tolva.training.published.pon_p2 import PUBLISHED_AAINDEX, candidates
from tolva.training.recipe import Run
from tolva.training.steps import within

FEATURE_GROUPS = {
    "AA": PUBLISHED_AAINDEX,
    "SelPres": (OMEGA,),
    "SeqProf": tuple(SEQUENCE_PROFILE),
    "GO": (GO_LOG_RATIO,),
}
CLINVAR_ROWS_OF_EACH_CLASS = 600
_SERVER_CALLS = {"Pathogenic": Call.PATHOGENIC, "Neutral": Call.NEUTRAL}


def _with_orthologs(variants: str, examples: Examples) -> Figures:
    return Figures(variants, examples.table, examples.having([ORTHOLOGS]))


def _held_out(study: Study, *without: str) -> Scores:
    model, fitted = study.pon_p2
    return fitted.held_out[combination_of(set(model.manifest.blocks) - set(without))]


def _forests_alone(study: Study, features: Sequence[str]) -> Plan:
    """No site rule, and one ensemble for all proteins."""
    learner = study.size.pon_p2_subsets
    plan = learner.plan(learner.features, blocks=())
    return replace(plan, features={GENERAL: features}).sized(learner.forests)


def accuracy(study: Study, run: Run) -> Iterator[Row]:
    """Table 2, beside the answers of the original server."""
    model, test = study.pon_p2.model, study.pon_p2_test
    yield {
        "variants": "test, of a training family",
        "rows": int(test.table["family"].is_in(list(model.training_families)).sum()),
    }
    folds = _with_orthologs("ten folds", study.pon_p2_train)
    yield from folds.of("pon-p2", _held_out(study))
    yield from folds.of("pon-p2 without GO", _held_out(study, GO, SITES))
    yield from Figures("test, declined rows included", test.table).of("pon-p2", study.pon_p2_scores)

    figures = _with_orthologs("test", test)
    yield from figures.of("pon-p2", study.pon_p2_scores)
    yield from figures.of("pon-p2 without GO", model.score(test.substitutions.without([GO])))
    whole, few = load(model.folder, model.manifest), study.size.pon_p2.forests_per_fold
    ensembles = {
        name: replace(each, members=each.members[:few]) for name, each in whole.ensembles.items()
    }
    scores = replace(whole, ensembles=ensembles).score(test.substitutions)
    yield from figures.of(f"pon-p2, first {few} forests", scores)

    probability = test.table["PON-P2"].cast(pl.Float64).to_numpy()
    calls = np.array([_SERVER_CALLS.get(each, Call.UNKNOWN) for each in test.table["PON-P2_class"]])
    server, answered = Scores(probability, probability, probability, calls), ~np.isnan(probability)
    yield from Figures("test, declined rows included", test.table, answered).of("server", server)
    yield from Figures("test", test.table, answered & figures.among).of("server", server)


def feature_subsets(study: Study, run: Run) -> Iterator[Row]:
    """Table 1."""
    figures = _with_orthologs("test", study.pon_p2_test)
    for count in range(1, len(FEATURE_GROUPS) + 1):
        for groups in combinations(FEATURE_GROUPS, count):
            # The paper leaves out the subsets that cannot tell one new residue from another.
            if {"AA", "SeqProf"} & set(groups):
                features = [name for group in groups for name in FEATURE_GROUPS[group]]
                plan = _forests_alone(study, features)
                scorer, _ = plan.train(study.pon_p2_train, within(run, "-".join(groups)))
                scores = scorer.score(study.pon_p2_test.substitutions)
                yield from figures.of(" + ".join(groups), scores)


def importances(study: Study, run: Run) -> Iterator[Row]:
    for feature, share in study.pon_p2.fitted.importances.items():
        yield {"feature": feature, "importance": number(share)}


def selection(study: Study, run: Run) -> Iterator[Row]:
    """The two-step selection, and how its features do in cross-validation."""
    train, size = study.pon_p2_train, study.size
    usable = train.take(train.having([ORTHOLOGS]))
    rows, selector = sample(usable, size.selection_rows, run.seed), size.pon_p2_selection.selector
    chosen = selector.select(rows, candidates(), run)
    by_fold = selector.backward(rows, candidates(), run)
    for feature in dict.fromkeys([*chosen, *(name for each in by_fold for name in each)]):
        yield {
            "feature": feature,
            "folds": sum(feature in each for each in by_fold),
            "added": chosen.index(feature) + 1 if feature in chosen else None,
        }
    for name, features in (("selected", chosen), ("published", size.pon_p2.features)):
        plan = _forests_alone(study, features).sized(1)
        (scores,) = plan.held_out(usable, within(run, name))
        figures = Figures("ten folds", usable.table)
        yield from figures.at_cutoff(f"one forest, {name} features", scores.probability, 0.5)


def sites(study: Study, run: Run) -> Iterator[Row]:
    """Figure 2, and the effect of the site rule."""
    train, criterion = study.pon_p2_train, study.size.pon_p2.site_criterion
    human = where(study.data.train, pl.col("group") == "human")
    for variants, examples in (("PON-P2's training rows", train), ("human train", human)):
        columns = (rows_at_sites(examples), harmful_shares(examples), criterion.shares(examples))
        for kind, at_site, share, ruled in zip(SITE_KINDS, *columns, strict=True):
            yield {
                "variants": variants,
                "site": kind,
                "harmful": int(examples.labels[at_site].sum()),
                "neutral": int((~examples.labels[at_site]).sum()),
                "balanced_share": number(share),
                "chosen": bool(ruled != NO_RULE),
            }
    at_chosen = share_at_site(train.substitutions, criterion.shares(train)) != NO_RULE
    everywhere = _with_orthologs("ten folds", train)
    at_sites = Figures("ten folds, at chosen kinds", train.table, everywhere.among & at_chosen)
    for figures in (everywhere, at_sites):
        yield from figures.of("with the site rule", _held_out(study))
        yield from figures.of("without the site rule", _held_out(study, SITES))


def peers(study: Study, run: Run) -> Iterator[Row]:
    """The c95 comparison: peers on all test rows, and on those that pon-p2 classifies."""
    test, scores = study.pon_p2_test, study.pon_p2_scores
    for figures in (
        _with_orthologs("test", test),
        Figures("c95", test.table, scores.call != Call.UNKNOWN),
    ):
        yield from figures.beside_peers({"pon-p2": scores})


def neutrals_in_disease_proteins(study: Study, run: Run) -> Iterator[Row]:
    own, test = study.pon_p2_test, study.data.test
    proteins = own.table.filter(label=1)["protein"].implode()
    neutral = matching(test, pl.col("protein").is_in(proteins)) & ~test.labels
    rows = test.take(drawn(neutral & test.having([ORTHOLOGS]), study.size.neutral_rows, run.seed))
    figures = Figures(
        f"neutral, in {rows.table['protein'].n_unique()} disease proteins", rows.table
    )
    model = study.pon_p2.model
    yield from figures.of("pon-p2", model.score(rows.substitutions))
    yield from figures.of("pon-p2 without GO", model.score(rows.substitutions.without([GO])))


def clinvar(study: Study, run: Run) -> Iterator[Row]:
    """Table 3: as many harmful as neutral rows of `test` that have a ClinVar star."""
    test = study.data.test
    usable = test.reviewed & test.having([ORTHOLOGS])
    harmful, neutral = (
        drawn(usable & side, CLINVAR_ROWS_OF_EACH_CLASS, run.seed)
        for side in (test.labels, ~test.labels)
    )
    if not len(rows := test.take(harmful | neutral)):
        return
    scores, figures = study.pon_p2.model.score(rows.substitutions), Figures("ClinVar", rows.table)
    yield from figures.of("pon-p2", scores)
    yield from figures.beside_peers({"pon-p2": scores})
