"""Boosts trees with LightGBM or XGBoost, and flattens them to arrays."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from tolva.models.published.trees import Trees

Node = dict[str, Any]
Parts = tuple[int, float, list[Node]]
"""A node's feature, value and children."""


class Grown(NamedTuple):
    trees: Trees
    importances: np.ndarray


def lightgbm_trees(
    values: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    count: int,
    seed: int,
    **changed: Any,
) -> Grown:
    import lightgbm

    settings = {
        "objective": "binary",
        "seed": seed,
        "num_threads": 1,
        "deterministic": True,
        "force_row_wise": True,
        "verbosity": -1,
        **changed,
    }
    model = lightgbm.train(settings, lightgbm.Dataset(values, labels, weight=weights), count)
    roots = [each["tree_structure"] for each in model.dump_model()["tree_info"]]
    # LightGBM stops when nothing is left to split, and members must be of one size.
    roots += [{"leaf_value": 0.0}] * (count - len(roots))
    return Grown(_flattened(roots, _lightgbm_parts), model.feature_importance().astype(float))


def xgboost_trees(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, count: int, seed: int
) -> Grown:
    import xgboost

    settings = {"objective": "binary:logistic", "base_score": 0.5, "seed": seed, "nthread": 1}
    rows = xgboost.QuantileDMatrix(values, labels, weight=weights, nthread=1)
    model = xgboost.train(settings, rows, count)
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
