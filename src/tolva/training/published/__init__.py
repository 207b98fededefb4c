"""The learners of PON-P2 (Niroula et al. 2015) and PON-All (Yang et al. 2022)."""
