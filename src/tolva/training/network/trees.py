"""Boosted trees that read a network's inputs. They err differently, so the mean beats both."""

import numpy as np

from tolva.models.published.trees import Trees
from tolva.onnx_graph import TREE_DOMAIN, Graph
from tolva.onnx_session import session_of
from tolva.training.boosting import lightgbm_trees
from tolva.training.network.matrices import Matrices
from tolva.training.network.settings import NetworkSettings

# Random thresholds on few features: trees that search harder learn the training families.
_GROWTH = {
    "num_leaves": 24,
    "feature_fraction": 0.2,
    "lambda_l2": 30,
    "max_bin": 31,
    "extra_trees": True,
    "force_row_wise": False,
    "force_col_wise": True,
}
_SUM_OF_LEARNING_RATES = 30
_ROWS_IN_LEAF = 80


def fit_trees(
    matrices: Matrices,
    labels: np.ndarray,
    weights: np.ndarray,
    settings: NetworkSettings,
    seed: int,
) -> Trees:
    """Each row is seen whole, and once more if dropout takes a block from it."""
    whole = np.flatnonzero(weights)
    kept = matrices.kept_at_random(len(whole), settings.block_dropout, np.random.default_rng(seed))
    partial = ~kept.all(axis=1)
    rows = np.concatenate([whole, whole[partial]])
    values = matrices.raw(rows, np.vstack([np.ones_like(kept), kept[partial]]))
    growth = _GROWTH | {
        "learning_rate": min(_SUM_OF_LEARNING_RATES / settings.trees, 0.5),
        "min_data_in_leaf": min(_ROWS_IN_LEAF, len(rows) // 20),
    }
    return lightgbm_trees(values, labels[rows], weights[rows], settings.trees, seed, **growth).trees


def add_trees(graph: Graph, trees: Trees, values: str) -> str:
    """A column of log-odds, from a matrix of (rows, features)."""
    tree = np.repeat(np.arange(len(trees.sizes)), trees.sizes)
    node, leaf = np.arange(len(tree)) - trees.roots[tree], trees.jump == 0
    return graph.node(
        "TreeEnsembleRegressor",
        [values],
        domain=TREE_DOMAIN,
        n_targets=1,
        nodes_treeids=tree.tolist(),
        nodes_nodeids=node.tolist(),
        nodes_featureids=trees.feature.tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_values=trees.value.tolist(),
        nodes_truenodeids=np.where(leaf, 0, node + 1).tolist(),
        nodes_falsenodeids=np.where(leaf, 0, node + trees.jump).tolist(),
        target_treeids=tree[leaf].tolist(),
        target_nodeids=node[leaf].tolist(),
        target_ids=[0] * int(leaf.sum()),
        target_weights=trees.value[leaf].tolist(),
    )


def tree_logits(trees: Trees, values: np.ndarray) -> np.ndarray:
    graph = Graph()
    model = graph.serialised({"values": np.float32}, [add_trees(graph, trees, "values")])
    return session_of(model).run(None, {"values": values})[0][:, 0]
