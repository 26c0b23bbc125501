"""Local search in each layout, for compute-sanitizer to watch."""

from contextlib import contextmanager

import sso
from sso.discrete import program
from sso.runtime.state import DeviceState, Schema
from tests.support.problems import assert_same_course, example

JOBS = [
    *((name, "block") for name in ("qap of bytes, asymmetric", "atsp", "ppp", "golomb")),
    ("weierstrass", "warp"),
    ("tsp", "card"),
]
ALGORITHMS = [sso.Tabu(2, steps=3), sso.Memetic(3, steps=2)]


@contextmanager
def place_apart(schema, backend):
    """Within the usual single buffer, memcheck could not see one array overrun into the next."""
    buffers = {name: backend.allocate(max(1, each.size)) for name, each in schema.arrays.items()}
    apart = Schema(schema.struct.name, schema.members)
    apart.offsets = {name: each.address for name, each in buffers.items()}
    yield DeviceState(apart, backend, 0)


def main():
    program.place = place_apart
    agreed = 0
    for name, form in JOBS:
        for algorithm in ALGORITHMS:
            call = {"problem": example(name), "algorithm": algorithm, "generations": 2, "seed": 1}
            found = sso.solve(
                **call, backend="cuda", form=form, block_size=32 + 32 * (form != "warp")
            )
            assert_same_course(found, sso.solve(**call, backend="cpu"))
            agreed += 1
    print(f"{agreed} jobs agreed")


if __name__ == "__main__":
    main()
