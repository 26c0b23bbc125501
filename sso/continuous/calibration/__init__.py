"""Measured times of the kernels on one machine, and the predictions that follow from them."""
