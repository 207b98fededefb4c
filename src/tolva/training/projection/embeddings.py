"""Raw embeddings of tiles, kept only for training: 2 to 5 kB a residue."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from tolva.evidence.esm.block import LanguageModelBlock
from tolva.evidence.esm.encoder import Encoder, Encoding
from tolva.evidence.esm.summary import Summariser
from tolva.evidence.esm.tiles import Stretch, stretches_of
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

    def fill(self, parts: Sequence[Protein]) -> None:
        """Resumes where an earlier call stopped."""
        stretches = {each.digest: each for part in parts for each in stretches_of(part)}
        missing = [each for each in stretches.values() if not self._path(each).exists()]
        encoder = Encoder(converted_graph(CHECKPOINTS[self.checkpoint_name], self.home))
        self.folder.mkdir(parents=True, exist_ok=True)

        def embed(stretch: Stretch) -> None:
            with replacing(self._path(stretch)) as scratch:
                scratch.write_bytes(save(encoder.encode(stretch)._asdict()))

        for done, _ in enumerate(map_in_threads(embed, missing, self.run.threads), start=1):
            self.run.progress("Embedding tiles", done, len(missing))

    def embeddings(self, protein: Protein, positions: np.ndarray) -> np.ndarray:
        """At `positions`, which rise and lie in tiles that were filled."""
        rows = []
        for stretch in stretches_of(protein):
            if len(own := positions[(positions >= 0) & (positions < len(stretch))]):
                rows.append(self._read(stretch).embedding[own])
            positions = positions - len(stretch)
        return np.concatenate(rows)

    def pass_to_store(self, parts: Sequence[Protein]) -> None:
        """Store what the language model block would compute for these parts of proteins."""
        block = LanguageModelBlock(self.checkpoint_name, self.home, 1)
        store, summariser = Store(self.home.store), Summariser(block.projection)

        def summarise(part: Protein) -> None:
            rows = [summariser.summarise(self._read(each)) for each in stretches_of(part)]
            store.write(block.shelf, block.key(part), np.concatenate(rows))

        for done, _ in enumerate(map_in_threads(summarise, parts, self.run.threads), start=1):
            self.run.progress("Storing summaries", done, len(parts))

    def _read(self, stretch: Stretch) -> Encoding:
        return Encoding(**load_file(self._path(stretch)))

    def _path(self, stretch: Stretch) -> Path:
        return self.folder / f"{stretch.digest}.safetensors"
