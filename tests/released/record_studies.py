"""Writes the half-finished folders in tests/files/released/studies, and the values they must reach.

To repeat that, run this in a checkout of b3a38f9:

    PYTHONPATH=. python PATH/TO/tests/released/record_studies.py
"""

import contextlib
import csv
import os
import shutil
import tempfile
from pathlib import Path

import sso

STUDIES = Path(__file__).resolve().parents[1] / "files" / "released" / "studies"
NAMES = ("built-in", "checkpoint", "python", "own", "discrete", "own-problem")


def record(home):
    study = home / "study.toml"
    with tempfile.TemporaryDirectory() as scratch:
        whole, half = Path(scratch, "whole"), Path(scratch, "half")
        sso.sweep(study, whole, report=False)
        with (whole / "results.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        with (home / "unbroken.csv").open("w", newline="") as file:
            columns = [name for name in rows[0] if name not in ("seconds", "device")]
            writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)

        if home.name == "checkpoint":
            os.environ["INTERRUPT_AT"] = "7"
            with contextlib.suppress(KeyboardInterrupt):
                sso.sweep(study, half, report=False)
            del os.environ["INTERRUPT_AT"]
        else:
            sso.sweep(study, half, shard="0/2", report=False)
        shutil.rmtree(home / "out", ignore_errors=True)
        shutil.copytree(half, home / "out", ignore=shutil.ignore_patterns("*.lock", "*.csv"))


if __name__ == "__main__":
    for name in NAMES:
        record(STUDIES / name)
