"""The black box that the formula learns from, and the rows that it labels."""
