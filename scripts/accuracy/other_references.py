"""Whether calls and calibration hold when the references differ from the development ones."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import platformdirs
import polars as pl

from scripts.accuracy.common import MEASURES, Data, Scored, measures, print_table
from scripts.accuracy.tables import pfam_regions
from tolva import Predictor
from tolva.alphabet import AMINO_ACIDS
from tolva.chemistry import BACKGROUND
from tolva.home import Home
from tolva.inputs.fasta import read_records
from tolva.reference.building import add
from tolva.reference.catalog import installed_names

PROTEINS = 700
CHANGED_IN_DUPLICATE = 0.01
SWISSPROT = platformdirs.user_cache_path("tolva") / "swissprot" / "swissprot.fasta"


def other_references(scored: Mapping[str, Scored], data: Data) -> None:
    names = data.labels["protein"].unique().sort().sample(PROTEINS, seed=0)
    sample = data.labels.filter(pl.col("protein").is_in(names.to_list()))
    unannotated = (
        next(iter(scored.values()))
        .results()
        .filter(~pl.col("evidence").str.contains("sites"), group="human")
    )
    cases = {
        "GO terms of 2014": (_home(data, "go-2014", "go-2019"), data.labels),
        "half of the homologs": (_home(data, "half", "swissprot", _half), sample),
        "each homolog with a near-duplicate": (
            _home(data, "doubled", "swissprot", _doubled),
            sample,
        ),
        "proteins gain their Pfam domains as sites": (
            _home(data, "domains", None, _domains),
            data.labels.join(unannotated, on=["protein", "substitution"], how="semi"),
        ),
    }
    rows = []
    for case, (home, labels) in cases.items():
        for name, each in scored.items():
            before = Scored(each.predictor, data, labels).results()
            after = Scored(Predictor(name, home=home.root), data, labels).results()
            pairs = zip(measures(before), measures(after), strict=True)
            called = (before["class"] != "unknown") & (after["class"] != "unknown")
            same = before["class"] == after["class"]
            figures = [f"{one:.3f}, {other:.3f}" for one, other in pairs]
            rows.append(
                [case, name, after.height, *figures, same.mean(), int((called & ~same).sum())]
            )
    header = ["change", "model", "rows", *MEASURES, "same class", "reversed calls"]
    print_table("Other references: before, after", header, rows)


def _home(
    data: Data,
    name: str,
    dropped: str | None,
    content: Callable[[Data], Iterator[str]] | None = None,
) -> Home:
    """The development home with one reference dropped and one added, kept for the next run."""
    own, home = Home.locate(), Home(data.cache / name, offline=True)
    home.references.mkdir(parents=True, exist_ok=True)
    links: dict[Path, Path] = {home.store: own.store, home.language_models: own.language_models}
    links |= {
        home.references / each: own.references / each
        for each in installed_names(own)
        if each != dropped
    }
    for link, target in links.items():
        link.unlink(missing_ok=True)
        link.symlink_to(target)
    if content and name not in installed_names(home):
        with (home.root / "content").open("w") as stream:
            stream.writelines(content(data))
        add(home, name, [home.root / "content"])
    return home


def _half(data: Data) -> Iterator[str]:
    random = np.random.default_rng(0)
    for name, sequence in read_records(SWISSPROT):
        if random.random() < 0.5:
            yield f">kept_{name}\n{sequence}\n"


def _doubled(data: Data) -> Iterator[str]:
    """The changes are random, so unlike a real relative's they are often harmful: a hard case."""
    random = np.random.default_rng(0)
    letters = random.choice(np.frombuffer(AMINO_ACIDS.encode(), np.uint8), 10_000, p=BACKGROUND)
    for name, sequence in read_records(SWISSPROT):
        copy = np.frombuffer(sequence.encode(), np.uint8).copy()
        places = np.flatnonzero(random.random(len(copy)) < CHANGED_IN_DUPLICATE)
        copy[places] = letters[random.integers(len(letters), size=len(places))]
        yield f">kept_{name}\n{sequence}\n>copy_{name}\n{copy.tobytes().decode()}\n"


def _domains(data: Data) -> Iterator[str]:
    regions = pfam_regions(data).filter(pl.col("protein").is_in(data.labels["protein"].to_list()))
    yield regions.with_columns(feature=pl.lit("domain")).write_csv(separator="\t")
