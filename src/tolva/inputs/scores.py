"""Tables of numbers to evaluate against: other predictors' scores, and deep mutational scans."""

import logging
from pathlib import Path

import polars as pl

from tolva.errors import InputError
from tolva.inputs.changes import read_changes
from tolva.inputs.column_names import distinct_names, named
from tolva.inputs.requests import REQUEST_SCHEMA
from tolva.inputs.sheet import read_sheet

CALL_SUFFIX = "_class"
PUBLISHED_PREFIX = "spearman_"
_MISSING = ["", ".", "-", "na", "n/a", "nan", "#n/a", "null", "none"]
_CALLS = {
    **dict.fromkeys(["pathogenic", "likely_pathogenic", "harmful", "deleterious"], "pathogenic"),
    **dict.fromkeys(["neutral", "benign", "likely_benign", "tolerated"], "neutral"),
    **dict.fromkeys(["unknown", "ambiguous", "uncertain"], "unknown"),
    **dict.fromkeys(_MISSING),
}
_ASSAY_COLUMNS = ["dmsid", "assay", "assayid"]

logger = logging.getLogger(__name__)


def read_peers(path: Path) -> pl.DataFrame:
    """`protein`, `substitution`, a number for each peer, and its calls under `<peer>_class`."""
    rows = read_changes(path, keep_columns=True).rows.filter(pl.col("status").is_null())
    given = [column for column in rows if column.name not in REQUEST_SCHEMA]
    if not given:
        raise InputError(f"{path} has no column of scores beside the protein and the change.")
    remarks = [column.name for column in given if _is_remark(column)]
    if 0 < len(remarks) < len(given):
        logger.info("%s: left out %s, with no numbers.", path, ", ".join(remarks))
        given = [column for column in given if column.name not in remarks]
    peers = rows.select("protein", "substitution").hstack(
        [
            (_calls if column.name.endswith(CALL_SUFFIX) else _numbers)(column, path)
            for column in given
        ]
    )
    peers = peers.unique(maintain_order=True)
    repeated = peers.filter(pl.struct("protein", "substitution").is_duplicated())
    if repeated.height:
        protein, substitution = repeated.row(0)[:2]
        raise InputError(f"{path} gives {protein} {substitution} twice, with different scores.")
    return peers


def read_assays(path: Path) -> pl.DataFrame:
    """`assay`, `sequence`, and the published correlations under `spearman_<model>`."""
    table = _under_first_row(path)
    published = [column for column in table if column.name.startswith(PUBLISHED_PREFIX)]
    assays = pl.DataFrame(
        [
            _required(table, _ASSAY_COLUMNS, "assay", path),
            _required(table, ["sequence", "targetseq"], "sequence", path),
            *(_numbers(column, path) for column in published),
        ]
    )
    if assays["assay"].is_duplicated().any() or assays["assay"].has_nulls():
        raise InputError(f"{path}: each row needs an assay name of its own.")
    return assays


def read_scan_scores(path: Path) -> pl.DataFrame:
    """The request columns, with the assay under `protein`, and the measured `fitness`."""
    table = _under_first_row(path)
    changes = pl.DataFrame(
        [
            _required(table, _ASSAY_COLUMNS, "protein", path),
            _required(table, ["substitution", "mutant"], "substitution", path),
            _numbers(_required(table, ["score", "dmsscore", "fitness"], "fitness", path), path),
        ]
    )
    return read_changes(changes, keep_columns=True).rows.drop_nulls("fitness")


def _is_remark(column: pl.Series) -> bool:
    filled = column.filter(~column.str.to_lowercase().is_in(_MISSING))
    has_number = filled.str.contains(r"^[-+]?[.,]?[0-9]").any()
    return bool(len(filled)) and not has_number and not column.name.endswith(CALL_SUFFIX)


def _under_first_row(path: Path) -> pl.DataFrame:
    cells = read_sheet(path)
    if cells.height < 2:
        raise InputError(f"{path} is empty: it needs a header and at least one row.")
    table = cells[1:]
    table.columns = distinct_names([name or "column" for name in cells.row(0)])
    return table


def _required(table: pl.DataFrame, names: list[str], title: str, path: Path) -> pl.Series:
    if found := named(table.columns, names):
        return table[found[0]].alias(title)
    raise InputError(f"{path} has no column named {' or '.join(names)} in its first row.")


def _numbers(column: pl.Series, path: Path) -> pl.Series:
    numbers = column.str.replace(",", ".").cast(pl.Float64, strict=False)
    wrong = column.filter(numbers.is_null() & ~column.str.to_lowercase().is_in(_MISSING))
    if len(wrong):
        raise InputError(f"{path}: {wrong[0][:40]!r} under `{column.name}` is not a number.")
    return numbers.fill_nan(None)


def _calls(column: pl.Series, path: Path) -> pl.Series:
    words = column.str.to_lowercase().str.replace(" ", "_")
    wrong = column.filter(~words.is_in(list(_CALLS)))
    if len(wrong):
        raise InputError(
            f"{path}: {wrong[0][:40]!r} under `{column.name}` is not pathogenic, neutral or "
            "unknown."
        )
    return words.replace_strict(_CALLS, default=None, return_dtype=pl.String)
