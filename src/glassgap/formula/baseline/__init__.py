"""A model that the user writes as a formula: its language, its fit, and the terms that it lacks."""
