"""The evidence databases: getting them, keeping them, and looking proteins up in them."""
