"""What related proteins say about each residue."""
