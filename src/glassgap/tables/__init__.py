"""Files to a typed table, and the checks made before any fit."""
