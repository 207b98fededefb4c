"""The language model block."""

import threading
from collections.abc import Sequence

import numpy as np

from tolva.evidence.block import LANGUAGE_MODEL, StoredBlock, fingerprint
from tolva.evidence.esm.encoder import Encoder
from tolva.evidence.esm.summary import LAYOUT, Summariser, projection_path
from tolva.evidence.esm.tiles import Stretch, stretches_of
from tolva.evidence.esm.weights import CHECKPOINTS, GRAPH_VERSION, converted_graph
from tolva.home import Home
from tolva.protein import Protein
from tolva.threads import map_in_threads

VERSION = 1


class LanguageModelBlock(StoredBlock):
    name = LANGUAGE_MODEL
    width = LAYOUT.width
    batch_residues = 1_000

    def __init__(self, checkpoint_name: str, home: Home, threads: int) -> None:
        self.checkpoint = CHECKPOINTS[checkpoint_name]
        self.home = home
        self.threads = threads
        self.projection = projection_path(checkpoint_name)
        made_by = (self.checkpoint.sha256, str(GRAPH_VERSION), self.projection.read_bytes())
        self.shelf = f"{checkpoint_name}-{VERSION}-{fingerprint(*made_by)}"
        self._loading = threading.Lock()
        self._loaded: tuple[Encoder, Summariser] | None = None
        # Several calls may each spread their tiles over threads; together they get `threads`.
        self._cores = threading.Semaphore(threads)

    def parts(self, protein: Protein) -> Sequence[Protein]:
        return self.checkpoint.parts(protein)

    def key(self, protein: Protein) -> str:
        return protein.digest

    def compute(self, proteins: Sequence[Protein]) -> list[np.ndarray]:
        encoder, summariser = self._load()

        def run(stretch: Stretch) -> np.ndarray:
            with self._cores:
                return summariser.summarise(encoder.encode(stretch))

        stretches = [each for protein in proteins for each in stretches_of(protein)]
        rows = np.concatenate(list(map_in_threads(run, stretches, self.threads)))
        return np.split(rows, np.cumsum([len(protein) for protein in proteins])[:-1])

    def found(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows), bool)

    def _load(self) -> tuple[Encoder, Summariser]:
        """Put off until needed: answers from the store need no weights."""
        with self._loading:
            if self._loaded is None:
                graph = converted_graph(self.checkpoint, self.home)
                self._loaded = Encoder(graph), Summariser(self.projection)
            return self._loaded
