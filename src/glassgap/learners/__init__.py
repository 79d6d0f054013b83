"""Estimators and solvers of our own."""
