"""`advise`: function-based benchmarks that predict the quickest hardware mapping."""

from sso.study.advisor import calibrate as verify  # noqa: F401  # FORWARD
