"""Ant colonies for knapsacks and tours."""
