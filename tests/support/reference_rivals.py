"""One generation of PSO, DE and the GA in plain NumPy, written from docs/algorithms.md."""

import numpy as np

from tests.support.reference import (
    PARTICLE_STREAM,
    SWARM_STREAM,
    VARIABLE_STREAM,
    fma,
    philox,
    uniform,
)

WORD = 2**32 - 1


def below(word, count):
    return word * count >> 32


def times(word, factor):
    return (np.asarray(word, np.uint64) * np.uint64(factor) & np.uint64(WORD)).astype(np.int64)


def spread(word):
    return times(word, 0x9E3779B9)


def further(word, n):
    word = word + spread(n) & WORD
    word = times(word ^ word >> 16, 0x85EBCA6B)
    word = times(word ^ word >> 13, 0xC2B2AE35)
    return word ^ word >> 16


def happens(word, chance):
    return word >> 1 < int(chance * 2**31)


def own_words(run):
    return philox(run.seed, (PARTICLE_STREAM, run.generation, run.numbers, run.run)).T


def start_pso(run):
    run.velocity = (run.at(uniform(run.words(VARIABLE_STREAM), run.real)) - run.x) / 2


def pso_step(run, pso):
    real, weights, guide = run.real, pso.parameters(), run.gbest
    if pso.topology == "ring":
        me = np.arange(run.pop)
        trio = np.stack([me, np.roll(me, 1), np.roll(me, -1)])
        guide = run.pbest[trio[run.pbest_score[trio].argmin(axis=0), me]]
    words = run.words(VARIABLE_STREAM)
    r1, r2 = ((half / 2**16).astype(real) for half in divmod(words, 2**16))
    velocity = real(weights["inertia"]) * run.velocity
    velocity = fma(real(weights["cognitive"]) * r1, run.pbest - run.x, velocity)
    velocity = fma(real(weights["social"]) * r2, guide - run.x, velocity)
    limit = real(pso.velocity_limit) * run.width
    velocity = np.clip(velocity, -limit, limit)
    velocity[abs(velocity) < (2.0**-120 if real == np.float32 else 2.0**-1000)] = 0
    x = np.clip(run.x + velocity, run.lower, run.upper)
    run.velocity = np.where(x == run.x + velocity, velocity, -velocity / 2)
    return x


def de_step(run, de):
    real, own, words = run.real, own_words(run), run.words(VARIABLE_STREAM)
    picked = []
    for me in range(run.pop):
        others = [(me + 1 + k) % run.pop for k in range(run.pop - 1)]
        picked.append([others.pop(below(word, len(others))) for word in own[:3, me]])
    a, b, c = run.pbest[np.transpose(picked)]

    least, most = np.broadcast_to(de.mutation, 2)
    shared = philox(run.seed, (SWARM_STREAM, run.generation, run.numbers[:1], run.run))[:, 0]
    f = fma(uniform(shared, real), real(most - least), real(least))
    base, step = {
        "rand/1": (c, a - b),
        "best/1": (run.gbest, a - b),
        "current-to-best/1": (run.pbest, run.gbest - run.pbest + (a - b)),
    }[de.strategy]
    mutant = fma(f, step, base)
    inside = (mutant >= run.lower) & (mutant <= run.upper)
    mutant = np.where(inside, mutant, run.at(uniform(spread(words), real)))
    forced = np.arange(run.dim) == below(own[3], run.dim)[:, None]
    return np.where(happens(words, de.recombination) | forced, mutant, run.pbest)


def wheel_of(scores):
    scores = scores.astype(np.float64)
    if not np.ptp(scores) > 0:
        return np.cumsum(np.full(len(scores), 2**16 + 1))
    return np.cumsum(1 + ((scores.max() - scores) / np.ptp(scores) * 2**16).astype(np.int64))


def selected(run, ga, word):
    scores = run.pbest_score
    if ga.selection == "roulette":
        wheel = wheel_of(scores)
        return np.searchsorted(wheel, (word / 2**32 * wheel[-1]).astype(np.int64), side="right")
    drawn = below(np.stack([word, *(further(word, n) for n in range(1, 8))]), run.pop)
    if ga.selection == "rank":
        ranks = np.where(happens(further(word, 2), ga.pressure - 1), drawn[:2].min(0), drawn[0])
        return np.argsort(scores, kind="stable")[ranks]
    contestants = drawn[: ga.tournament_size]
    return contestants[scores[contestants].argmin(axis=0), np.arange(run.pop)]


def ga_step(run, ga):
    own, words, genes = own_words(run)[..., None], run.words(VARIABLE_STREAM), np.arange(run.dim)
    first, second = (run.pbest[selected(run, ga, word[:, 0])] for word in own[:2])
    cut = 1 + below(further(own[2], 1), run.dim - 1)
    coins = further(own[2], 2 + genes) if ga.mutation == "permutation" else words
    from_second = genes >= cut if ga.crossover == "one-point" else coins % 2 == 1
    x = np.where(happens(own[2], ga.crossover_rate) & from_second, second, first)
    x = inverted(run, ga, x, own[3]) if ga.mutation == "permutation" else stepped(run, ga, x)

    x[: ga.elites] = run.pbest[np.argsort(run.pbest_score, kind="stable")[: ga.elites]]
    x[: min(ga.elites, 1)] = run.gbest
    return np.clip(x, run.lower, run.upper)


def inverted(run, ga, x, words):
    rate = 1 if ga.mutation_rate is None else ga.mutation_rate
    for genes, word in zip(x, words[:, 0], strict=True):
        if word < int(rate * WORD) and run.dim > 1:
            places = list(range(run.dim))
            low, high = sorted(places.pop(below(further(word, n), len(places))) for n in (1, 2))
            genes[low : high + 1] = genes[low : high + 1][::-1].copy()
    return x


def stepped(run, ga, x):
    own, words, genes = own_words(run)[..., None], run.words(VARIABLE_STREAM), np.arange(run.dim)
    one = ga.mutation == "one"
    rate = ga.mutation_rate if ga.mutation_rate is not None else 1 if one else 1 / run.dim
    words = np.broadcast_to(own[3], x.shape) if one else words
    mutates = (words < int(rate * WORD)) & (
        genes == below(further(words, 1), run.dim) if one else True
    )
    bits = spread(words)
    size = 2.0 ** ((bits >> 23) % 16 - 16) * (1 + bits % 2**23 / 2**23)
    step = np.where(bits >> 31, -size, size).astype(run.real)
    return np.where(mutates, fma(step, run.real(ga.mutation_range) * run.width, x), x)
