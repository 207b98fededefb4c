"""From variants on a genome to substitutions in its proteins. Positions count from 1."""
