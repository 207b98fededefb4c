"""Readers for what users supply: tables, lists, sequences."""
