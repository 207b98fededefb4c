"""Finds each requested substitution on its protein, or says why it is not there."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.alphabet import encode
from tolva.inputs.proteins import ProteinSet
from tolva.prediction.fragments import has_false_start
from tolva.prediction.scored_columns import pick
from tolva.protein import Protein
from tolva.reference.library import References, Unresolved
from tolva.status import Status

MOST_ISOFORMS_NAMED = 5
_FEWEST_MISFITS = 3
_PLACES = 1 << 20  # more than any protein's length
_FALSE_START = Unresolved(
    Status.FRAGMENT_START,
    "The sequence is a fragment, and its first methionine would be scored as a start codon. Give "
    "the whole protein.",
)


class Located(NamedTuple):
    fitting: np.ndarray
    """The indices of the requests that can be scored."""
    proteins: list[Protein]
    positions: list[np.ndarray]
    """For each of `proteins`, the distinct residues asked for, counted from 0."""
    row: np.ndarray
    """For each of `fitting`, its residue's index among all the `positions`."""
    variant: np.ndarray
    in_doubt: np.ndarray
    """For each of `fitting`, whether most other requests for its protein do not fit."""
    refusals: dict[int, Unresolved]
    """By request, in order."""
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

        doubted = _doubted(owner, position, fits)
        isoforms = cache(self.references.isoforms)
        refusals = {}
        for index in np.flatnonzero(~fits).tolist():
            answer = answers[owner[index]]
            if isinstance(answer, Protein):
                answer = _misfit(answer, texts[index], isoforms(answer))
            refusals[index] = answer
        false_start = cache(has_false_start)
        for index in np.flatnonzero(fits & (position == 0)).tolist():
            if false_start(answers[owner[index]], self.references):
                fits[index], refusals[index] = False, _FALSE_START

        places, row = np.unique((owner * _PLACES + position)[fits], return_inverse=True)
        owners, firsts = np.unique(places // _PLACES, return_index=True)
        sequence_ids = [each.sequence_id if isinstance(each, Protein) else None for each in answers]
        return Located(
            np.flatnonzero(fits),
            _proteins(answers[index] for index in owners),
            np.split(places % _PLACES, firsts)[1:],
            row,
            variant[fits],
            np.isin(owner[fits], doubted),
            dict(sorted(refusals.items())),
            pick(pl.Series(sequence_ids, dtype=pl.String), owner),
        )


def _doubted(owner: np.ndarray, position: np.ndarray, fits: np.ndarray) -> np.ndarray:
    """Proteins that seem numbered by another isoform, where one change in 17 fits by chance."""
    if np.count_nonzero(~fits) < _FEWEST_MISFITS:
        return owner[:0]
    places = owner * _PLACES + position.clip(0, _PLACES - 1)
    right, wrong = (
        np.bincount(np.unique(places[chosen]) // _PLACES, minlength=owner.max() + 1)
        for chosen in (fits, ~fits)
    )
    return np.flatnonzero((wrong >= _FEWEST_MISFITS) & (wrong > right))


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
    advice = _advice(protein, change, isoforms)
    name = protein.sequence_id or protein.name
    return Unresolved(status, f"{change} does not fit {name}, which {reason}. {advice}")


def _advice(protein: Protein, change: str, isoforms: Mapping[str, str]) -> str:
    place = slice(int(change[1:-1]) - 1, int(change[1:-1]))
    fitting = [name for name, each in isoforms.items() if each[place] == change[0]]
    named = ", ".join(fitting[:MOST_ISOFORMS_NAMED])
    if protein.sequence[place] == change[-1]:
        wild_type = f" ({named} has {change[0]} there)" if fitting else ""
        return f"If this sequence already carries the change, give the one without it{wild_type}."
    if protein.sequence_id in fitting:
        return f"It fits the reference's {protein.sequence_id}, which your sequence replaces."
    if fitting:
        return f"It fits the isoform {named}; ask for that by name if you meant it."
    return "Is the numbering from another isoform?"
