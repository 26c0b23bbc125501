"""The best known costs of QAPLIB's instances, as of 2021, and the optimal Golomb rulers."""

QAPLIB = {
    "chr12a": 9552,
    "nug12": 578,
    "tai12a": 224416,
    "tai20a": 703482,
    "bur26a": 5426670,
    "nug30": 6124,
    "tai30a": 1818146,
    "tai35a": 2422002,
    "tai40a": 3139370,
    "sko42": 15812,
    "tai50a": 4938796,
    "tai50b": 458821517,
    "tai60a": 7205962,
    "tai80a": 13499184,
    "tai100a": 21044752,
}

GOLOMB = {8: 34, 11: 72, 12: 85, 13: 106, 14: 127}


def percent_above(cost: float, best: float) -> float:
    return 100 * (cost / best - 1)
