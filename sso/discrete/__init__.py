"""Local search: problems, their files, and `solve`."""
