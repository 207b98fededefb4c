"""One variant or one protein of a job, looked at closely. Both are worked out when asked for."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from tolva.alphabet import AMINO_ACIDS
from tolva.evidence.block import BLOCKS, HOMOLOGS, ORTHOLOGS
from tolva.inputs.requests import REQUEST_SCHEMA, Requests
from tolva.plots.grid import grid_of
from tolva.plots.saturation import saturation_figure
from tolva.prediction.predictor import Predictor
from tolva.protein import Protein
from tolva.status import Status
from tolva.web.answers import ProteinMap, Residue, Site, Variant
from tolva.web.browsing import row_at
from tolva.web.effort import BoundedGatherer, TooLargeError, is_quick
from tolva.web.engine import Engine
from tolva.web.jobs.folder import JobFolder
from tolva.web.locators import knowing
from tolva.web.refusals import RefusalError, not_found

_COLUMNS = {HOMOLOGS: "homolog_residues", ORTHOLOGS: "ortholog_residues"}
LONGEST_MAPPED = 40_000


@contextmanager
def _refusing_slow_work() -> Iterator[None]:
    try:
        yield
    except TooLargeError:
        raise RefusalError(
            "With this model, that takes a job: submit the protein under Whole protein first."
        ) from None


@_refusing_slow_work()
def variant(engine: Engine, folder: JobFolder, number: int) -> Variant:
    result = row_at(folder.results(), number)
    protein = folder.protein(result["protein"])
    if protein is None or result["status"] != Status.SCORED:
        return Variant(result=result, has_protein=protein is not None)
    predictor, changed = _predictor(engine, folder, protein)
    asked = {name: result[name] for name in ("protein", "substitution")}
    requests = Requests(pl.DataFrame([asked], REQUEST_SCHEMA))
    explained = predictor.score(requests, explain=True).row(0, named=True)
    effects = {block: explained[f"effect_{block}"] for block in BLOCKS}
    return Variant(
        result=result,
        effects={block: effect for block, effect in effects.items() if effect is not None},
        columns={block: _residues(explained[n]) for block, n in _COLUMNS.items() if explained[n]},
        sites=explained["sites"].split(",") if explained["sites"] else [],
        has_protein=True,
        versions_changed=changed,
    )


@_refusing_slow_work()
def protein_map(engine: Engine, folder: JobFolder, number: int) -> ProteinMap:
    protein = folder.protein(row_at(folder.results(), number)["protein"])
    if protein is None:
        raise not_found("protein")
    if len(protein) > LONGEST_MAPPED:
        raise RefusalError(f"A map shows up to {LONGEST_MAPPED:,} residues. Use `tolva scan`.")
    if not set(protein.sequence) & set(AMINO_ACIDS):
        raise RefusalError("This protein has no standard residue to substitute.")
    predictor, changed = _predictor(engine, folder, protein)
    results = pl.concat(predictor.scan_resolved([(protein.name, protein)]))
    sites = predictor.references.sites(protein) or []
    return ProteinMap(
        name=protein.name,
        sequence_id=protein.sequence_id,
        sequence=protein.sequence,
        sites=[Site(**site._asdict()) for site in sites],
        harmful=grid_of(results, protein.sequence).harmful.tolist(),
        figure=json.loads(saturation_figure(results, protein, sites).to_json()),
        versions_changed=changed,
    )


def _predictor(engine: Engine, folder: JobFolder, protein: Protein) -> tuple[Predictor, bool]:
    """One that knows this protein as the job did, and whether its versions are others now."""
    used = folder.summary()["metadata"]
    shared = engine.predictor(used["model"]["name"])
    predictor = knowing(shared, {protein.name: protein})
    if not is_quick(shared.model.manifest.language_model):
        predictor.gatherer = BoundedGatherer(**vars(shared.gatherer))
    return predictor, shared.metadata() != used


def _residues(text: str) -> list[Residue]:
    pairs = (each.split(":") for each in text.split())
    return [Residue(residue=letter, percent=int(percent)) for letter, percent in pairs]
