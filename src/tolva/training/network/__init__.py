"""Fits the ensembles of small networks behind standard, fast and accurate."""
