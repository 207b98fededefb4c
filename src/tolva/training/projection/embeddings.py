"""Raw embeddings of whole proteins, kept only for training: about 2 kB a residue."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from tolva.evidence.esm.block import LanguageModelBlock
from tolva.evidence.esm.encoder import Encoder, Encoding
from tolva.evidence.esm.summary import Summariser
from tolva.evidence.esm.tiles import tiles_for
from tolva.evidence.esm.weights import CHECKPOINTS, converted_graph
from tolva.files import replacing
from tolva.home import Home
from tolva.protein import Protein
from tolva.store import Store
from tolva.threads import map_in_threads
from tolva.training.recipe import Run


class EmbeddingCache:
    def __init__(self, checkpoint_name: str, home: Home, run: Run) -> None:
        self.checkpoint_name, self.home, self.run = checkpoint_name, home, run
        self.folder = run.work / "embeddings" / checkpoint_name

    def read(self, protein: Protein) -> Encoding:
        return Encoding(**load_file(self._path(protein)))

    def fill(self, proteins: Sequence[Protein]) -> None:
        """Resumes where an earlier call stopped."""
        missing = [protein for protein in proteins if not self._path(protein).exists()]
        encoder = Encoder(converted_graph(CHECKPOINTS[self.checkpoint_name], self.home))
        self.folder.mkdir(parents=True, exist_ok=True)

        def embed(protein: Protein) -> None:
            with replacing(self._path(protein)) as scratch:
                scratch.write_bytes(save(encoder.encode(protein.sequence)._asdict()))

        for done, _ in enumerate(map_in_threads(embed, missing, self.run.threads), start=1):
            self.run.progress("Embedding proteins", done, len(missing))

    def pass_to_store(self, proteins: Sequence[Protein]) -> None:
        """Store what the language model block would compute. Call `fill` first."""
        block = LanguageModelBlock(self.checkpoint_name, self.home, 1)
        store, summariser = Store(self.home.store), Summariser(block.projection)

        def summarise(protein: Protein) -> None:
            cuts = [tile.keep_start for tile in tiles_for(len(protein))[1:]]
            tiles = map(Encoding, *(np.split(array, cuts) for array in self.read(protein)))
            rows = np.concatenate([summariser.summarise(tile) for tile in tiles])
            store.write(block.shelf, protein.digest, rows)

        for done, _ in enumerate(map_in_threads(summarise, proteins, self.run.threads), start=1):
            self.run.progress("Storing summaries", done, len(proteins))

    def _path(self, protein: Protein) -> Path:
        return self.folder / f"{protein.digest}.safetensors"
