"""Records to verdicts, slices, dependence distances and study statistics. Pure functions."""
