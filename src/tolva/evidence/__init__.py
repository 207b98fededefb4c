"""Evidence about a protein, computed once and kept as arrays by residue."""
