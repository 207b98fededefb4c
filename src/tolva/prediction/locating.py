"""Finds each requested substitution on its protein, or says why it is not there."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.alphabet import encode
from tolva.inputs.proteins import ProteinSet
from tolva.prediction.scored_columns import pick
from tolva.protein import Protein
from tolva.reference.library import References, Unresolved
from tolva.status import Status

MOST_ISOFORMS_NAMED = 5
_PLACES = 1 << 20  # more than any protein's length


class Located(NamedTuple):
    fitting: np.ndarray
    """The indices of the requests that can be scored."""
    proteins: list[Protein]
    positions: list[np.ndarray]
    """For each of `proteins`, the distinct residues asked for, counted from 0."""
    row: np.ndarray
    """For each of `fitting`, its residue's index among all the `positions`."""
    variant: np.ndarray
    refusals: dict[int, Unresolved]
    """By request."""
    sequence_ids: pl.Series
    """For each request."""


@dataclass(frozen=True)
class Locator:
    references: References
    taxon: int | None
    isoform: str

    def resolve(
        self,
        names: Iterable[str],
        supplied: ProteinSet | None,
        sequences: Mapping[str, str] = {},
        taxon: int | None = None,
    ) -> dict[str, Protein | Unresolved]:
        """A sequence that came with the input wins, then a supplied one, then a reference's."""
        supplied = supplied or ProteinSet()
        ambiguous: dict[str, Protein | Unresolved] = {}
        meant = {}
        for name in names:
            candidates = [] if name in sequences else supplied.candidates(name)
            if not candidates:
                meant[name] = name
            elif primary := supplied.find(name):
                meant[name] = primary
            else:
                ambiguous[name] = Unresolved(
                    Status.AMBIGUOUS_PROTEIN,
                    f"{name} could be any of these supplied sequences: {', '.join(candidates)}.",
                )
        own = {
            name: sequence
            for name in meant.values()
            if (sequence := sequences.get(name) or supplied.sequences.get(name))
        }
        found = self.references.resolve(
            dict.fromkeys(meant.values()),
            own,
            taxon=self.taxon or taxon,
            isoform=self.isoform,
            taxa=supplied.taxa,
        )
        return ambiguous | {name: _named(found[primary], name) for name, primary in meant.items()}

    def locate(
        self, names: pl.Series, changes: pl.Series, resolved: Mapping[str, Protein | Unresolved]
    ) -> Located:
        """`changes` are well formed, such as `R28C`."""
        answers = list(resolved.values())
        number = {name: index for index, name in enumerate(resolved)}
        owner = np.array([number[name] for name in names.to_list()], np.intp)
        texts = changes.to_list()
        position = np.array([int(text[1:-1]) - 1 for text in texts], np.intp)
        reference, variant = (encode("".join([text[end] for text in texts])) for end in (0, -1))

        sequences = [each.sequence if isinstance(each, Protein) else "" for each in answers]
        lengths = np.array([len(each) for each in sequences], np.intp)
        inside = (position >= 0) & (position < lengths[owner])
        starts = np.cumsum(lengths) - lengths
        fits = inside.copy()
        found = encode("".join(sequences))[(starts[owner] + position)[inside]]
        fits[inside] = found == reference[inside]

        isoforms = cache(self.references.isoforms)
        refusals = {}
        for index in np.flatnonzero(~fits).tolist():
            answer = answers[owner[index]]
            if isinstance(answer, Protein):
                answer = _misfit(answer, texts[index], isoforms(answer))
            refusals[index] = answer

        places, row = np.unique((owner * _PLACES + position)[fits], return_inverse=True)
        owners, firsts = np.unique(places // _PLACES, return_index=True)
        sequence_ids = [each.sequence_id if isinstance(each, Protein) else None for each in answers]
        return Located(
            np.flatnonzero(fits),
            _proteins(answers[index] for index in owners),
            np.split(places % _PLACES, firsts)[1:],
            row,
            variant[fits],
            refusals,
            pick(pl.Series(sequence_ids, dtype=pl.String), owner),
        )


def _proteins(answers: Iterable[Protein | Unresolved]) -> list[Protein]:
    return [answer for answer in answers if isinstance(answer, Protein)]


def _named(answer: Protein | Unresolved, name: str) -> Protein | Unresolved:
    return replace(answer, name=name) if isinstance(answer, Protein) else answer


def _misfit(protein: Protein, change: str, isoforms: Mapping[str, str]) -> Unresolved:
    position = int(change[1:-1])
    if 0 < position <= len(protein):
        status = Status.REFERENCE_MISMATCH
        reason = f"has {protein.sequence[position - 1]} at {position}"
    else:
        status, reason = Status.POSITION_OUT_OF_RANGE, f"has {len(protein)} residues"
    fitting = [
        name for name, each in isoforms.items() if each[position - 1 : position] == change[0]
    ]
    return Unresolved(
        status,
        f"{change} does not fit {protein.sequence_id or protein.name}, which {reason}. "
        + _isoform_advice(fitting),
    )


def _isoform_advice(fitting: Sequence[str]) -> str:
    if not fitting:
        return "Is the numbering from another isoform?"
    named = ", ".join(fitting[:MOST_ISOFORMS_NAMED])
    return f"It fits the isoform {named}; ask for that by name if you meant it."
