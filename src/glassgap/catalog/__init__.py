"""Models, extractors, metrics and search spaces, as data."""
