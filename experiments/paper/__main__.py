"""Reruns every experiment of the CUDA-SSO paper, and writes DIR/report.md."""

import sys

from experiments.paper import convergence, design, scaling, table5, table6, table7, table8
from experiments.paper.command import main

_SCRIPTS = (table5, table6, table7, convergence, table8, scaling, design)

sys.exit(main([script.experiment for script in _SCRIPTS], "report"))
