"""Turns results into statistics, tables, figures and reports."""
