"""Every measure of a frame of labelled results, as one long table."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.errors import InputError
from tolva.evaluation.resampling import RESAMPLES, Resamples, interval
from tolva.inputs.scores import CALL_SUFFIX
from tolva.status import Flag

EVERY_GROUP = "all"
OURS = "tolva"
UNLIKE_TRAINING = "unlike_training"
WITH_REJECTION = "_with_rejection"
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(["group", "start_codons", "subset", "predictor", "measure"], pl.String()),
        **dict.fromkeys(["value", "lower", "upper"], pl.Float64()),
    }
)
_Measures = Mapping[str, np.ndarray]


class _Section(NamedTuple):
    subset: str
    predictor: str
    measures: _Measures


def evaluate(
    results: pl.DataFrame, *, peers: pl.DataFrame | None = None, resamples: int = RESAMPLES
) -> pl.DataFrame:
    """One row a measure, in the columns of `SCHEMA`; a measure that is undefined is null.

    `results` needs `protein`, `label` and `probability`, which is null where a row was not scored.
    It may have `class`, `group`, `family`, `flags` and `acmg`, and the booleans `like_training` and
    `human`. `peers` is from `read_peers`, and is matched by `protein` and `substitution`.
    """
    rows = _scored(results)
    if peers is not None:
        rows = _with_peers(rows, peers)
    groups = {name: part for (name,), part in rows.drop_nulls("group").group_by("group")}
    groups = dict(sorted(groups.items(), key=lambda pair: (-pair[1].height, pair[0])))
    pooled = all(part.height < rows.height for part in groups.values())
    if pooled:
        groups = {EVERY_GROUP: rows, **groups}

    table = []
    for group, members in groups.items():
        # Peers and ACMG strengths belong to a species, so a pool of several has neither.
        is_pool = group == EVERY_GROUP and len(groups) > 1
        for start_codons, part in _with_and_without_start_codons(members):
            for subset, predictor, measures in _sections(part, is_pool, resamples):
                table += [
                    (group, start_codons, subset, predictor, name, values[0], *interval(values))
                    for name, values in measures.items()
                ]
    return pl.DataFrame(table, SCHEMA, orient="row").fill_nan(None)


def _scored(results: pl.DataFrame) -> pl.DataFrame:
    def optional(name: str, kind: type = str) -> pl.Expr:
        return (pl.col(name) if name in results.columns else pl.lit(None)).cast(kind)

    rows = results.filter(pl.col("probability").is_not_nan()).select(
        "label",
        "probability",
        protein=optional("protein").fill_null(""),
        family=pl.coalesce(optional("family"), optional("protein"), pl.lit("")),
        start_codon=optional("flags").str.contains(Flag.START_CODON).fill_null(False),
        like_training=optional("like_training", bool).fill_null(False),
        human=optional("human", bool).fill_null(True),
        **{name: optional(name) for name in ("substitution", "class", "group", "acmg")},
    )
    if rows.is_empty():
        raise InputError("No labelled substitution could be scored.")
    return rows


def _with_peers(rows: pl.DataFrame, peers: pl.DataFrame) -> pl.DataFrame:
    given = [column for column in peers if column.name not in ("protein", "substitution")]
    keyed = peers.select("substitution", key=pl.col("protein").str.to_uppercase()).with_columns(
        pl.DataFrame(given).to_struct("peers"), listed=pl.lit(True)
    )
    rows = rows.with_columns(key=pl.col("protein").str.to_uppercase()).join(
        keyed.unique(["key", "substitution"], keep="first"),
        on=["key", "substitution"],
        how="left",
        maintain_order="left",
    )
    if not rows["listed"].any():
        raise InputError("The peers' table shares no protein and substitution with the labels.")
    return rows


def _with_and_without_start_codons(rows: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    yield "included", rows
    if rows["start_codon"].n_unique() == 2:
        yield "excluded", rows.filter(~pl.col("start_codon"))


def _sections(rows: pl.DataFrame, is_pool: bool, resamples: int) -> Iterator[_Section]:
    samples = Resamples(rows, resamples)
    yield _Section("all", OURS, _own_measures(samples, rows))
    if rows["like_training"].n_unique() == 2:
        unseen = rows.filter(like_training=False)
        yield _Section(UNLIKE_TRAINING, OURS, _own_measures(Resamples(unseen, resamples), unseen))
    if is_pool:
        return
    for strength in rows["acmg"].drop_nulls().unique().sort():
        chosen = rows["acmg"].eq_missing(strength).to_numpy()
        measures = {
            "harmful": samples.total(chosen & (samples.labels == 1))[:1],
            "neutral": samples.total(chosen & (samples.labels == 0))[:1],
            "likelihood_ratio": samples.likelihood_ratio(chosen, rows["human"].to_numpy()),
        }
        yield _Section(f"acmg:{strength}", OURS, measures)
    if "peers" in rows.columns:
        for peer in dict.fromkeys(
            name.removesuffix(CALL_SUFFIX) for name in rows["peers"].struct.fields
        ):
            yield from _beside_peer(rows, peer, resamples)


def _own_measures(samples: Resamples, rows: pl.DataFrame) -> _Measures:
    probabilities = rows["probability"].to_numpy()
    return {
        **_sizes(samples),
        **_ranking(samples, rows["probability"]),
        "calibration_error": samples.calibration_error(probabilities),
        **samples.confusion(probabilities >= 0.5, probabilities < 0.5),
        **_calls(samples, rows["class"]),
    }


def _beside_peer(rows: pl.DataFrame, peer: str, resamples: int) -> Iterator[_Section]:
    given = rows["peers"].struct.unnest()
    scores = given.get_column(peer, default=None)
    calls = given.get_column(peer + CALL_SUFFIX, default=None)
    known = [column.is_not_null() for column in (scores, calls) if column is not None]
    shared = known[0] & known[-1]
    if not shared.any():
        return
    rows = rows.filter(shared)
    samples = Resamples(rows, resamples)
    ours: dict[str, np.ndarray] = {}
    theirs: dict[str, np.ndarray] = {}
    if scores is not None:
        ours |= _ranking(samples, rows["probability"])
        theirs |= _ranking(samples, scores.filter(shared))
    ours |= _calls(samples, rows["class"])
    if calls is not None:
        theirs |= _calls(samples, calls.filter(shared))
    # Both are measured on the same resamples, so the interval is that of the paired difference.
    differences = {name: ours[name] - theirs[name] for name in ours if name in theirs}
    yield _Section(f"peer:{peer}", OURS, {**_sizes(samples), **ours})
    yield _Section(f"peer:{peer}", peer, theirs)
    yield _Section(f"peer:{peer}", "difference", differences)


def _sizes(samples: Resamples) -> _Measures:
    harmful = samples.labels.sum(dtype=np.int64)
    sizes = {
        "rows": len(samples.labels),
        "harmful": harmful,
        "neutral": len(samples.labels) - harmful,
        "families": samples.families,
    }
    return {name: np.array([size], np.float64) for name, size in sizes.items()}


def _ranking(samples: Resamples, scores: pl.Series) -> _Measures:
    return {
        "auc": samples.auc(scores.to_numpy()),
        "within_protein_auc": samples.within_protein_auc(scores.to_numpy()),
    }


def _calls(samples: Resamples, calls: pl.Series) -> _Measures:
    if calls.null_count() == len(calls):
        return {}
    harmful, neutral = (calls.eq_missing(word).to_numpy() for word in ("pathogenic", "neutral"))
    return {
        name + WITH_REJECTION: values
        for name, values in samples.confusion(harmful, neutral).items()
    }
