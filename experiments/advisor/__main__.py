"""Runs every experiment on the advisor, and writes DIR/report.md."""

import sys

from experiments.advisor import accuracy, operations, paper, waiting
from experiments.advisor.command import main

_SCRIPTS = (accuracy, operations, paper, waiting)

sys.exit(main([script.experiment for script in _SCRIPTS], "report"))
