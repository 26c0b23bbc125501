"""Runs all experiments on local search, and writes DIR/report.md."""

import sys

from experiments.local_search import (
    beside_scipy,
    families,
    memories,
    perceptron,
    quality,
    rates,
    thread_control,
    transfers,
)
from experiments.local_search.command import main

_SCRIPTS = (quality, families, rates, beside_scipy, perceptron, transfers, memories, thread_control)

sys.exit(main([script.experiment for script in _SCRIPTS], "report"))
