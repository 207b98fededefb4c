"""A gene's other symbols: an annotation and a panel are seldom of the same year."""

from collections.abc import Iterable

from tolva.reference.tables import NameKind, Shelf, StoredName, Tables


def other_symbols(symbols: Iterable[str], taxon: int | None, shelf: Shelf) -> dict[str, list[str]]:
    """For each symbol, its earlier or later ones in upper case. With no species there are none."""
    sources = shelf.holding("names") if taxon else []

    def rows(tables: Tables, column: str, value: str, kind: NameKind) -> list[StoredName]:
        return [
            row for row in tables.names(column, value) if (row.kind, row.taxon) == (kind, taxon)
        ]

    def others(key: str) -> list[str]:
        current = any(rows(tables, "key", key, NameKind.SYMBOL) for tables in sources)
        found: list[str] = []
        for tables in sources:
            for own in rows(tables, "key", key, NameKind.SYMBOL if current else NameKind.ALIAS):
                if not current:
                    found += [row.key for row in rows(tables, "gene", own.gene, NameKind.SYMBOL)]
                # Many an alias is another gene's symbol, and that gene was not asked for.
                aliases = (row.key for row in rows(tables, "gene", own.gene, NameKind.ALIAS))
                found += [one for one in aliases if not rows(tables, "key", one, NameKind.SYMBOL)]
        return sorted(set(found) - {key})

    return {symbol: others(symbol.upper()) for symbol in symbols}
