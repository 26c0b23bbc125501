"""Run every combination of a study's settings, and go on where an earlier sweep ended."""

import argparse

from sso.cli.output import FAILED, print_json
from sso.study.sweep.sweep import sweep

_PASSED_ON = ("workers", "scheduler", "shard", "merge", "dry_run", "report")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", help="a TOML file of settings, in which each list is a factor")
    add("--out", metavar="DIR", help="the folder of the results")
    add("--dry-run", action="store_true", help="only check, count and estimate the time")
    add("--no-report", dest="report", action="store_false", help="write only the results")

    add = parser.add_argument_group("scaling out").add_argument
    add("--workers", type=int, metavar="N", help="local Dask workers, one for each GPU if any")
    add("--scheduler", metavar="ADDRESS", help="of your Dask cluster, as in tcp://host:8786")
    add("--shard", metavar="I/N", help="run every N-th cell, for a job array")
    add("--merge", nargs="+", default=(), metavar="DIR", help="copy in the cells of these folders")


def execute(arguments: argparse.Namespace) -> int:
    options = {name: getattr(arguments, name) for name in _PASSED_ON}
    result = sweep(arguments.study, arguments.out, progress=True, **options)
    if arguments.json:
        print_json(result.to_json())
    else:
        print(result)
    return FAILED if result.get("failed") else 0
