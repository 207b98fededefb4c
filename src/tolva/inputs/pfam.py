"""Pfam's table of the regions in a proteome."""

from pathlib import Path

import polars as pl

from tolva.errors import InputError
from tolva.inputs.positions import position_digits
from tolva.inputs.sheet import read_sheet

_COLUMNS = ("protein", "start", "end", "envelope_start", "envelope_end", "family")


def read_main_domains(path: Path) -> dict[str, str]:
    """For each protein, in upper case, the Pfam family that covers most of it."""
    cells = read_sheet(path).select(pl.all().str.to_uppercase())
    regions = pl.DataFrame(dict(zip(_COLUMNS, cells, strict=False)))
    if "family" in regions:
        regions = regions.with_columns(pl.col("family").str.extract("^PF[0-9]{5}", 0))
    if "family" not in regions or regions["family"].is_null().all():
        raise InputError(
            f"{path} is not a table of Pfam regions: protein, four positions and a family such as "
            "PF00169. Your own families go in the labels, under `family`."
        )
    regions = regions.drop_nulls("family")
    start, end = (
        position_digits(regions[name]).cast(pl.Int64, strict=False) for name in _COLUMNS[1:3]
    )
    regions = regions.with_columns(covered=end - start + 1)
    if (wrong := regions.filter(pl.col("covered").fill_null(0) < 1)).height:
        raise InputError(f"{path}: a region of {wrong['protein'][0]} has no valid start and end.")
    main = regions.group_by("protein", "family").agg(pl.sum("covered")).sort("covered", "family")
    return dict(main.select("protein", "family").rows())
