"""Times tolva as users run it, beside its peers. Run `python -m benchmarks --help`."""
