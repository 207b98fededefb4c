"""Selective pressure on each codon, from orthologs."""
