"""A gene's other symbols: an annotation and a panel are seldom of the same year."""

import logging
from collections.abc import Iterable

from tolva.reference.tables import NameKind, Shelf, Tables

log = logging.getLogger(__name__)


def other_symbols(symbols: Iterable[str], taxon: int | None, shelf: Shelf) -> dict[str, list[str]]:
    """For each symbol, its earlier or later ones in upper case. With no species there are none."""
    sources = shelf.holding("names") if taxon else []

    def genes(tables: Tables, key: str, kind: NameKind) -> set[str]:
        rows = tables.names("key", key)
        return {row.gene for row in rows if (row.kind, row.taxon) == (kind, taxon)}

    def names(tables: Tables, own: Iterable[str], kind: NameKind) -> set[str]:
        rows = (row for gene in own for row in tables.names("gene", gene))
        return {row.key for row in rows if (row.kind, row.taxon) == (kind, taxon)}

    def others(key: str) -> list[str]:
        holders = {gene for tables in sources for gene in genes(tables, key, NameKind.SYMBOL)}
        found: set[str] = set()
        for tables in sources:
            aliased = genes(tables, key, NameKind.ALIAS)
            # What is an alias here may still be the same gene's symbol in an older reference.
            own = genes(tables, key, NameKind.SYMBOL) or (aliased & holders if holders else aliased)
            current = names(tables, own, NameKind.SYMBOL)
            if len(current) > 1 and key not in current:
                choices = ", ".join(sorted(current))
                log.warning("Of the panel, %s may be any of %s. Name the one meant.", key, choices)
                return []
            # Many an alias is another gene's symbol, and that gene was not asked for.
            aliases = names(tables, own, NameKind.ALIAS)
            found |= current | {one for one in aliases if not genes(tables, one, NameKind.SYMBOL)}
        return sorted(found - {key})

    return {symbol: others(symbol.upper()) for symbol in symbols}
