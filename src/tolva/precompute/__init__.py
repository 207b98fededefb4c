"""Fills the store ahead of time, on this machine or on a Dask cluster."""

from tolva.precompute.filling import Report, fill_store

__all__ = ["Report", "fill_store"]
