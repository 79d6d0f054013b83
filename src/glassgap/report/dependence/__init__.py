"""Curves and slices as a page, figures and terminal text."""
