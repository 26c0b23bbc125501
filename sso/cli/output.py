"""What the commands print, and how they exit."""

import json
from collections.abc import Sequence

from sso.study.tables import aligned

FAILED, USER_ERROR, INTERRUPTED, TERMINATED = 1, 2, 130, 143


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    print(aligned(rows))
