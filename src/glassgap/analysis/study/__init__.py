"""Scores over many tables to medals, normalised means, paired differences and ranks."""
