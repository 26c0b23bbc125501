"""Parses the command line, runs a command, and turns a user's mistake into exit status 2."""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from sso.checks import one_of
from sso.cli import advise, doctor, listing, render, run, score, solve, sweep
from sso.cli.algorithm_flags import add_rule_flags
from sso.cli.output import INTERRUPTED, TERMINATED, USER_ERROR
from sso.driver import Terminated
from sso.errors import SsoError
from sso.version import __version__

_COMMANDS = {
    "run": run,
    "solve": solve,
    "score": score,
    "advise": advise,
    "sweep": sweep,
    "list": listing,
    "render": render,
    "doctor": doctor,
}
_BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)
        # argparse alone takes a bound such as -1e3 for a flag.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)", re.IGNORECASE)


def build_parser(algorithm: str = "") -> argparse.ArgumentParser:
    """If `algorithm` is a rule's file, its parameters become flags."""
    parser = _Parser(prog="sso", description="Simplified Swarm Optimization on a GPU or a CPU.")
    parser.add_argument("--version", action="version", version=f"cuda-sso {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, parser_class=_Parser)
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        if module in (run, advise, render):
            add_rule_flags(command, algorithm)
        flags = [flag for action in command._actions for flag in action.option_strings]
        command.set_defaults(known_flags=flags)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = _parse(list(sys.argv[1:] if argv is None else argv))
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status: int = _COMMANDS[arguments.command].execute(arguments)
        sys.stdout.flush()
        return status
    except SsoError as error:
        print(f"sso: error: {error}", file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt as error:
        print("sso: interrupted", file=sys.stderr)
        return TERMINATED if isinstance(error, Terminated) else INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more at exit, and would report the same pipe again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE


def _parse(argv: list[str]) -> argparse.Namespace:
    if argv and not argv[0].startswith("-"):
        one_of("command", argv[0], _COMMANDS)
    first_look = _Parser(prog="sso", add_help=False)
    first_look.add_argument("--algorithm", default="")
    parser = build_parser(first_look.parse_known_args(argv)[0].algorithm)
    arguments, unknown = parser.parse_known_args(argv)
    if unknown:
        flag = next((word for word in unknown if word.startswith("--")), unknown[0])
        one_of("argument", flag.split("=")[0], arguments.known_flags)
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return arguments


def _show_warning(message: Warning | str, *details: Any, **more_details: Any) -> None:
    print(f"sso: warning: {message}", file=sys.stderr)
