"""Luong's local-search experiments, and how good and how fast `solve` is."""
