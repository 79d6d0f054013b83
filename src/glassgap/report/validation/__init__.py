"""A validation, as a page and as terminal text."""
