"""Maps positions between two versions of a protein, such as two isoforms."""

from collections import Counter

import numpy as np

from tolva.alphabet import AMINO_ACIDS, UNKNOWN, encode

UNMAPPED = -1
# Larger problems are split at a shared word, so that titin needs no more memory than insulin.
LARGEST_TABLE = 250_000
LARGEST_TABLE_WITHOUT_ANCHOR = 16_000_000
ANCHOR_LENGTH = 12
WINDOW = 10
WORD_LENGTH = 6


def map_positions(source: str, target: str, *, min_identity: float = 0.7) -> np.ndarray:
    """For each residue of `source`, its 0-based position in `target`, or UNMAPPED.

    A pair counts only inside a run of WINDOW columns with `min_identity`: a substitution is
    mapped, but alternative exons that an aligner lays side by side are not.
    """
    positions = np.full(len(source), UNMAPPED)
    if source == target:
        return np.arange(len(source))
    _align(source, target, positions, 0)
    paired = np.flatnonzero(positions != UNMAPPED)
    same = encode(source)[paired] == encode(target)[positions[paired]]
    broken = (np.diff(paired) != 1) | (np.diff(positions[paired]) != 1)
    breaks = np.flatnonzero(broken) + 1
    for block, matches in zip(np.split(paired, breaks), np.split(same, breaks), strict=True):
        if len(block):
            # A substitution at either end of both sequences has no match beyond it.
            anchored = matches.copy()
            anchored[0] |= block[0] == positions[block[0]] == 0
            anchored[-1] |= (block[-1], positions[block[-1]]) == (len(source) - 1, len(target) - 1)
            positions[block[~_trusted(matches, anchored, min_identity)]] = UNMAPPED
    return positions


def shared_words(first: str, second: str) -> float:
    """The share of the shorter sequence's six-residue words that the other has too."""
    shorter, longer = sorted((first, second), key=len)
    if shorter in longer:
        return 1.0
    words = set(_words(shorter, WORD_LENGTH))
    return len(words.intersection(_words(longer, WORD_LENGTH))) / max(len(words), 1)


def _trusted(matches: np.ndarray, anchored: np.ndarray, min_identity: float) -> np.ndarray:
    if len(matches) < WINDOW:
        # Chance gives short matches; only an exact one of some length is believed.
        return np.full(len(matches), len(matches) >= WINDOW // 2 and matches.all())
    window = np.ones(WINDOW)
    good = np.convolve(matches, window, "valid") >= min_identity * WINDOW
    trusted = np.convolve(good, window) > 0
    # A window can hang over the end of an exon, so each stretch is cut back to its anchors.
    edges = np.flatnonzero(np.diff(trusted, prepend=False, append=False))
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        inside = start + np.flatnonzero(anchored[start:end])
        if len(inside):
            trusted[start : inside[0]] = trusted[inside[-1] + 1 : end] = False
    return trusted


def _align(source: str, target: str, positions: np.ndarray, offset: int) -> None:
    """Fill `positions`, a view that covers `source`; `target` starts at `offset`."""
    shorter = min(len(source), len(target))
    if not shorter:
        return
    first, second = encode(source), encode(target)
    head = _common_length(first[:shorter], second[:shorter])
    tail = _common_length(first[::-1][: shorter - head], second[::-1][: shorter - head])
    # A shared first methionine says nothing about isoforms that start at different places.
    head, tail = (length if length >= WINDOW // 2 else 0 for length in (head, tail))
    positions[:head] = offset + np.arange(head)
    positions[len(source) - tail :] = offset + np.arange(len(target) - tail, len(target))
    middle = slice(head, len(source) - tail)
    _align_middle(
        source[middle], target[head : len(target) - tail], positions[middle], offset + head
    )


def _align_middle(source: str, target: str, positions: np.ndarray, offset: int) -> None:
    if not source or not target:
        return
    if len(source) == len(target):
        differences = np.count_nonzero(encode(source) != encode(target))
        if differences <= max(2, len(source) // 20):
            positions[:] = offset + np.arange(len(source))
            return
    size = len(source) * len(target)
    if size > LARGEST_TABLE and (anchor := _middle_anchor(source, target)):
        left, right = anchor
        _align(source[:left], target[:right], positions[:left], offset)
        _align(source[left:], target[right:], positions[left:], offset + right)
    elif size <= LARGEST_TABLE_WITHOUT_ANCHOR:
        pairs = _optimal_pairs(source, target)
        positions[pairs[:, 0]] = offset + pairs[:, 1]


def _common_length(first: np.ndarray, second: np.ndarray) -> int:
    different = np.flatnonzero(first != second)
    return int(different[0]) if len(different) else len(first)


def _words(sequence: str, length: int) -> list[str]:
    return [sequence[start : start + length] for start in range(len(sequence) - length + 1)]


def _middle_anchor(source: str, target: str) -> tuple[int, int] | None:
    """The middle of the median word that each sequence has exactly once."""
    in_source, in_target = _words(source, ANCHOR_LENGTH), _words(target, ANCHOR_LENGTH)
    source_counts, target_counts = Counter(in_source), Counter(in_target)
    unique = [word for word in in_source if source_counts[word] == target_counts[word] == 1]
    if not unique:
        return None
    word = unique[len(unique) // 2]
    return source.index(word) + ANCHOR_LENGTH // 2, target.index(word) + ANCHOR_LENGTH // 2


def _optimal_pairs(source: str, target: str) -> np.ndarray:
    from biotite.sequence import ProteinSequence
    from biotite.sequence.align import SubstitutionMatrix, align_optimal

    letters = np.array(list(AMINO_ACIDS + "X"))
    first, second = (
        ProteinSequence("".join(letters[np.minimum(encode(sequence), UNKNOWN)]))
        for sequence in (source, target)
    )
    matrix = SubstitutionMatrix.std_protein_matrix()
    trace = align_optimal(first, second, matrix, gap_penalty=(-11, -1), max_number=1)[0].trace
    return trace[(trace != UNMAPPED).all(axis=1)]
