"""Figures as inline SVG, drawn from a result's JSON."""
