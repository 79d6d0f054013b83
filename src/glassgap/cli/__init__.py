"""Arguments in, text out. Commands import their work when called, so that help is instant."""

from glassgap.cli.app import main

__all__ = ["main"]
