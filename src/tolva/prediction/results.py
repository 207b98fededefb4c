"""Assembles result frames: a row for everything asked for, scored or not."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tolva.alphabet import AMINO_ACIDS
from tolva.evidence.residues import Residues, Substitutions
from tolva.models.model import Model
from tolva.prediction.explain import EXPLANATION_SCHEMA
from tolva.prediction.locating import Located
from tolva.prediction.saturation import all_substitutions
from tolva.prediction.scored_columns import pick, scored_columns
from tolva.prediction.training_set import TrainingSet
from tolva.reference.library import Unresolved
from tolva.status import Flag
from tolva.threads import map_in_threads

RESULT_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("protein", "substitution"), pl.String()),
        **dict.fromkeys(("probability", "lower", "upper"), pl.Float64()),
        **dict.fromkeys(
            ("class", "acmg", "flags", "evidence", "status", "message", "sequence_id"), pl.String()
        ),
    }
)
RESIDUES_IN_PIECE = 2048
ROWS_IN_PIECE = 2048

_LETTERS = pl.Series(list(AMINO_ACIDS))


@dataclass(frozen=True)
class ResultBuilder:
    model: Model
    threads: int
    explain: bool
    training_set: TrainingSet

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {**RESULT_SCHEMA, **(EXPLANATION_SCHEMA if self.explain else {})}

    def answers(
        self,
        rows: pl.DataFrame,
        pending: np.ndarray,
        located: Located,
        substitutions: Substitutions,
    ) -> pl.DataFrame:
        """Results for request `rows`, of which those at `pending` were looked for on a protein."""
        scored = pending[located.fitting]
        columns = rows.to_dict()
        columns["sequence_id"] = _spread(located.sequence_ids, pending, rows.height)
        if len(scored):
            flags = pick(rows["flags"], scored)
            for name, column in self._in_pieces(substitutions, flags).items():
                columns[name] = _merged(columns.get(name), _spread(column, scored, rows.height))
        if len(doubted := scored[located.in_doubt]):
            flags = pl.repeat(Flag.NUMBERING_IN_DOUBT.value, len(doubted), eager=True)
            columns["flags"] = _merged(columns["flags"], _spread(flags, doubted, rows.height))
        if located.refusals:
            refused = pending[list(located.refusals)]
            reasons = located.refusals.values()
            for name, texts in (
                ("status", [each.status.value for each in reasons]),
                ("message", [each.message for each in reasons]),
            ):
                columns[name] = _merged(
                    columns[name], _spread(pl.Series(texts), refused, rows.height)
                )
        return self._frame(columns, rows.height)

    def saturation(self, residues: Residues) -> Iterator[pl.DataFrame]:
        names = pl.Series([protein.name for protein in residues.proteins])
        sequence_ids = pl.Series([protein.sequence_id for protein in residues.proteins])

        def piece(start: int) -> pl.DataFrame:
            own = residues.take(slice(start, start + RESIDUES_IN_PIECE))
            substitutions = all_substitutions(own)
            owner = own.owner[substitutions.row]
            places = pick(_LETTERS, own.reference) + pl.Series(own.position + 1).cast(pl.String)
            trained = self.training_set.holds(substitutions)
            scored = scored_columns(
                self.model, substitutions, trained_on=trained, explain=self.explain
            )
            columns = scored | {
                "protein": pick(names, owner),
                "substitution": pick(places, substitutions.row)
                + pick(_LETTERS, substitutions.variant),
                "sequence_id": pick(sequence_ids, owner),
            }
            return self._frame(columns, len(substitutions))

        return map_in_threads(piece, range(0, len(residues), RESIDUES_IN_PIECE), self.threads)

    def unresolved(self, name: str, reason: Unresolved) -> pl.DataFrame:
        texts = {"protein": name, "status": reason.status.value, "message": reason.message}
        return self._frame({column: pl.Series([text]) for column, text in texts.items()}, 1)

    def _in_pieces(self, substitutions: Substitutions, flags: pl.Series) -> dict[str, pl.Series]:
        near = np.zeros(len(flags), bool)
        if flags.null_count() < len(flags):
            near = flags.str.contains(Flag.NEAR_SPLICE_SITE).fill_null(False).to_numpy()
        trained = self.training_set.holds(substitutions)

        def scored(some: Substitutions, rows: slice) -> dict[str, pl.Series]:
            return scored_columns(
                self.model,
                some,
                near_splice_site=near[rows],
                trained_on=trained[rows],
                explain=self.explain,
            )

        if len(substitutions) <= ROWS_IN_PIECE:
            return scored(substitutions, slice(None))

        def piece(start: int) -> pl.DataFrame:
            chosen = slice(start, start + ROWS_IN_PIECE)
            return pl.DataFrame(scored(substitutions.take(chosen), chosen))

        starts = range(0, len(substitutions), ROWS_IN_PIECE)
        return pl.concat(list(map_in_threads(piece, starts, self.threads))).to_dict()

    def _frame(self, columns: dict[str, pl.Series], height: int) -> pl.DataFrame:
        """The result's own columns, empty where not given, then the carried ones."""
        own = {
            name: columns.pop(name) if name in columns else pl.Series(dtype=dtype).clear(height)
            for name, dtype in self.schema.items()
        }
        return pl.DataFrame([column.alias(name) for name, column in (own | columns).items()])


def _spread(values: pl.Series, rows: np.ndarray, height: int) -> pl.Series:
    """A column with `values` at `rows`, which ascend, and nulls elsewhere."""
    if len(rows) == height:
        return values
    source = np.full(height, len(values), np.uint32)
    source[rows] = np.arange(len(rows))
    return pick(values.extend_constant(None, 1), source)


def _merged(earlier: pl.Series | None, later: pl.Series) -> pl.Series:
    """Where both have text, as flags may, it is joined by a comma."""
    if earlier is None or earlier.null_count() == len(earlier):
        return later
    if later.null_count() == len(later):
        return earlier
    return (earlier + "," + later).fill_null(earlier).fill_null(later)
