"""Plan, run what is not yet stored, analyse and write."""
