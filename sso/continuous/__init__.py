"""Optimization over a box of real variables."""
