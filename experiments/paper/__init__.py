"""The experiments of Zhu et al. (2025). `python -m experiments.paper --out DIR` runs them all."""
