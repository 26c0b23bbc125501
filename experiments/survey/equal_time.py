"""Every algorithm on every shifted function at equal wall time, beside SciPy's DE and pycma."""

import sys

from experiments.reports import Setup
from experiments.survey.command import main
from experiments.survey.comparison import compare
from sso.study.report import Section


def experiment(setup: Setup) -> Section:
    seconds = 0.01 if setup.quick else 0.1
    about = (
        f"A run has {seconds} s, without compiling. Ours run on the {setup.backend.device}, but "
        "sso-sequential and the baselines on one CPU thread."
    )
    return compare(setup, "equal_time", "At equal time", about, max_time=seconds)


if __name__ == "__main__":
    sys.exit(main([experiment]))
