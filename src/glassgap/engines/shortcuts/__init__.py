"""Quicker routes to the same predictions, each tested against the reference engine."""
