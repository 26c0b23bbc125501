"""Scripts that measure the product, in one folder for each subject.

docs/results/ has their figures. timing.py, workloads.py and reports.py are what they share.
"""

from pathlib import Path

_FOLDER = Path(__file__).resolve().parent

EXPERIMENT_KERNELS = _FOLDER / "kernels"  # those that exist only to be measured

# The scripts of these subjects also run under their short names: `python -m experiments.speed`.
__path__ += [str(_FOLDER / "performance"), str(_FOLDER / "solution_quality")]
