"""The recipes that `--recipe` names."""

from tolva.evidence.block import BLOCKS, GO, HOMOLOGS, LANGUAGE_MODEL, ORTHOLOGS, SITES
from tolva.training.network.learner import NetworkLearner
from tolva.training.network.settings import NetworkSettings
from tolva.training.published.pon_all import PonAllLearner
from tolva.training.published.pon_p2 import PonP2Learner
from tolva.training.recipe import Recipe

RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("standard", BLOCKS, NetworkLearner(), language_model="esm2-35m"),
        Recipe(
            "accurate",
            BLOCKS,
            NetworkLearner(NetworkSettings(trees=400)),
            language_model="esm2-650m",
        ),
        Recipe("fast", tuple(each for each in BLOCKS if each != LANGUAGE_MODEL), NetworkLearner()),
        Recipe("pon-p2", (ORTHOLOGS, GO, SITES), PonP2Learner(), requires=(ORTHOLOGS,)),
        Recipe("pon-all", (HOMOLOGS, GO, SITES), PonAllLearner()),
    )
}
