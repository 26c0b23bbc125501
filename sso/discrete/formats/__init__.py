"""Reads and writes instances and solutions."""
