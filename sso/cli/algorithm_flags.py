"""The flags that choose an algorithm and its swarms, and one for each of their settings."""

import argparse
import contextlib
import dataclasses
from functools import partial
from typing import Any

from sso.cli.settings import check_known, flag_of, given_settings, helps_of, setting_value
from sso.continuous.algorithms import ALGORITHMS, DEFAULT_ALGORITHM, Algorithm, Rule, as_algorithm
from sso.continuous.multiswarm import SWARMS, Swarms, as_swarms
from sso.errors import SettingError
from sso.runtime.sources import is_source_path


def add_algorithm_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("algorithm").add_argument
    add(
        "--algorithm",
        default=DEFAULT_ALGORITHM,
        help=f"{', '.join(ALGORITHMS)}, or a rule's .cu file (default: {DEFAULT_ALGORITHM})",
    )
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the rule; --NAME VALUE works too, unless that is another flag",
    )
    for name, text in helps_of(ALGORITHMS).items():
        add(flag_of(name), type=setting_value, help=text)
    add("--runs", type=int, default=1, help="independent runs (default: 1)")


def add_swarms_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("several swarms in each run").add_argument
    add("--swarms", help=", ".join(SWARMS))
    for name, text in helps_of(SWARMS).items():
        add(flag_of(f"swarms_{name}"), type=setting_value, metavar=name.upper(), help=text)


def add_rule_flags(parser: argparse.ArgumentParser, algorithm: str) -> None:
    """A flag for each parameter of an own rule."""
    for name in Rule(algorithm).parameters() if is_source_path(algorithm) else ():
        with contextlib.suppress(argparse.ArgumentError):  # the flag is taken
            parser.add_argument(
                flag_of(name),
                dest="set",
                action="append",
                type=partial(_named_value, name),
                metavar="VALUE",
                help="a parameter of the rule",
            )


def chosen_algorithm(arguments: argparse.Namespace) -> Algorithm:
    algorithm = as_algorithm(arguments.algorithm)
    settings = given_settings(arguments, helps_of(ALGORITHMS)) | dict(arguments.set)
    if isinstance(algorithm, Rule):
        return Rule(algorithm.source, **settings)
    check_known(settings, algorithm, ALGORITHMS, "--algorithm")
    return dataclasses.replace(algorithm, **settings)


def chosen_swarms(arguments: argparse.Namespace) -> Swarms | None:
    swarms = as_swarms(arguments.swarms, arguments.model)
    settings = given_settings(arguments, helps_of(SWARMS), "swarms_")
    if swarms is None:
        if settings:
            flag = flag_of(f"swarms_{next(iter(settings))}")
            raise SettingError(f"{flag} needs --swarms, with one of: {', '.join(SWARMS)}")
        return None
    check_known(settings, swarms, SWARMS, "--swarms")
    return dataclasses.replace(swarms, **settings)


def _setting(word: str) -> tuple[str, Any]:
    name, _, value = word.partition("=")
    return _named_value(name, value)


def _named_value(name: str, value: str) -> tuple[str, Any]:
    return name.replace("-", "_"), setting_value(value)
