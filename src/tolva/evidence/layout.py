"""Names the columns of a block's evidence, which is one byte for each residue and column."""

from typing import NamedTuple

import numpy as np


class Field(NamedTuple):
    """Values from 0 to `highest`, kept in `levels` steps. Fewer steps compress better."""

    width: int = 1
    highest: float = 1.0
    levels: int = 63


class Layout:
    def __init__(self, **fields: Field) -> None:
        self.fields = fields
        self.columns: dict[str, slice] = {}
        self.width = 0
        for name, field in fields.items():
            self.columns[name] = slice(self.width, self.width + field.width)
            self.width += field.width

    def pack(self, **values: np.ndarray) -> np.ndarray:
        """Rows of bytes from an array for each field: (residues,) or (residues, width)."""
        parts = []
        for name, field in self.fields.items():
            steps = np.rint(values[name] * (field.levels / field.highest)).clip(0, field.levels)
            parts.append(steps.astype(np.uint8).reshape(-1, field.width))
        return np.concatenate(parts, axis=1)

    def steps(self, rows: np.ndarray, name: str) -> np.ndarray:
        """A field as whole numbers, whose sums and products are exact in any order."""
        return rows[:, self.columns[name]].astype(np.float32)

    def unpack(self, rows: np.ndarray, name: str) -> np.ndarray:
        """A field in its own unit: (residues, width)."""
        field = self.fields[name]
        return self.steps(rows, name) * np.float32(field.highest / field.levels)
