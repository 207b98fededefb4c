"""Reads evidence from the store, and computes what the store lacks."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tolva.alphabet import encode
from tolva.evidence.block import BLOCKS, GO, SITES, StoredBlock
from tolva.evidence.residues import WINDOW_REACH, Residues
from tolva.progress import Progress, silent
from tolva.protein import Protein
from tolva.reference.library import References
from tolva.reference.sites import SITE_KINDS
from tolva.store import Store
from tolva.threads import batched_by_size, map_in_threads

_NO_TERMS = np.zeros(0, np.int32)
_SITE_BITS = {kind: np.uint32(1 << index) for index, kind in enumerate(SITE_KINDS)}

RESIDUES_READ_AT_ONCE = 100_000
MOST_BATCHES_IN_TASK = 4


class Entry(NamedTuple):
    """What a protein needs from the store: all of a block's evidence, or that of one part."""

    block: StoredBlock
    key: str
    owner: int
    """The protein's index."""
    part: Protein
    start: int

    def covers(self, positions: np.ndarray) -> np.ndarray:
        return (positions >= self.start) & (positions < self.start + len(self.part))


class Task(NamedTuple):
    block: StoredBlock
    keys: list[str]
    proteins: list[Protein]


@dataclass
class Gatherer:
    blocks: Sequence[StoredBlock]
    use: Collection[str]
    """The blocks to gather; others are left empty. GO and sites come from the references."""
    references: References
    store: Store
    threads: int

    def gather(
        self,
        proteins: Sequence[Protein],
        positions: Sequence[np.ndarray],
        progress: Progress = silent,
    ) -> Residues:
        """The evidence at each protein's `positions`, which count from 0."""
        counts = [len(each) for each in positions]
        bounds = np.cumsum([0, *counts]).tolist()
        total = bounds[-1]
        stored = {block.name: np.zeros((total, block.width), np.uint8) for block in self.blocks}
        has = {name: np.zeros(total, bool) for name in BLOCKS}

        def is_whole(entry: Entry) -> bool:
            return entry.part is proteins[entry.owner]

        def place(entry: Entry, rows: np.ndarray) -> None:
            name, wanted = entry.block.name, positions[entry.owner]
            own = slice(bounds[entry.owner], bounds[entry.owner + 1])
            inside = slice(None) if is_whole(entry) else entry.covers(wanted)
            stored[name][own][inside] = rows[wanted[inside] - entry.start]
            has[name][own][inside] = True

        def read(entries: list[Entry]) -> list[Entry]:
            """Returns those that the store lacks."""
            absent = []
            for entry in entries:
                if (rows := self.read(entry)) is None:
                    absent.append(entry)
                else:
                    place(entry, rows)
            return absent

        sized = (
            (entry, len(entry.part))
            for entry in self.entries(proteins)
            if is_whole(entry) or entry.covers(positions[entry.owner]).any()
        )
        batches = list(batched_by_size(sized, RESIDUES_READ_AT_ONCE))
        waiting: dict[str, dict[str, list[Entry]]] = {block.name: {} for block in self.blocks}
        for absent in map_in_threads(read, batches, self.threads):
            for entry in absent:
                waiting[entry.block.name].setdefault(entry.key, []).append(entry)
        missing = {
            name: {key: entries[0].part for key, entries in by_key.items()}
            for name, by_key in waiting.items()
        }
        for block, key, rows in self._compute(self.tasks(missing), progress):
            for entry in waiting[block.name][key]:
                place(entry, rows)
        for block in self.blocks:
            has[block.name] &= block.found(stored[block.name])

        owner = np.repeat(np.arange(len(proteins)), counts)
        go_terms = [_NO_TERMS] * len(proteins)
        if GO in self.use:
            go_terms = [self.references.go_terms(protein) for protein in proteins]
            has[GO] = np.array([len(terms) > 0 for terms in go_terms], bool)[owner]
        sites = np.zeros(total, np.uint32)
        if SITES in self.use:
            for index, protein in enumerate(proteins):
                if (bits := self._site_bits(protein)) is not None:
                    sites[bounds[index] : bounds[index + 1]] = bits[positions[index]]
                    has[SITES][bounds[index] : bounds[index + 1]] = True
        position = np.concatenate([np.zeros(0, np.intp), *positions])
        lengths = np.array([len(protein) for protein in proteins], np.intp)
        window = _windows(proteins, lengths, owner, position)
        return Residues(
            proteins, go_terms, owner, position, lengths[owner], window, sites, stored, has
        )

    def entries(self, proteins: Sequence[Protein]) -> Iterator[Entry]:
        used = [block for block in self.blocks if block.name in self.use]
        for owner, protein in enumerate(proteins):
            for block in used:
                start = 0
                for part in block.parts(protein):
                    if (key := block.key(part)) is not None:
                        yield Entry(block, key, owner, part, start)
                    start += len(part)

    def read(self, entry: Entry) -> np.ndarray | None:
        return self.store.read(entry.block.shelf, entry.key, (len(entry.part), entry.block.width))

    def tasks(self, missing: dict[str, dict[str, Protein]]) -> list[Task]:
        """Work for the entries missing by block and key, dealt out so that blocks overlap."""
        by_block = [self._tasks_of(block, missing[block.name]) for block in self.blocks]
        spread = [
            (index / len(tasks), task) for tasks in by_block for index, task in enumerate(tasks)
        ]
        return [task for _, task in sorted(spread, key=lambda pair: pair[0])]

    def _tasks_of(self, block: StoredBlock, missing: dict[str, Protein]) -> list[Task]:
        # Each search pays to map its index, so a large job gets fewer tasks, alike for all threads.
        lengths = {key: len(protein) for key, protein in missing.items()}
        for_each_thread = sum(lengths.values()) // self.threads + 1
        rounds = -(-for_each_thread // (MOST_BATCHES_IN_TASK * block.batch_residues))
        size = max(block.batch_residues, for_each_thread // rounds + 1)
        return [
            Task(block, keys, [missing[key] for key in keys])
            for keys in batched_by_size(lengths.items(), size)
        ]

    def _compute(
        self, tasks: list[Task], progress: Progress
    ) -> Iterator[tuple[StoredBlock, str, np.ndarray]]:
        def run(task: Task) -> list[np.ndarray]:
            results = task.block.compute(task.proteins)
            for key, rows in zip(task.keys, results, strict=True):
                self.store.write(task.block.shelf, key, rows)
            return results

        done, total = 0, sum(len(task.keys) for task in tasks)
        for task, results in zip(tasks, map_in_threads(run, tasks, self.threads), strict=True):
            done += len(results)
            progress("Computing evidence", done, total)
            for key, rows in zip(task.keys, results, strict=True):
                yield task.block, key, rows

    def _site_bits(self, protein: Protein) -> np.ndarray | None:
        if (sites := self.references.sites(protein)) is None:
            return None
        bits = np.zeros(len(protein), np.uint32)
        for site in sites:
            bits[site.start - 1 : site.end] |= _SITE_BITS[site.kind]
        return bits


def _windows(
    proteins: Sequence[Protein], lengths: np.ndarray, owner: np.ndarray, position: np.ndarray
) -> np.ndarray:
    margin = "-" * WINDOW_REACH
    joined = encode(margin.join(["", *(protein.sequence for protein in proteins), ""]))
    starts = np.cumsum(lengths + WINDOW_REACH) - (lengths + WINDOW_REACH)
    return joined[(starts[owner] + position)[:, None] + np.arange(2 * WINDOW_REACH + 1)]
