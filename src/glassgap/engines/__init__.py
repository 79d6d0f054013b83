"""Evaluate one job: `reference` with plain pipelines, `shared` with shortcuts tested against it."""
