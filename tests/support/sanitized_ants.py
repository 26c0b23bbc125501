"""Each search of the ants, for compute-sanitizer to watch."""

import sso
from sso.discrete import program
from tests.support.backends import quick_cpu
from tests.support.colonies import JOBS, assert_same_colonies
from tests.support.sanitized_search import place_apart


def main():
    program.place = place_apart
    for problem, algorithm, form in JOBS.values():
        call = {"problem": problem, "algorithm": algorithm, "generations": 1, "seed": 1}
        found = sso.solve(**call, backend="cuda", form=form)
        assert_same_colonies(found, sso.solve(**call, backend=quick_cpu()))
    print(f"{len(JOBS)} jobs agreed")


if __name__ == "__main__":
    main()
