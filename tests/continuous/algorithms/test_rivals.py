"""PSO, DE and the GA: they are the algorithms of the literature, and they work."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import differential_evolution, rosen
from scipy.stats import ks_2samp

import sso
from sso.runtime.sources import KERNELS
from tests.support.common import assert_same_bits, write_objective
from tests.support.comparing import UNEVEN_BOUNDS, check_with_reference

DEFAULTS = [sso.PSO(21), sso.DE(21), sso.GA(21)]
VARIANTS = [
    sso.PSO(21, "ring", inertia=0.6, cognitive=2, velocity_limit=1),
    sso.DE(21, "rand/1", mutation=0.5, recombination=0.9),
    sso.DE(4, "current-to-best/1", mutation=(0, 2), recombination=0),
    sso.GA(21, "tournament", "one-point", "one", elites=0, tournament_size=5, crossover_rate=0.5),
    sso.GA(21, "roulette", "one-point", elites=3, mutation_rate=1, mutation_range=1),
    sso.GA(21, "rank", mutation="one", mutation_rate=0.7, pressure=1.8),
    sso.GA(21, mutation="permutation", mutation_rate=0.8),
]


@pytest.mark.parametrize("algorithm", DEFAULTS, ids=lambda each: each.name)
@pytest.mark.one_in(2)
@pytest.mark.long
def test_the_defaults_match_the_reference_on_every_form(every_form, algorithm):
    check_with_reference(algorithm, **every_form)


@pytest.mark.parametrize("algorithm", VARIANTS, ids=repr)
@pytest.mark.one_in(2)
@pytest.mark.long
def test_every_variant_matches_the_reference(lane_backends, cpu, algorithm):
    for backend in (*lane_backends, cpu):
        check_with_reference(algorithm, dtype="float64", generations=8, backend=backend)


@pytest.mark.parametrize("form", ["staged", "cluster", "sweeping"])
def test_inversion_fetches_genes_from_other_lanes(lane_backends, form):
    algorithm = sso.GA(21, crossover="one-point", mutation="permutation")
    check_with_reference(algorithm, backend=lane_backends[0], form=form, lanes=2)


@pytest.mark.parametrize("dim", [1, 1025])
@pytest.mark.parametrize("algorithm", [sso.PSO(33), sso.DE(33), VARIANTS[3]], ids=repr)
@pytest.mark.long
def test_awkward_sizes(quick_backend, algorithm, dim):
    check_with_reference(algorithm, "sphere", [(-1, 2)] * dim, backend=quick_backend)


@pytest.mark.parametrize("form", ["shared", "global", "staged"])
@pytest.mark.long
def test_the_forms_that_sort_and_sum(lane_backends, form):
    algorithm = sso.GA(275, "roulette", elites=40)  # it fits in a T4's shared memory
    for backend in lane_backends:
        check_with_reference(algorithm, generations=3, backend=backend, form=form, block_size=96)


@pytest.mark.parametrize(("name", "most"), [("pso", 1e-6), ("de", 1e-6), ("ga", 0.1)])
@pytest.mark.long
def test_the_defaults_solve_a_sphere_far_from_the_origin(backend, tmp_path, name, most):
    sphere = write_objective(tmp_path, "(x - 113) * (x - 113)", (110, 120))
    settings = {"dim": 10, "generations": 600, "runs": 100, "seed": 1, "backend": backend}
    assert sso.minimize(sphere, algorithm=name, **settings).run_fun.max() <= most


@pytest.mark.parametrize(
    ("strategy", "mutation", "recombination"),
    [("best1bin", (0.5, 1), 0.7), ("rand1bin", 0.5, 0.9), ("currenttobest1bin", (0.3, 1.2), 0.3)],
)
@pytest.mark.one_in(3)
@pytest.mark.long
def test_de_agrees_with_scipys_in_distribution(cpu, strategy, mutation, recombination):
    """The optimum lies near some bounds, so the rule for leaving the box counts too."""
    pop, generations, rng = 12, 25, np.random.default_rng(1)
    same = {"strategy": strategy, "mutation": mutation, "recombination": recombination}
    theirs = [
        differential_evolution(
            rosen,
            UNEVEN_BOUNDS,
            init=rng.uniform(*np.transpose(UNEVEN_BOUNDS), (pop, 13)),
            maxiter=generations,
            tol=0,
            updating="deferred",
            polish=False,
            vectorized=True,
            seed=rng,
            **same,
        ).fun
        for _ in range(150)
    ]

    def p_value(algorithm):
        settings = {"generations": generations, "runs": 3000, "seed": 1, "dtype": "float64"}
        ours = sso.minimize(
            "rosenbrock", UNEVEN_BOUNDS, algorithm=algorithm, **settings, backend=cpu
        )
        return ks_2samp(ours.run_fun, theirs).pvalue

    assert p_value(sso.DE(pop, **same)) > 0.01
    assert p_value(replace(sso.DE(pop, **same), mutation=1.1)) < 1e-6  # the test can tell


def test_a_swarm_that_has_converged_comes_to_rest(quick_backend):
    with sso.staged_swarm("sphere", (1, 2), dim=1, algorithm="pso", backend=quick_backend) as swarm:
        swarm.advance(0, 0)
        for name, value in {"x": 1.5, "pbest": 1.5, "gbest": 1.5, "extra": 1e-30}.items():
            swarm.write(name, value)
        swarm.write("pbest_score", 0)
        swarm.write("gbest_score", 0)
        swarm.advance(1, 200)
        assert not swarm.read("extra").any()


def test_constriction_has_clerc_and_kennedys_weights():
    weights = sso.PSO().parameters()
    assert weights["inertia"] == pytest.approx(0.729844, abs=1e-6)
    assert weights["cognitive"] == weights["social"] == pytest.approx(1.496180, abs=1e-6)


@pytest.mark.parametrize("algorithm", DEFAULTS, ids=lambda each: each.name)
def test_a_rules_file_has_the_defaults_of_its_settings(algorithm):
    rule = sso.Rule(KERNELS / algorithm.rule)
    assert rule.parameters() == pytest.approx(algorithm.parameters(), rel=1e-15)
    assert dict(rule.rule_file().switches) == algorithm.switches()


def test_a_copy_of_a_rule_takes_its_switches_as_keywords(backend, tmp_path):
    copy = shutil.copy(KERNELS / "swarm/rules/pso.cu", tmp_path)
    ring = sso.PSO(21, "ring")
    own, built_in = (
        sso.minimize("sphere", dim=4, algorithm=each, generations=9, seed=1, backend=backend)
        for each in (sso.Rule(copy, 21, RING=1, **ring.parameters()), ring)
    )
    assert_same_bits(own, built_in)
    assert own.algorithm["RING"] == 1


def test_a_checkpoint_belongs_to_an_own_rules_switches(cpu, tmp_path):
    def run(**switches):
        rule = sso.Rule(KERNELS / "swarm/rules/pso.cu", 21, **switches)
        settings = {"generations": 2, "checkpoint": tmp_path / "state.npz", "backend": cpu}
        return sso.minimize("sphere", dim=4, algorithm=rule, **settings)

    run(RING=1)
    with pytest.raises(sso.CheckpointError, match="RING is 1, and this call's is 0"):
        run()


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (sso.DE, {"pop": 3}, "pop of de must be at least 4, not 3"),
        (sso.DE, {"strategy": "best1exp"}, "unknown strategy 'best1exp'"),
        (sso.DE, {"mutation": (0.5, 1, 2)}, "mutation must be a number or a pair"),
        (sso.DE, {"mutation": (0.5, np.nan)}, "mutation must be from 0 to 2"),
        (sso.DE, {"recombination": 1.1}, "recombination must be from 0 to 1"),
        (sso.PSO, {"cognitive": 1.5}, r"constriction needs cognitive \+ social above 4, not 3.55"),
        (sso.PSO, {"topology": "rnig"}, "Did you mean 'ring'"),
        (sso.PSO, {"velocity_limit": 0}, "velocity_limit must be above 0"),
        (sso.PSO, {"inertia": np.inf}, "inertia must be from"),
        (sso.GA, {"pop": 1}, "pop of ga must be at least 2"),
        (sso.GA, {"pop": 5, "elites": 5}, "elites is 5 and pop is 5"),
        (sso.GA, {"selection": "lottery"}, "unknown selection"),
        (sso.GA, {"mutation": 0.1}, "mutation must be one of all, one"),
        (sso.GA, {"pressure": 2.5}, "pressure must be from 1 to 2"),
        (sso.GA, {"tournament_size": 2.5}, "tournament_size must be a whole number"),
    ],
)
def test_settings_that_cannot_work(kind, settings, message):
    with pytest.raises(sso.SsoError, match=message):
        kind(**settings)


def test_a_form_that_cannot_sort_is_refused(lane_backends):
    with pytest.raises(ValueError, match="the resident form cannot sort or sum"):
        sso.minimize(
            "sphere", dim=4, algorithm=sso.GA(elites=2), form="resident", backend=lane_backends[0]
        )


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("pop", "dim", "runs", "generations"),
    [(100, 50, 1, 1000), (100, 50, 300, 200), (10_000, 50, 1, 100), (30_011, 517, 1, 5)],
)
@pytest.mark.parametrize("algorithm", [*DEFAULTS, *VARIANTS[4:]], ids=repr)
def test_full_sized_jobs_on_a_gpu(algorithm, pop, dim, runs, generations):
    settings = {"dim": dim, "runs": runs, "generations": generations, "seed": 1}
    on_card, on_host = (
        sso.minimize("rosenbrock", algorithm=replace(algorithm, pop=pop), **settings, backend=name)
        for name in ("cuda", "cpu")
    )
    assert_same_bits(on_card, on_host)
