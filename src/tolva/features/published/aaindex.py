"""AAindex as a table of (reference, variant) for each entry.

Only training reads the database: a model keeps the tables that it uses.
"""

from functools import cache

import numpy as np

from tolva.alphabet import AMINO_ACIDS


@cache
def complete_entries() -> dict[str, np.ndarray]:
    """By accession: an index's reference less its variant value, or a matrix as it stands."""
    from aaindex import aaindex1, aaindex2, aaindex3

    tables = {}
    for accession in aaindex1.record_codes():
        values = aaindex1[accession]["values"]
        index = np.array([values[letter] for letter in AMINO_ACIDS], float)
        tables[accession] = index[:, None] - index
    for database in (aaindex2, aaindex3):
        for accession in database.record_codes():
            rows = database[accession]["matrix"]
            tables[accession] = np.array(
                [[rows.get(old, {}).get(new) for new in AMINO_ACIDS] for old in AMINO_ACIDS], float
            )
    return {name: table for name, table in tables.items() if np.isfinite(table).all()}
