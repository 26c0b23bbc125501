"""Experiments on whole studies."""
