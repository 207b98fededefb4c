"""Fits the ensembles of small networks behind standard and fast."""
