"""What the same gene in other species says about each residue."""
