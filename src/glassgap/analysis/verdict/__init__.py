"""From each competitor's folds to sides, gaps and outcomes."""
