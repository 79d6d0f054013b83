"""`glassgap dependence`, `dependence_gap`, and the stored work behind curves and slices."""
