"""How large the experiments are. The two main models have their published size either way."""

from dataclasses import dataclass

from tolva.training.published.pon_all import PonAllLearner
from tolva.training.published.pon_p2 import PonP2Learner


@dataclass(frozen=True)
class Size:
    """A limit of None takes everything."""

    pon_p2: PonP2Learner
    pon_p2_subsets: PonP2Learner
    pon_p2_selection: PonP2Learner
    selection_rows: int | None
    neutral_rows: int | None
    pon_all_groups: PonAllLearner
    pon_all_folds: PonAllLearner
    folds: int
    """Of PON-All's cross-validations."""
    all_feature_rows: int | None
    """For the experiments that use all of PON-All's candidate features."""
    sift4g_proteins: int | None
    """Of each group."""


SIZES = {
    "reduced": Size(
        pon_p2=PonP2Learner(),
        pon_p2_subsets=PonP2Learner(forests=8, trees=100),
        pon_p2_selection=PonP2Learner(trees=20, step=0.5, most_per_fold=11),
        selection_rows=5_000,
        neutral_rows=1_500,
        pon_all_groups=PonAllLearner(bootstraps=10),
        pon_all_folds=PonAllLearner(bootstraps=3),
        folds=5,
        all_feature_rows=15_000,
        sift4g_proteins=60,
    ),
    "full": Size(
        pon_p2=PonP2Learner(forests_per_fold=200),
        pon_p2_subsets=PonP2Learner(),
        pon_p2_selection=PonP2Learner(),
        selection_rows=None,
        neutral_rows=None,
        pon_all_groups=PonAllLearner(),
        pon_all_folds=PonAllLearner(step=1),
        folds=10,
        all_feature_rows=None,
        sift4g_proteins=None,
    ),
}
