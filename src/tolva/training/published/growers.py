"""Grows one random forest, XGBoost or LightGBM model, with its library's default settings."""

from dataclasses import dataclass

import numpy as np

from tolva.models.published.trees import Trees
from tolva.training.boosting import Grown, lightgbm_trees, xgboost_trees

RANDOM_FOREST, XGBOOST, LIGHTGBM = KINDS = ("random_forest", "xgboost", "lightgbm")


@dataclass(frozen=True)
class Grower:
    kind: str
    trees: int
    features_per_split: int | None = None
    """A random forest's; by default the square root of the number of features."""

    @property
    def boosted(self) -> bool:
        return self.kind != RANDOM_FOREST

    def grow(
        self,
        matrix: np.ndarray,
        labels: np.ndarray,
        counts: np.ndarray,
        random: np.random.Generator,
    ) -> Grown:
        """`matrix` is (features, rows), and `counts` says how often each row is in the sample."""
        rows, seed = np.flatnonzero(counts), int(random.integers(2**31))
        if not self.boosted:
            # Repeated, not weighted: each tree draws its own sample from these.
            rows = np.repeat(rows, counts[rows])
        values = matrix.take(rows, axis=1).astype(np.float32).T
        if not self.boosted:
            return self._forest(values, labels[rows], seed)
        boost = xgboost_trees if self.kind == XGBOOST else lightgbm_trees
        return boost(values, labels[rows], counts[rows], self.trees, seed)

    def _forest(self, values: np.ndarray, labels: np.ndarray, seed: int) -> Grown:
        from sklearn.ensemble import RandomForestClassifier

        tried = min(self.features_per_split or int(values.shape[1] ** 0.5), values.shape[1])
        forest = RandomForestClassifier(self.trees, max_features=tried, random_state=seed)
        # scikit-learn grows depth first, so its nodes are in preorder already.
        grown = [each.tree_ for each in forest.fit(values, labels).estimators_]
        right = np.concatenate([each.children_right - np.arange(each.node_count) for each in grown])
        trees = Trees.compact(
            np.array([each.node_count for each in grown]),
            np.concatenate([each.feature for each in grown]),
            np.maximum(right, 0),
            np.where(
                right > 0,
                np.concatenate([each.threshold for each in grown]),
                np.concatenate([each.value[:, 0, 1] for each in grown]),
            ),
        )
        return Grown(trees, np.mean([each.compute_feature_importances() for each in grown], axis=0))
