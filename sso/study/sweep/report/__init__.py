"""A study's report: summaries, ranks, tests and figures."""
