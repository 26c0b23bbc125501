"""Runs all experiments on ant colonies, and writes DIR/report.md."""

import sys

from experiments.ants import (
    beside_milp,
    configurations,
    families,
    knapsacks,
    speedup,
    table4,
    techniques,
)
from experiments.ants.command import main

_SCRIPTS = (knapsacks, beside_milp, configurations, speedup, table4, techniques, families)

sys.exit(main([script.experiment for script in _SCRIPTS], "report"))
