"""Scores with the bootstrap tree ensembles of PON-P2 and PON-All, in NumPy alone."""
