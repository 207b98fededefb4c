"""A genome's FASTA: plain, gzipped or bgzipped, in any letter case."""

import logging
import threading
from itertools import pairwise
from pathlib import Path

import numpy as np
import pysam

from tolva.errors import InputError
from tolva.genomics.arrays import POSITION_BITS, line_blocks
from tolva.genomics.cache import index_of
from tolva.home import Home
from tolva.inputs.text import check_bgzf_end, open_text

_LINKED_NAME = "genome"
_LINE_LENGTH = 80
# Positions closer than this are fetched in one read, of at most 2**_WINDOW_BITS bases.
_NEARBY = 8_000
_WINDOW_BITS = 22
_UPPER_CASE = 0xDF

logger = logging.getLogger(__name__)


class Genome:
    def __init__(self, path: Path, home: Home) -> None:
        pysam.set_verbosity(0)  # htslib's complaints are reworded as errors
        self.path = path
        self._reading = threading.Lock()  # htslib keeps one place in the file
        if path.is_fifo():
            raise InputError(f"{path} is a pipe. A genome must be a file, which may be compressed.")
        check_bgzf_end(path)
        if not _has_own_index(path):
            path = index_of(path, home, self._index) / _LINKED_NAME
        try:
            self._fasta = pysam.FastaFile(str(path))
        except (OSError, ValueError) as error:
            raise self._damaged() from error
        self.contigs: list[str] = list(self._fasta.references)
        self.lengths = np.array(self._fasta.lengths, np.int64)

    def fetch(self, contig: int, start: int, end: int) -> bytes:
        """In the file's letter case, with N for what lies past the contig's end."""
        last = min(end, int(self.lengths[contig]))
        try:
            with self._reading:
                bases = self._fasta.fetch(self.contigs[contig], min(start - 1, last), last).encode()
        except (OSError, ValueError) as error:
            raise self._damaged() from error
        if len(bases) != max(last - start + 1, 0):
            raise self._damaged()
        return bases.ljust(end - start + 1, b"N")

    def letters_at(self, keys: np.ndarray) -> np.ndarray:
        """The upper-case letter at each `keyed(contig, position)`."""
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        apart = (np.diff(keys) > _NEARBY) | (np.diff(keys >> _WINDOW_BITS) != 0)
        edges = [0, *(np.flatnonzero(apart) + 1).tolist(), len(keys)] if len(keys) else []
        letters = np.empty(len(keys), np.uint8)
        for first, stop in pairwise(edges):
            steps = keys[first:stop] - keys[first]
            contig, start = divmod(int(keys[first]), 1 << POSITION_BITS)
            window = self.fetch(contig, start, start + int(steps[-1]))
            letters[order[first:stop]] = np.frombuffer(window, np.uint8)[steps]
        return letters & _UPPER_CASE

    def _index(self, folder: Path) -> None:
        link = folder / _LINKED_NAME
        link.symlink_to(self.path.resolve())
        try:
            pysam.FastaFile(str(link)).close()
        except (OSError, ValueError):  # gzip, or uneven lines: neither allows random access
            logger.info("Making an indexed copy of %s, once.", self.path)
            for leftover in folder.iterdir():
                leftover.unlink()
            _write_even_copy(self.path, link)
            try:
                pysam.FastaFile(str(link)).close()
            except (OSError, ValueError) as error:
                raise InputError(f"{self.path} is not a genome in FASTA format.") from error

    def _damaged(self) -> InputError:
        return InputError(
            f"{self.path} is cut short or does not fit its index. Copy it again, or delete the "
            ".fai file beside it."
        )


def _has_own_index(path: Path) -> bool:
    with path.open("rb") as file:
        suffixes = [".fai"] if file.read(1) == b">" else [".fai", ".gzi"]
    indexes = [Path(f"{path}{suffix}") for suffix in suffixes]
    return all(
        index.exists() and index.stat().st_mtime >= path.stat().st_mtime for index in indexes
    )


def _write_even_copy(source: Path, copy: Path) -> None:
    def write_lines(bases: str) -> None:
        starts = range(0, len(bases), _LINE_LENGTH)
        output.write("".join([f"{bases[at : at + _LINE_LENGTH]}\n" for at in starts]))

    pending = ""
    with open_text(source) as text, copy.open("w", encoding="utf-8") as output:
        for lines in line_blocks(text, str(source), longest=None):
            lines = lines.str.strip_chars()
            edges = [0, *lines.str.starts_with(">").arg_true(), len(lines)]
            for number, (first, stop) in enumerate(pairwise(edges)):
                if number:
                    write_lines(pending)
                    output.write(f"{lines[first]}\n")
                    pending, first = "", first + 1
                pending += lines[first:stop].str.join().item().replace(" ", "")
            whole = len(pending) - len(pending) % _LINE_LENGTH
            write_lines(pending[:whole])
            pending = pending[whole:]
        write_lines(pending)
