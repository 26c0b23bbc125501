"""The default rule converges, and moves as its description says."""

import numpy as np
import pytest

import sso
from experiments.solution_quality.convergence import ROTATED, median_best, problems

REQUIRED = {"sphere": 1e-10, "rosenbrock": 60, "rastrigin": 1e-5, "ackley": 1e-4, "griewank": 0.03}


@pytest.mark.parametrize(("name", "most"), [*REQUIRED.items(), (ROTATED, 1e-3)])
@pytest.mark.one_in(2)
@pytest.mark.long
def test_it_converges(backend, name, most):
    assert 0 <= median_best(dict(problems(seed=1))[name], seed=1, backend=backend) < most


def test_it_is_the_default_and_its_file_has_the_same_defaults():
    assert sso.minimize("sphere", dim=4, generations=0).algorithm["name"] == "sso-multiscale"
    for algorithm in (sso.MultiscaleSSO(), sso.SSO()):
        assert dict(algorithm.rule_file().defaults) == algorithm.parameters()


def one_move(backend, algorithm, pbest, gbest):
    with sso.staged_swarm("sphere", (-2, 2), dim=50, algorithm=algorithm, backend=backend) as swarm:
        swarm.advance(0, 0)
        swarm.write("pbest", pbest)
        swarm.write("gbest", gbest)
        swarm.launch("step_particles", 1)
        return swarm.read("x")[0].astype(np.float64)


def test_each_branch_has_its_share_and_steps_span_the_decades(backend):
    x = one_move(backend, sso.MultiscaleSSO(pop=20_000), pbest=1, gbest=0)
    wholly = (x == 0).all(axis=1)
    assert wholly.mean() == pytest.approx(0.25, abs=0.01)
    rest = x[~wholly].ravel()
    shares = [np.mean(rest == 1), np.mean(rest == 0)]
    np.testing.assert_allclose(shares, [0.96 * 0.6, 0.96 * 0.4], atol=0.003)

    steps = rest[(rest != 0) & (rest != 1)]
    assert np.mean(steps > 0) == pytest.approx(0.5, abs=0.01)
    in_each_decade, _ = np.histogram(np.log10(abs(steps) / 4), bins=7, range=(-8, -1))
    np.testing.assert_allclose(in_each_decade / len(steps), 1 / 8, atol=0.01)
    # Those that left the box lie midway between the bound and pBest.
    assert np.mean(steps == 1.5) == pytest.approx(np.log10(2) / 16, abs=0.004)
    assert np.mean(steps == -0.5) == pytest.approx(np.log10(2) / 16, abs=0.004)


def test_a_whole_move_takes_two_different_others(backend):
    x = one_move(backend, sso.MultiscaleSSO(pop=50, whole=1), pbest=np.eye(50), gbest=0)
    assert ((x > 0).sum(axis=1) == 1).all()
    assert (x.max(axis=1) == -x.min(axis=1)).all()
    assert (np.diag(x) == 0).all()
    assert 0.5 <= x.max(axis=1).min() < x.max() < 1


@pytest.mark.parametrize(("algorithm", "replaced"), [("sso-multiscale", True), ("sso", False)])
def test_a_tie_replaces_pbest(backend, algorithm, replaced):
    settings = {"dim": 50, "algorithm": algorithm, "backend": backend}
    with sso.staged_swarm("sphere", **settings) as swarm:
        swarm.advance(0, 0)
        swarm.launch("step_particles", 1)
        swarm.write("score", swarm.read("pbest_score")[0])
        swarm.launch("update_pbest", 1)
        assert (swarm.read("pbest")[-1] == swarm.read("x")).all() == replaced


@pytest.mark.parametrize(
    "bad", [{"whole": 1.1}, {"changed": -1}, {"decades": 40}, {"from_gbest": np.nan}]
)
def test_bad_settings(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be from 0 to"):
        sso.MultiscaleSSO(**bad)
