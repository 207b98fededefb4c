"""Puts together the evidence blocks that a model or a recipe asks for."""

from collections.abc import Collection, Mapping

import numpy as np

from tolva.evidence.block import GO, HOMOLOGS, LANGUAGE_MODEL, ORTHOLOGS, StoredBlock
from tolva.evidence.esm.block import LanguageModelBlock
from tolva.evidence.gather import Gatherer
from tolva.evidence.homologs.block import HomologBlock
from tolva.evidence.orthologs.block import OrthologBlock
from tolva.home import Home
from tolva.reference.library import References
from tolva.store import Store


def gatherer_for(
    blocks: Collection[str],
    language_model: str | None,
    references: References,
    home: Home,
    *,
    threads: int,
    without: Collection[str] = (),
    alignments: Mapping[str, np.ndarray] = {},
) -> Gatherer:
    stored: list[StoredBlock] = []
    if HOMOLOGS in blocks:
        stored.append(HomologBlock(references, home, alignments))
    if LANGUAGE_MODEL in blocks and language_model:
        stored.append(LanguageModelBlock(language_model, home, threads))
    if ORTHOLOGS in blocks:
        stored.append(OrthologBlock(references))
    used = set(blocks) - set(without)
    if GO in used:
        references.note_missing_ontology()
    return Gatherer(stored, used, references, Store(home.store), threads)
