"""What the experiments share: the data, the two main models, and their scores on `test`."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from tolva.evidence.block import GO, HOMOLOGS, ORTHOLOGS
from tolva.experiments.data import Data, where
from tolva.experiments.sizes import Size
from tolva.models.model import Model
from tolva.models.scores import Scores
from tolva.training.examples import Examples
from tolva.training.fit import fit_model
from tolva.training.recipe import Fitted, Run
from tolva.training.recipes import RECIPES


class PonP2(NamedTuple):
    model: Model
    fitted: Fitted


@dataclass
class Study:
    data: Data
    size: Size
    output: Path
    run: Run
    pon_all: Model
    swissprot: Path | None
    """The FASTA file that SIFT4G searches."""

    @cached_property
    def pon_p2_train(self) -> Examples:
        rows = where(self.data.train, pl.col("ponp2_split") == "train")
        # The work folder is named after the evidence, and other homologs should regrow no forest.
        residues = rows.substitutions.residues.without([HOMOLOGS])
        residues = replace(residues, stored={ORTHOLOGS: residues.stored[ORTHOLOGS]})
        return replace(rows, substitutions=replace(rows.substitutions, residues=residues))

    @cached_property
    def pon_p2_test(self) -> Examples:
        return where(self.data.test, pl.col("ponp2_split") == "test")

    @cached_property
    def pon_p2(self) -> PonP2:
        recipe, folder = (
            replace(RECIPES["pon-p2"], learner=self.size.pon_p2),
            self.output / "pon-p2",
        )
        fitted = fit_model(recipe, self.pon_p2_train, folder, self.run)
        return PonP2(Model(folder), fitted)

    @cached_property
    def pon_p2_scores(self) -> Scores:
        return self.pon_p2.model.score(self.pon_p2_test.substitutions)

    @cached_property
    def pon_all_scores(self) -> dict[str, Scores]:
        substitutions = self.data.test.substitutions
        return {
            "pon-all": self.pon_all.score(substitutions),
            "pon-all without GO": self.pon_all.score(substitutions.without([GO])),
        }
