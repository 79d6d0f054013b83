"""For each kind of target: its encoding, splitting, link and loss, metrics and diagnostics."""
