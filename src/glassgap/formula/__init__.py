"""Terms, their search, MARS, the estimators and their exports. Usable alone."""
