"""What an objective's code shows of how it reads `args`.

Reading an array that is missing or too short would crash, so the plain cases are refused first.
"""

import re
from typing import NamedTuple


class ArgsUse(NamedTuple):
    taken: bool
    needed: int  # arrays
    read_by_index: frozenset[int]  # the arrays read at each sample's or term's own index
    reach: int  # how many variables after its own a term reads


def find_args_use(code: str, parameter_lists: dict[str, str], kind: str) -> ArgsUse:
    # Any function may have one more parameter than it must. Only a term's count varies.
    extras = [
        text.rpartition(",")[2]
        for name, text in parameter_lists.items()
        if text.count(",") > (2 if name == "constraints" else 1)
    ]
    arrays = {_name_in(text) for text in extras if re.search(r"\bArgs\b", text)}
    pointers = {_name_in(text) for text in extras if re.search(r"[*\[]", text)}

    def arrays_read(then: str) -> frozenset[int]:
        patterns = (rf"\b{name}\s*\[\s*(\d+)\s*\]{then}" for name in arrays)
        return frozenset(int(k) for pattern in patterns for k in re.findall(pattern, code))

    # sample(x, dim, n, args), or term(x, ..., i, dim, args).
    names = list(map(_name_in, parameter_lists[kind].split(",")))
    place = 2 if kind == "sample" else len(names) - 3
    index = names[place] if kind != "evaluate" and 0 < place < len(names) else None
    reads_first = kind == "sample" or any(
        re.search(rf"\b{name}\s*\[[^]]", code) for name in pointers
    )
    needed = 1 + max(arrays_read(""), default=0 if reads_first else -1)
    return ArgsUse(
        taken=bool(arrays or pointers or needed),
        needed=needed,
        read_by_index=arrays_read(rf"\s*[\[(]\s*{index}\s*[\],]") if index else frozenset(),
        reach=max(0, place - 1),
    )


def _name_in(parameter: str) -> str:
    return str(["", *re.findall(r"\w+", parameter)][-1])
