"""Trained models: their folders, and scoring with them."""
