"""Reruns the experiments of the PON-P2 and PON-All papers: `python -m tolva.experiments`."""
