"""Objectives and constraints that are written in Python, and the loops that pause for them."""
