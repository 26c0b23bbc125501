"""Whole studies: every combination of some settings, kept in a folder that survives a kill."""
