"""Minimize an objective."""

import argparse

from sso.cli.algorithm_flags import chosen_algorithm, chosen_swarms
from sso.cli.flags import add_job_flags, chosen_problem
from sso.cli.search_flags import SEARCH_KEYWORDS, add_search_flags, report
from sso.continuous.minimize import minimize
from sso.figures import check_plot_file

_PASSED_ON = (*SEARCH_KEYWORDS, "mapping", "model", "engine", "form", "block_size", "lanes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_flags(parser)
    add_search_flags(
        parser,
        "after the first population (default: 1000, or no limit with the last two below)",
    )


def execute(arguments: argparse.Namespace) -> int:
    if arguments.plot is not None:
        check_plot_file(arguments.plot)
    result = minimize(
        arguments.objective,
        **chosen_problem(arguments),
        algorithm=chosen_algorithm(arguments),
        swarms=chosen_swarms(arguments),
        progress=True,
        **{name: getattr(arguments, name) for name in _PASSED_ON},
    )
    return report(result, arguments)
