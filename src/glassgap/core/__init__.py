"""Errors, types, options, wording and safe writing, which every package uses."""
