"""The experiments of Yang et al. 2022. Choices are compared in cross-validation on `train`."""

import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from tolva.evidence.block import GO
from tolva.experiments import sift4g
from tolva.experiments.data import drawn, matching, sample, where
from tolva.experiments.figures import PEER_CUTOFFS, Figures, Row
from tolva.experiments.study import Study
from tolva.features.published.matrix import feature_matrix
from tolva.models.published.scorer import GENERAL
from tolva.training.examples import Examples
from tolva.training.published.growers import KINDS
from tolva.training.published.pon_all import FEATURE_COUNTS, candidates
from tolva.training.recipe import Run
from tolva.training.steps import kept_as_json, within

log = logging.getLogger(__name__)


def _groups(examples: Examples) -> dict[str, np.ndarray]:
    names = examples.table["group"].unique().sort()
    own = {name: matching(examples, pl.col("group") == name) for name in names}
    return {"all": np.ones(len(examples), bool), **own}


def _in_folds(study: Study, most_rows: int | None = None) -> Examples:
    """Training rows of the groups that have both classes, in the size's number of family folds."""
    train = where(study.data.train, pl.col("label").n_unique().over("group") == 2)
    rows = sample(train, most_rows, study.run.seed)
    return replace(rows, table=rows.table.with_columns(pl.col("fold") % study.size.folds))


def _cross_validated(
    study: Study, name: str, examples: Examples, features: Mapping[str, Sequence[str]], run: Run
) -> Iterator[Row]:
    plan = study.size.pon_all_folds.plan(features)
    with_go, without_go = plan.held_out(examples, within(run, name), [(), (GO,)])
    figures = Figures("cross-validation", examples.table)
    yield from figures.of(name, with_go)
    yield from figures.of(f"{name}, without GO", without_go)


def learners(study: Study, run: Run) -> Iterator[Row]:
    """Table 2: one model of each kind in each fold, on all features."""
    rows = _in_folds(study, study.size.all_feature_rows)
    for kind in KINDS:
        plan = replace(study.size.pon_all_folds, kind=kind).plan({GENERAL: candidates()}).sized(1)
        (scores,) = plan.held_out(rows, within(run, kind))
        yield from Figures("cross-validation", rows.table).at_cutoff(kind, scores.probability, 0.5)


def feature_counts(study: Study, run: Run) -> Iterator[Row]:
    rows = _in_folds(study, study.size.all_feature_rows)
    learner = replace(study.size.pon_all_folds, feature_count=min(FEATURE_COUNTS))
    lists = kept_as_json(
        run.work / "features.json", lambda: learner.eliminate(rows, candidates(), run)
    )
    for count in (len(candidates()), *FEATURE_COUNTS):
        features = {
            name: next(each for each in shrinking if len(each) <= count)
            for name, shrinking in lists.items()
        }
        yield from _cross_validated(study, f"{count} features", rows, features, run)


def groups(study: Study, run: Run) -> Iterator[Row]:
    """Table 3, and specificity on ClinVar's benign rows."""
    test = study.data.test
    clinvar = {"ClinVar": test.reviewed, "ClinVar, benign": test.reviewed & ~test.labels}
    for variants, among in (_groups(test) | clinvar).items():
        for method, scores in study.pon_all_scores.items():
            yield from Figures(variants, test.table, among).of(method, scores)


def group_models(study: Study, run: Run) -> Iterator[Row]:
    """A model from each group's rows alone, on every group's test rows."""
    train, test = study.data.train, study.data.test
    plan = study.size.pon_all_groups.plan(study.pon_all.manifest.settings["features"])
    for source, own in _groups(train).items():
        if len(np.unique(train.labels[own & train.having([GO])])) == 2:
            scorer, _ = plan.train(train.take(own), within(run, source))
            scores = scorer.score(test.substitutions)
            for variants, among in _groups(test).items():
                yield from Figures(variants, test.table, among).of(f"trained on {source}", scores)


def peers(study: Study, run: Run) -> Iterator[Row]:
    """Table 4."""
    return iter(Figures("test", study.data.test.table).beside_peers(study.pon_all_scores))


def beside_sift4g(study: Study, run: Run) -> Iterator[Row]:
    """Table 4's SIFT4G, and our own SIFT score, which stands in for it as a feature."""
    if not (shutil.which(sift4g.PROGRAM) and study.swissprot):
        log.warning("SIFT4G is left out: it needs sift4g on PATH, and --swissprot.")
        return
    test = study.data.test
    chosen = np.zeros(len(test), bool)
    for group in np.unique(test.groups):
        in_group = np.bincount(test.owners, test.groups == group) > 0
        chosen |= drawn(in_group, study.size.sift4g_proteins, run.seed)[test.owners]
    theirs = np.full(len(test), np.nan)
    theirs[chosen] = sift4g.scores(test.substitutions.take(chosen), study.swissprot, run)
    ours = feature_matrix(["sift"], test.substitutions, {})[0].astype(float)
    for variants, among in _groups(test).items():
        figures = Figures(variants, test.table, among & ~np.isnan(theirs) & (ours >= 0))
        for method, score in (("SIFT4G", theirs), ("the sift feature", ours)):
            yield from figures.at_cutoff(method, 1 - score, PEER_CUTOFFS["SIFT"])
        for method, scores in study.pon_all_scores.items():
            yield from figures.of(method, scores)


def splits(study: Study, run: Run) -> Iterator[Row]:
    """Folds by family, and folds by protein as in the paper."""
    by_family, features = _in_folds(study), study.pon_all.manifest.settings["features"]
    folds = np.random.default_rng(run.seed).integers(
        study.size.folds, size=by_family.owners.max() + 1
    )
    table = by_family.table.with_columns(family="protein", fold=folds[by_family.owners])
    yield from _cross_validated(study, "by family", by_family, features, run)
    yield from _cross_validated(study, "by protein", replace(by_family, table=table), features, run)
