"""From one table to a verdict."""
