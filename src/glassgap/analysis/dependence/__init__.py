"""Two models to their partial dependence curves, importances and interactions."""
