"""Figures from elsewhere: best known values, and the results of the k-exchange paper."""

from typing import NamedTuple

# The number of each mknapcb file, by constraints and items.
CHU_BEASLEY_FILES = {"5.100": 1, "5.500": 3, "10.250": 5, "30.100": 7, "30.500": 9}

# As collected in Marcos Baroni's mkp-thesis. Those of 30.500 are not proven optimal.
BEST_PROFITS = {
    f"{size}-{index:02}": profit
    for size, profits in {
        "5.100": (24381, 42757, 59822),
        "5.500": (120148, 218428, 295828),
        "10.250": (59187, 110913, 151809),
        "30.100": (21946, 40767, 57494),
        "30.500": (116056, 218104, 301675),
    }.items()
    for index, profit in zip((0, 10, 20), profits, strict=True)
}


class Tour(NamedTuple):
    optimum: int  # TSPLIB's
    length: int
    microseconds: int  # for a sweep, on a Quadro K2000


# Tamizharasan and Ramasubramanian (2019), Table 4.
TABLE_4 = {
    "kroE100": Tour(22068, 22382, 76),
    "ch130": Tour(6110, 6827, 78),
    "ch150": Tour(6528, 6924, 80),
    "kroA200": Tour(29368, 30645, 81),
    "ts225": Tour(126643, 127659, 82),
    "pr299": Tour(48191, 52887, 84),
    "pr439": Tour(107217, 110862, 87),
    "pr2392": Tour(378032, 390241, 332),
    "pcb3038": Tour(137694, 142563, 514),
    "fnl4461": Tour(182566, 190492, 772),
}

# Their text on Figures 1 to 7, for each problem of mknap1: what it names as reaching the optimum.
OPTIMAL_WITH = ("C1", "C2", "C3", "C3", "C1", "none named", "none named")

# Their text on Figure 8. It gives no size for the second.
SPEEDUPS = "8.17 for 2-opt on 500 items, and 3.25 for 1.5-opt1"
