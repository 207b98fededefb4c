"""One module for each format that a reference is made from."""
