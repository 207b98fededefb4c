"""Grows one random forest, XGBoost or LightGBM model, with its library's default settings."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tolva.models.published.trees import Trees

RANDOM_FOREST, XGBOOST, LIGHTGBM = KINDS = ("random_forest", "xgboost", "lightgbm")

Node = dict[str, Any]
Parts = tuple[int, float, list[Node]]
"""A node's feature, value and children."""


class Grown(NamedTuple):
    trees: Trees
    importances: np.ndarray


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
        boost = self._xgboost if self.kind == XGBOOST else self._lightgbm
        return boost(values, labels[rows], counts[rows], seed)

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

    def _lightgbm(
        self, values: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int
    ) -> Grown:
        import lightgbm

        settings = {
            "objective": "binary",
            "seed": seed,
            "num_threads": 1,
            "deterministic": True,
            "force_row_wise": True,
            "verbosity": -1,
        }
        model = lightgbm.train(
            settings, lightgbm.Dataset(values, labels, weight=weights), self.trees
        )
        roots = [each["tree_structure"] for each in model.dump_model()["tree_info"]]
        # LightGBM stops when nothing is left to split, and members must be of one size.
        roots += [{"leaf_value": 0.0}] * (self.trees - len(roots))
        return Grown(_flattened(roots, _lightgbm_parts), model.feature_importance().astype(float))

    def _xgboost(
        self, values: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int
    ) -> Grown:
        import xgboost

        settings = {"objective": "binary:logistic", "base_score": 0.5, "seed": seed, "nthread": 1}
        rows = xgboost.QuantileDMatrix(values, labels, weight=weights, nthread=1)
        model = xgboost.train(settings, rows, self.trees)
        gains = model.get_score(importance_type="gain")
        return Grown(
            _flattened(map(json.loads, model.get_dump(dump_format="json")), _xgboost_parts),
            np.array([gains.get(f"f{index}", 0.0) for index in range(values.shape[1])]),
        )


def _lightgbm_parts(node: Node) -> Parts:
    if "leaf_value" in node:
        return 0, node["leaf_value"], []
    return node["split_feature"], node["threshold"], [node["left_child"], node["right_child"]]


def _xgboost_parts(node: Node) -> Parts:
    if "leaf" in node:
        return 0, node["leaf"], []
    # XGBoost sends a value that equals the threshold to the right.
    below = np.nextafter(np.float32(node["split_condition"]), np.float32(-np.inf))
    return int(node["split"].removeprefix("f")), float(below), node["children"]


def _flattened(roots: Iterable[Node], parts: Callable[[Node], Parts]) -> Trees:
    def preorder(node: Node) -> list[tuple[int, int, float]]:
        feature, value, children = parts(node)
        if not children:
            return [(feature, 0, value)]
        left, right = map(preorder, children)
        return [(feature, 1 + len(left), value), *left, *right]

    trees = [preorder(root) for root in roots]
    feature, jump, value = np.concatenate(trees).T
    sizes = np.array([len(nodes) for nodes in trees])
    return Trees.compact(sizes, feature.astype(int), jump.astype(int), value)
