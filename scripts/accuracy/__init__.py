"""Measures the shipped models on the `test` split, as the Markdown tables of docs/models.md."""
