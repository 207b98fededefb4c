"""Runs the experiments that have no result yet, and writes all the results."""

import json
import logging
import shutil
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict
from typing import Any

import polars as pl

from tolva import __version__
from tolva.evidence.block import fingerprint
from tolva.experiments import pon_all, pon_p2
from tolva.experiments.figures import Row
from tolva.experiments.study import Study
from tolva.files import replacing
from tolva.training.code_version import code_version
from tolva.training.recipe import Run
from tolva.training.steps import within

FORMAT = 1
EXPERIMENTS: dict[str, Callable[[Study, Run], Iterator[Row]]] = {
    "pon-p2-accuracy": pon_p2.accuracy,
    "pon-p2-importances": pon_p2.importances,
    "pon-p2-sites": pon_p2.sites,
    "pon-p2-peers": pon_p2.peers,
    "pon-p2-neutrals": pon_p2.neutrals_in_disease_proteins,
    "pon-p2-clinvar": pon_p2.clinvar,
    "pon-p2-subsets": pon_p2.feature_subsets,
    "pon-p2-selection": pon_p2.selection,
    "pon-all-learners": pon_all.learners,
    "pon-all-features": pon_all.feature_counts,
    "pon-all-groups": pon_all.groups,
    "pon-all-group-models": pon_all.group_models,
    "pon-all-peers": pon_all.peers,
    "pon-all-sift4g": pon_all.beside_sift4g,
    "pon-all-splits": pon_all.splits,
}

log = logging.getLogger(__name__)


def run_experiments(study: Study, names: Collection[str], references: object) -> None:
    """Writes `results.json` and `results.tsv`, with earlier results for the same inputs."""
    inputs = {
        "format": FORMAT,
        "tolva": __version__,
        "code": code_version(),
        "size": asdict(study.size),
        "seed": study.run.seed,
        "references": references,
        "pon_all": study.pon_all.manifest.version,
    }
    run, results = within(study.run, fingerprint(json.dumps(inputs, sort_keys=True))), {}
    for name, experiment in EXPERIMENTS.items():
        path = run.work / f"{name}.json"
        if name in names and not path.exists():
            log.info("Running %s", name)
            own = within(run, name)
            # One that had to be left out has no rows, and is tried again next time.
            if rows := list(experiment(study, own)):
                with replacing(path) as scratch:
                    scratch.write_text(json.dumps(rows))
            shutil.rmtree(own.work)
        if path.exists():
            results[name] = json.loads(path.read_text())
    _write(study, inputs, results)


def _write(study: Study, inputs: dict[str, Any], results: dict[str, list[Row]]) -> None:
    with replacing(study.output / "results.json") as scratch:
        scratch.write_text(json.dumps({**inputs, "experiments": results}, indent=1))
    rows = [{"experiment": name, **row} for name, each in results.items() for row in each]
    with replacing(study.output / "results.tsv") as scratch:
        pl.DataFrame(rows, infer_schema_length=None).write_csv(scratch, separator="\t")
    log.info("Wrote results.json and results.tsv in %s", study.output)
