"""Finds the coding part of a transcript, and tells a broken frame from untranslated ends."""

import re
from collections import Counter
from typing import NamedTuple

from tolva.codons.genetic_code import translate

_WORD = 5
# Fewer shared words on one diagonal, or words of fewer kinds of residue, arise by chance.
_WORDS_IN_A_MATCH = 4
_KINDS_IN_A_WORD = 4
# Codons before the first ATG that may be a 5' UTR which happens to lack a stop.
_LONGEST_LEADER = 50


class BrokenFrame(Exception):
    """The message completes a sentence that begins with the record's name."""


class Coding(NamedTuple):
    start: int
    """Of the first codon, among the record's bases."""
    protein: str
    diagonals: tuple[int, ...] = ()
    """Own position minus the guide's, for each run that matches the guide."""

    @property
    def end(self) -> int:
        return self.start + 3 * len(self.protein)


class Guide:
    """A protein by which the frame of its orthologs' transcripts is recognised."""

    def __init__(self, protein: str) -> None:
        words = _words(protein)
        counts = Counter(words)
        self._positions = {
            word: position
            for position, word in enumerate(words)
            if counts[word] == 1 and len(set(word)) >= _KINDS_IN_A_WORD and "X" not in word
        }

    def coding_part(self, bases: str) -> Coding:
        """The stretch without a stop that matches the guide; no other stretch may match too."""
        stretches = _open_stretches(bases)
        matches = [self._matches(stretch.protein) for stretch in stretches]
        if not any(matches):
            return unguided_coding_part(bases)
        best, runs = max(zip(stretches, matches, strict=True), key=lambda pair: _size(pair[1]))
        covered = {position for run in runs.values() for position in run}
        shifts = {
            (stretch.start - best.start) % 3
            for stretch, others in zip(stretches, matches, strict=True)
            if any(len(set(run) - covered) >= _WORDS_IN_A_MATCH for run in others.values())
        }
        if shifts:
            raise BrokenFrame("has a frameshift" if any(shifts) else "has an internal stop codon")
        first_match = min(run[0] + diagonal for diagonal, run in runs.items())
        skipped = 0 if _is_bare(best, bases) else max(best.protein.find("M", 0, first_match + 1), 0)
        diagonals = tuple(diagonal - skipped for diagonal in runs)
        return Coding(best.start + 3 * skipped, best.protein[skipped:], diagonals)

    def _matches(self, protein: str) -> dict[int, list[int]]:
        """The guide's positions that share a word with `protein`, by diagonal."""
        runs: dict[int, list[int]] = {}
        for own, position in enumerate(map(self._positions.get, _words(protein))):
            if position is not None:
                runs.setdefault(own - position, []).append(position)
        return {diagonal: run for diagonal, run in runs.items() if len(run) >= _WORDS_IN_A_MATCH}


def unguided_coding_part(bases: str) -> Coding:
    """The whole record if it is a bare coding sequence, else its longest open reading frame."""
    stretches = _open_stretches(bases)
    if stretches and _is_bare(stretches[0], bases):
        return stretches[0]
    if len(bases) % 3 == 0 and bases.startswith("ATG") and translate(bases[-3:]) == "*":
        raise BrokenFrame("has an internal stop codon")
    candidates = [
        Coding(start + 3 * protein.index("M"), protein[protein.index("M") :])
        for start, protein, _ in stretches
        if "M" in protein
    ]
    # A transcript that is incomplete at its 5' end has no start codon, and any phase.
    candidates += [
        each
        for each in stretches
        if each.start < 3
        and each.end > len(bases) - 6
        and "M" not in each.protein[:_LONGEST_LEADER]
    ]
    if not candidates:
        raise BrokenFrame("has no open reading frame")
    return max(candidates, key=lambda coding: len(coding.protein))


def _open_stretches(bases: str) -> list[Coding]:
    return [
        Coding(frame + 3 * stretch.start(), stretch.group())
        for frame in range(3)
        for stretch in re.finditer(r"[^*]+", translate(bases[frame:]))
    ]


def _is_bare(stretch: Coding, bases: str) -> bool:
    return stretch.start == 0 and len(bases) - stretch.end <= 3


def _words(protein: str) -> list[str]:
    return [protein[start : start + _WORD] for start in range(len(protein) - _WORD + 1)]


def _size(runs: dict[int, list[int]]) -> int:
    return sum(map(len, runs.values()))
