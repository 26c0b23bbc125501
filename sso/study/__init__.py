"""Turns results into figures."""
