"""Combinatorial problems, their files, and `solve`: by local search, or with ants."""
