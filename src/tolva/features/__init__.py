"""Turns evidence into the numbers that models read, for training and prediction alike."""
