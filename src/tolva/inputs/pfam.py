"""Pfam's table of the regions in a proteome, as InterPro's download site has it."""

from pathlib import Path

import polars as pl

from tolva.errors import InputError
from tolva.inputs.text import open_text

# Protein, start and end of the alignment, start and end of the envelope, then the family.
_REGION = r"^\s*(\S+)\s+([0-9]{1,9})\s+([0-9]{1,9})\s+[0-9]+\s+[0-9]+\s+(PF[0-9]{5})"


def read_main_domains(path: Path) -> dict[str, str]:
    """For each protein, in upper case, the Pfam family that covers most of it."""
    with open_text(path) as lines:
        fields = (
            pl.Series(list(lines), dtype=pl.String).str.to_uppercase().str.extract_groups(_REGION)
        )
    regions = fields.struct.rename_fields(["protein", "start", "end", "family"]).struct.unnest()
    main = (
        regions.drop_nulls()
        .group_by("protein", "family")
        .agg(covered=(pl.col("end").cast(pl.Int64) - pl.col("start").cast(pl.Int64) + 1).sum())
        .sort("covered", "family")
    )
    if main.is_empty():
        raise InputError(
            f"{path} is not a table of Pfam regions: protein, four positions and a family such as "
            "PF00169, separated by tabs. Your own families go in the labels, under `family`."
        )
    return dict(main.select("protein", "family").rows())
