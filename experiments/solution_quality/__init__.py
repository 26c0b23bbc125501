"""How good the values are that `minimize` finds, beside SciPy, pycma and published ones."""
