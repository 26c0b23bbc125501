"""Small studies, and their results without what a clock or a machine decides."""

import csv
import json

import sso

TINY = {"objective": "sphere", "algorithm": "sso", "dim": 3, "pop": 8, "generations": 6}
TINY |= {"runs": 2, "seed": [1, 2], "backend": "cpu"}

# A callback that signals its own process at a set call, once.
HOOK = """
import os

def hook(result):
    plan = os.environ.get("HOOK", "").split()
    if plan and [str(result.seed), str(result.nit)] == plan[:2] and not os.path.exists(plan[3]):
        open(plan[3], "w").write(str(os.getpid()))
        os.kill(os.getpid(), int(plan[2]))
"""


def rows_of(folder, name="results.csv"):
    with (folder / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def values_of(folder):
    left_out = ("seconds", "device")
    return [{k: v for k, v in row.items() if k not in left_out} for row in rows_of(folder)]


def replays_of(folder):
    return json.loads((folder / "sweep.json").read_text())["replays"]


def quickly(settings, out, **options):
    return sso.sweep(settings, out, report=False, **options)


def write_study(folder, settings):
    path = folder / "study.toml"
    path.write_text("".join(f"{name} = {json.dumps(each)}\n" for name, each in settings.items()))
    return path


def hooked_study(folder, **settings):
    (folder / "hooks.py").write_text(HOOK)
    return write_study(folder, TINY | {"callback": "hooks.py:hook"} | settings)
