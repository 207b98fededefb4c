"""The one path from labelled substitutions to a model folder."""
