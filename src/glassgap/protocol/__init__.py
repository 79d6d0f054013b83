"""Presets, splits, candidate draws and their grouping into jobs. Pure functions."""
