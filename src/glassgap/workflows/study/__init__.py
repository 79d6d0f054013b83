"""`glassgap study` and `glassgap summarize`."""
