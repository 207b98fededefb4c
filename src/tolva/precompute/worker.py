"""What a cluster's worker does. It uses its own home, and never sees the store."""

import socket
import threading
from functools import lru_cache
from typing import NamedTuple

from distributed import get_worker

from tolva.errors import SetupError
from tolva.evidence.block import BLOCKS, LANGUAGE_MODEL, StoredBlock
from tolva.evidence.esm.block import LanguageModelBlock
from tolva.evidence.gather import Task
from tolva.evidence.setup import gatherer_for
from tolva.home import Home
from tolva.precompute.work import Outcome, perform
from tolva.protein import Protein
from tolva.reference.library import References

_loading = threading.Lock()


class Job(NamedTuple):
    token: str
    """New for each run, so that a worker that lives long sees references installed since."""
    language_model: str | None
    offline: bool


def perform_on_worker(
    job: Job, name: str, shelf: str, keys: list[str], proteins: list[Protein], warm_up: bool
) -> Outcome:
    home = Home.locate(offline=job.offline)
    try:
        with _loading:
            if name == LANGUAGE_MODEL:
                block = _language_model(job.language_model, home)
            else:
                block = _reference_blocks(job.token, home)[name]
        if block.shelf != shelf or list(map(block.key, proteins)) != keys:
            raise SetupError(
                f"Its {name} would differ from those computed here. Give the workers this release "
                "of tolva and a copy of this home's references, and set their TOLVA_HOME."
            )
        return perform(Task(block, keys, proteins), warm_up)
    except Exception as error:  # sent as text: not every library's errors survive the journey
        raise SetupError(f"Worker on {socket.gethostname()}, home {home.root}: {error}") from None


@lru_cache(maxsize=2)
def _language_model(name: str, home: Home) -> StoredBlock:
    """One copy for all runs: Dask cannot free it, and pauses a worker whose memory is full."""
    return LanguageModelBlock(name, home, get_worker().state.nthreads)


@lru_cache(maxsize=2)
def _reference_blocks(token: str, home: Home) -> dict[str, StoredBlock]:
    gatherer = gatherer_for(BLOCKS, None, References(home), home, threads=1)
    return {block.name: block for block in gatherer.blocks}
