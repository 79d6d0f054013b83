"""A comparison as a page and as terminal text."""
