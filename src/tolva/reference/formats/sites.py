"""A site table, with a header: protein, feature, start, and optionally end, note and sequence.

Positions are 1-based and inclusive, on `sequence` if a row of the protein gives one.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tolva.errors import InputError
from tolva.inputs.column_names import PROTEIN, VAGUE_PROTEIN, key_of
from tolva.inputs.positions import position_digits
from tolva.inputs.proteins import MAXIMUM_LENGTH, clean_sequence
from tolva.inputs.sheet import read_sheet
from tolva.reference.sites import SITE_KINDS, Site, is_site_feature, sites_of_feature
from tolva.reference.writer import Writer

logger = logging.getLogger(__name__)

_COLUMNS = {
    "feature": ["feature", "featuretype", "featurekey", "kind", "type", "sitetype"],
    "protein": [name for name in PROTEIN + VAGUE_PROTEIN if name != "feature"],
    "start": ["start", "begin", "from", "position", "pos"],
    "end": ["end", "stop", "to"],
    "note": ["note", "ligand", "description"],
    "isoform": ["isoform", "isoformid"],
    "sequence": ["sequence"],
}
HEADER_ROWS = 200


def site_columns(row: Sequence[str | None]) -> dict[str, int] | None:
    """Where each column is, if `row` is the header of a site table."""
    keys = [key_of(cell or "") for cell in row]
    places = {
        column: keys.index(name)
        for column, names in _COLUMNS.items()
        for name in reversed(names)
        if name in keys
    }
    return places if {"protein", "feature", "start"} <= places.keys() else None


def add_site_table(path: Path, writer: Writer) -> None:
    sites: dict[str, list[Site]] = defaultdict(list)
    sequences: dict[str, str] = {}
    unused: Counter[str] = Counter()
    for row in _rows(path):
        protein, feature = row.get("isoform") or row.get("protein"), row.get("feature", "")
        if not protein:
            cells = ", ".join(row.values())[:60]
            raise InputError(f"{path}: the row with {cells} names no protein. Fill in every row.")
        if "sequence" in row:
            sequences[protein] = clean_sequence(row["sequence"], f"{path}: {protein}")
        if not is_site_feature(feature):
            unused[feature or "no feature"] += 1
        elif "start" not in row:
            unused["no start"] += 1
        else:
            start, end = _span(row["start"], row.get("end", row["start"]), f"{path}: {protein}")
            sites[protein] += sites_of_feature(feature, start, end, row.get("note", ""))
    if not any(sites.values()):
        raise InputError(f"{path} has no usable site. The features are {', '.join(SITE_KINDS)}.")
    if unused:
        kinds = ", ".join(feature for feature, _ in unused.most_common(12))
        logger.info("%s: left out %d rows (%s).", path, unused.total(), kinds)
    for protein, found in sites.items():
        sequence = sequences.get(protein) or writer.sequence_of(protein)
        if sequence and any(site.end > len(sequence) for site in found):
            raise InputError(
                f"{path}: a site of {protein} lies past the end of its {len(sequence):,} residues. "
                "Are the positions those of another isoform?"
            )
        if found:
            writer.sites(protein, found, sequences.get(protein))


def _rows(path: Path) -> Iterator[dict[str, str]]:
    cells = read_sheet(path)
    for at, header in enumerate(cells.head(HEADER_ROWS).iter_rows()):
        if places := site_columns(header):
            cells = cells[at + 1 :]
            break
    else:
        raise InputError(f"{path} needs a header with the columns protein, feature and start.")
    numeric = [cells.to_series(places[column]) for column in ("start", "end") if column in places]
    for row in cells.with_columns(map(position_digits, numeric)).iter_rows():
        # A line with one cell is a comment or a footer; joined files repeat their header.
        if row != header and sum(map(bool, row)) > 1:
            yield {column: row[place] for column, place in places.items() if row[place]}


def _span(start: str, end: str, source: str) -> tuple[int, int]:
    whole = all(re.fullmatch("[0-9]{1,9}", cell) for cell in (start, end))
    if whole and 1 <= int(start) <= int(end) <= MAXIMUM_LENGTH:
        return int(start), int(end)
    raise InputError(
        f"{source}: {start[:20]} to {end[:20]} is not a stretch of residues. Write whole numbers "
        "that count from 1, the smaller first."
    )
