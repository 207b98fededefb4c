"""Gets ESM-2's published weights, from the hub or a folder, and converts them once."""

import json
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tolva.errors import SetupError
from tolva.evidence.esm.tiles import stretches_of
from tolva.files import replacing
from tolva.home import Home
from tolva.protein import Protein

FOLDER_SETTING = "TOLVA_ESM_DIR"
GRAPH_VERSION = 1
FILES = ("config.json", "model.safetensors")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    repository: str
    revision: str
    sha256: str
    """Of `model.safetensors`. Other weights would silently change every score."""
    middle_layer: int
    stored_by_tile: bool = False
    """So that only the tiles asked about are computed. It costs a file for each."""

    @property
    def folder_name(self) -> str:
        return self.repository.split("/")[1]

    def parts(self, protein: Protein) -> Sequence[Protein]:
        return stretches_of(protein) if self.stored_by_tile else [protein]


CHECKPOINTS = {
    checkpoint.name: checkpoint
    for checkpoint in (
        Checkpoint(
            "esm2-35m",
            "facebook/esm2_t12_35M_UR50D",
            "6fbf070e65b0b7291e7bbcd451118c216cff79d8",
            "e35647818e0e064351d4531ed480d225a002567b4b2b93ad3a9246d753150fc0",
            middle_layer=8,
        ),
        Checkpoint(
            "esm2-650m",
            "facebook/esm2_t33_650M_UR50D",
            "08e4846e537177426273712802403f7ba8261b6c",
            "a08adabb949fa67ad3c14b509d04fd60368b35007b0095e3358f81200c4f4db0",
            middle_layer=24,
            stored_by_tile=True,
        ),
    )
}


def converted_graph(checkpoint: Checkpoint, home: Home) -> Path:
    """The checkpoint's int8 ONNX file, made on first use."""
    path = home.language_models / f"{checkpoint.name}.v{GRAPH_VERSION}.onnx"
    if not path.exists():
        _convert(checkpoint, published_weights(checkpoint, home), path)
    return path


def published_weights(checkpoint: Checkpoint, home: Home) -> Path:
    """A folder with `FILES`."""
    if not (setting := os.environ.get(FOLDER_SETTING)):
        return _download(checkpoint, home)
    for folder in (Path(setting, checkpoint.folder_name), Path(setting)):
        if all((folder / name).is_file() for name in FILES):
            return folder
    raise SetupError(f"{setting} lacks the weights of {checkpoint.name}. {_by_hand(checkpoint)}")


def _by_hand(checkpoint: Checkpoint) -> str:
    return (
        f"Save {' and '.join(FILES)} from https://huggingface.co/{checkpoint.repository} in "
        f"DIR/{checkpoint.folder_name}, and set {FOLDER_SETTING} to DIR."
    )


def _download(checkpoint: Checkpoint, home: Home) -> Path:
    # Its telemetry makes a request even when it is told to use local files only.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    # Its retries and advice would bury the one line below.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        paths = [
            hf_hub_download(
                checkpoint.repository,
                name,
                revision=checkpoint.revision,
                local_files_only=home.offline,
            )
            for name in FILES
        ]
    except Exception as error:  # the hub's client passes on its HTTP library's own errors
        cause = "offline mode is on" if home.offline else f"it failed ({type(error).__name__})"
        raise SetupError(
            f"The weights of {checkpoint.name} need a download, and {cause}. Run once with a "
            f"network, or get them elsewhere. {_by_hand(checkpoint)}"
        ) from error
    return Path(paths[0]).parent


def _convert(checkpoint: Checkpoint, folder: Path, target: Path) -> None:
    import hashlib

    from safetensors import safe_open

    from tolva.evidence.esm.graph import build_encoder

    config_path, weights_path = (folder / name for name in FILES)
    with weights_path.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() != checkpoint.sha256:
            raise SetupError(
                f"{weights_path} is damaged or is not {checkpoint.name}. {_by_hand(checkpoint)}"
            )
    log.info("Converting %s to int8; this happens once.", checkpoint.name)
    config = json.loads(config_path.read_bytes())

    def weight(name: str) -> np.ndarray:
        # Opened for each tensor, so that the whole file is never in memory.
        with safe_open(weights_path, "numpy") as tensors:
            return tensors.get_tensor(name)

    graph = build_encoder(weight, config, checkpoint.middle_layer)
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as scratch:
        scratch.write_bytes(graph)
