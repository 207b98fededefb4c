"""PON-P2: bootstrap random forests on eight features, the site rule and the reject option."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from tolva.errors import InputError
from tolva.evidence.block import ORTHOLOGS, SITES
from tolva.features.published.aaindex import complete_entries
from tolva.features.published.conservation import SEQUENCE_PROFILE
from tolva.features.published.matrix import GO_LOG_RATIO, OMEGA
from tolva.models.published.scorer import GENERAL, WITH_GO
from tolva.training.examples import Examples
from tolva.training.published import checks
from tolva.training.published.annotations import SiteCriterion
from tolva.training.published.growers import RANDOM_FOREST, Grower
from tolva.training.published.plan import Plan, by_ensemble
from tolva.training.published.selection import TwoStepSelection
from tolva.training.published.training_set import available
from tolva.training.recipe import Fitted, Run

PUBLISHED_AAINDEX = ("KOSJ950114", "RACS820113", "TANS770104")


def candidates() -> list[str]:
    return [GO_LOG_RATIO, OMEGA, *SEQUENCE_PROFILE, *complete_entries()]


@dataclass(frozen=True)
class PonP2Learner:
    """A setting that no tree depends on is left out of the repr, which names the work folder."""

    scorer: ClassVar[str] = "trees"
    forests: int = field(default=200, repr=False)
    forests_without_go: int = field(default=25, repr=False)
    """Further forests, at most `forests`, for proteins that have no GO terms."""
    trees: int = 300
    features_per_split: int = 2
    features: tuple[str, ...] = (GO_LOG_RATIO, OMEGA, *SEQUENCE_PROFILE, *PUBLISHED_AAINDEX)
    confidence: float = field(default=0.95, repr=False)
    forests_per_fold: int = field(default=4, repr=False)
    """For the held-out scores."""
    site_share: float = field(default=0.85, repr=False)
    """The site rule takes the kinds at which one class exceeds this share."""
    least_site_rows: int = field(default=30, repr=False)
    selection: bool = False
    """Choose the features from all candidates, instead of taking `features`."""
    step: float = 1.0
    """How many features each round eliminates or, below 1, what share of those left."""
    most_per_fold: int = 0
    """The most features that a fold hands to the forward step; 0 for no limit."""

    def __post_init__(self) -> None:
        checks.check_at_least(self, forests=2, forests_without_go=2, forests_per_fold=2, trees=1)
        checks.check_at_least(self, features_per_split=1, least_site_rows=1, most_per_fold=0)
        checks.check_share("confidence", self.confidence, 0)
        checks.check_share("site_share", self.site_share, 0.5)
        checks.check_step(self.step)

    def fit(self, examples: Examples, blocks: Collection[str], folder: Path, run: Run) -> Fitted:
        if ORTHOLOGS not in blocks:
            raise InputError(
                "pon-p2 needs orthologs, and too few harmful and neutral rows have any. Run "
                "`tolva reference install orthologs`, or use another recipe."
            )
        if self.selection:
            usable = examples.take(examples.having([ORTHOLOGS]))
            features = self.selector.select(usable, available(candidates(), blocks), run)
            if features == [GO_LOG_RATIO]:
                raise InputError(
                    "Selection kept only GO, which is the same for all variants of a protein. Add "
                    "rows, or leave `selection` off."
                )
        else:
            features = available(checks.known_features(self.features, candidates()), blocks)
        return self.plan(features, blocks).fit(examples, blocks, folder, run, self.forests_per_fold)

    @property
    def selector(self) -> TwoStepSelection:
        return TwoStepSelection(Grower(RANDOM_FOREST, self.trees), self.step, self.most_per_fold)

    @property
    def site_criterion(self) -> SiteCriterion:
        return SiteCriterion(self.site_share, self.least_site_rows)

    def plan(self, features: Sequence[str], blocks: Collection[str]) -> Plan:
        general = (
            min(self.forests, self.forests_without_go) if GO_LOG_RATIO in features else self.forests
        )
        return Plan(
            Grower(RANDOM_FOREST, self.trees, self.features_per_split),
            by_ensemble(features),
            {WITH_GO: self.forests, GENERAL: general},
            self.confidence,
            self.site_criterion if SITES in blocks else None,
            requires=(ORTHOLOGS,),
        )
