"""The recipes that `--recipe` names."""

from tolva.evidence.block import BLOCKS, LANGUAGE_MODEL
from tolva.training.network.learner import NetworkLearner
from tolva.training.recipe import Recipe

RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("standard", BLOCKS, NetworkLearner(), language_model="esm2-35m"),
        Recipe("fast", tuple(each for each in BLOCKS if each != LANGUAGE_MODEL), NetworkLearner()),
    )
}
