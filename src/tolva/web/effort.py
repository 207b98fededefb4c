"""How much work a request may cause where it is being answered."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from tolva.evidence.gather import Gatherer, Task
from tolva.protein import Protein


class TooLargeError(Exception):
    """The request has to be answered with a greater effort."""


class Effort(NamedTuple):
    input_bytes: float
    rows: float
    new_residues: float
    """Of proteins whose evidence is not in the store."""
    look_ups: bool


STORED = Effort(input_bytes=5_000, rows=500, new_residues=0, look_ups=False)
DIRECT = Effort(input_bytes=100_000, rows=20_000, new_residues=3_000, look_ups=True)
UNBOUNDED = Effort(input_bytes=inf, rows=inf, new_residues=inf, look_ups=True)
# A larger language model takes seconds and a gigabyte, so only a job's worker loads it.
QUICK_LANGUAGE_MODELS = (None, "esm2-35m")


def is_quick(language_model: str | None) -> bool:
    return language_model in QUICK_LANGUAGE_MODELS


def effort_with(language_model: str | None, effort: Effort) -> Effort:
    is_allowed = effort == UNBOUNDED or is_quick(language_model)
    return effort if is_allowed else effort._replace(new_residues=0)


@dataclass
class BoundedGatherer(Gatherer):
    new_residues: float = 0

    def tasks(self, missing: dict[str, dict[str, Protein]]) -> list[Task]:
        lengths = {each.digest: len(each) for block in missing.values() for each in block.values()}
        self.new_residues -= sum(lengths.values())
        if self.new_residues < 0:
            raise TooLargeError
        return super().tasks(missing)
