"""The model's arithmetic, on given timings."""

import numpy as np
import pytest

import sso
from experiments import EXPERIMENT_KERNELS
from sso.continuous.engines.cpu import Mapped
from sso.continuous.mappings.calibration import Point, Time, Timings
from sso.continuous.mappings.known_answers import COSTS
from sso.continuous.mappings.mapping import PLACES, all_on, as_mapping, every_mapping
from sso.continuous.mappings.prediction import Model, PythonCost
from sso.continuous.mappings.residency import transfers_in_a_generation
from sso.continuous.state import schema_of
from sso.study.advisor.advice import changes_of_winner, ranked
from tests.support.profiles import CPU, given_profile, line, signature_of


def model_of(algorithm, generations=100, runs=1):
    return Model(given_profile(algorithm), signature_of(algorithm, runs=runs), generations)


def microseconds(model, written, algorithm):
    parts = model.parts(as_mapping(written, algorithm.operations))
    return {name: 1e6 * part.seconds for name, part in parts.items() if part.seconds}


def test_timings_follow_a_power_law_between_points():
    def law(size, dim):
        return size**0.5 * (dim + 16) ** 2

    timings = Timings(
        Point(d, s, law(s, d), law(s, d) / 8) for d in (4, 30, 99) for s in (4, 16, 64)
    )
    for size, dim in [(16, 30), (5, 30), (50, 7), (9, 1), (64, 500)]:
        assert timings.at(size, dim) == pytest.approx((law(size, dim), law(size, dim) / 8))
    assert timings.at(1, 30).seconds == pytest.approx(law(4, 30))
    assert timings.at(640, 30).seconds == pytest.approx(10 * law(64, 30))


def test_fixed_costs_do_not_hide_the_work_of_long_rows():
    def law(size, dim):
        return 1e6 + size * (dim + 16) ** 2

    timings = Timings(Point(d, s, law(s, d), 0) for d in (4, 34) for s in (1, 10**6))
    assert timings.at(2, 10**6).seconds == pytest.approx(law(2, 10**6), rel=0.05)
    noisy = Timings([Point(4, 1, 3, 0), Point(34, 1, 2, 0)])
    assert noisy.at(1, 484).seconds == pytest.approx(20)


def test_one_place_adds_its_start_and_operations():
    ga = sso.GA(256)
    assert microseconds(model_of(ga), "cores", ga) == pytest.approx(
        {"start": 200, "crossover": 8400, "mutation": 8400, "selection": 8400}
    )
    assert model_of(ga).time(as_mapping("gpu", ga.operations)) == pytest.approx(
        (1e-6 * (500 + 300 * 102.56), 1e-7 * (500 + 300 * 102.56))
    )


def test_changing_sides_adds_transfers():
    ga, rows = sso.GA(256), 10 + 1e-4 * 256 * 16 * 4
    bests, parents = 10 + 1e-4 * 516, 10 + 1e-4 * 256 * 8
    # What "cores,cores,gpu" took, beyond its operations and its copies.
    waiting = (250 + 128) - (84 + 84 + 102.56) - (rows + bests + parents + rows)
    assert microseconds(model_of(ga), "thread,gpu,cores", ga) == pytest.approx(
        {
            "start": 200 + (500 - 200),
            "crossover": 100 * 256,
            "mutation": 100 * 102.56,
            "selection": 100 * 84,
            "transfers": 100 * (rows + bests + rows + waiting),
        },
        rel=1e-4,
    )
    assert microseconds(model_of(ga), "thread,cores,thread", ga)["transfers"] == pytest.approx(700)


def test_runs_count_as_particles():
    assert microseconds(model_of(sso.SSO(64), runs=4), "thread", sso.SSO())[
        "step"
    ] == pytest.approx(25600)


def test_the_fused_engine_shares_runs_among_cores():
    one, eight, nine = (
        microseconds(model_of(sso.SSO(4), runs=n), "fused=cores", sso.SSO()) for n in (1, 8, 9)
    )
    assert [each["fused"] for each in (one, eight, nine)] == pytest.approx([200, 200, 400])


def test_only_a_job_that_keeps_its_plans_threads_follows_their_steps():
    def fused(objective, pop):
        signature = signature_of(sso.SSO(pop), objective)
        model = Model(given_profile(sso.SSO(pop), signature=signature), signature, 1)
        return microseconds(model, "fused=cores", sso.SSO())["fused"]

    # The plan's second thread comes at 2,048 particles, between two of the timed sizes.
    assert fused("sphere", 2047) > 1.9 * fused("sphere", 2048)
    assert [fused(COSTS["linear"], pop) for pop in (2047, 2048)] == pytest.approx([1023.5, 1024])


def test_only_a_large_buffer_is_allocated_in_a_warm_call():
    mapping = as_mapping("cores", sso.SSO.operations)
    small, large = model_of(sso.SSO(100)), model_of(sso.SSO(2**21))
    assert small.parts(mapping)["allocation"].seconds == 0
    assert small.first_call(mapping).seconds == pytest.approx(2 + 1e-9 * small.swarm_bytes)
    assert large.parts(mapping)["allocation"].seconds == pytest.approx(1e-9 * large.swarm_bytes)


def test_a_python_function_is_charged_to_the_last_operation():
    pso = sso.PSO(64)
    model = model_of(pso)._replace(python=PythonCost(line(0, 5), Time(1e-3)))
    assert microseconds(model, "thread", pso) == pytest.approx(
        {"start": 200 + 1000 + 320, "velocity": 6400, "position": 100 * (64 + 30 + 320)}
    )


@pytest.mark.parametrize(
    ("algorithm", "mapping", "up", "down"),
    [
        (sso.GA(), "gpu", "", ""),
        (sso.GA(), "cores,thread,gpu", "x", "gbest parents pbest"),
        (sso.GA(), "gpu,cores,gpu", "x", "gbest x"),
        (sso.GA(), "gpu,gpu,thread", "gbest parents pbest", "x"),
        (sso.PSO(), "gpu,cores", "extra gbest pbest x", "extra"),
        (sso.PSO(topology="ring"), "cores,gpu", "extra", "extra gbest pbest pbest_score x"),
        (sso.SSO(), "cores,gpu", "x", "gbest pbest"),
    ],
)
def test_only_what_the_other_side_changed_is_copied(algorithm, mapping, up, down):
    shape = signature_of(algorithm, runs=1)
    plan = Mapped(shape, CPU.hardware, as_mapping(mapping, algorithm.operations))
    transfers = transfers_in_a_generation(plan, schema_of(shape, 1, plan.members), shape)
    for to_gpu, expected in [(True, up), (False, down)]:
        assert [t.piece.array for t in transfers if t.to_gpu == to_gpu] == expected.split()


@pytest.mark.parametrize(
    ("pop", "winner", "changes"),
    [
        (8, "thread", {"cores": 27}),
        (99, "cores", {"thread": 27, "gpu": 333}),
        (9999, "gpu", {"cores": 333}),
    ],
)
def test_the_winner_changes_where_the_lines_cross(pop, winner, changes):
    """In so long a run, the starts do not count. Power laws only come near these lines."""
    mappings = [all_on(place, sso.SSO.operations) for place in PLACES]
    model = model_of(sso.SSO(pop), generations=10**8)
    assert ranked(model, mappings)[0][0].places[0] == winner
    found = {each.mapping.places[0]: each.pop for each in changes_of_winner(model, mappings)}
    assert found == pytest.approx(changes, rel=0.1)


def test_a_mapping_that_does_not_fit_is_left_out():
    mappings = every_mapping(sso.SSO.operations, True)
    fitting = ranked(model_of(sso.SSO(10**8)), mappings)
    assert {mapping for mapping, _ in fitting} == {each for each in mappings if not each.uses_gpu}


def in_order(values):
    return np.cumsum(values, dtype=np.float32)[-1]


def test_quadratic_work_is_not_compiled_away(backend):
    """The bits are those of all additions in order, and the linear shortcuts round otherwise."""
    points = np.random.default_rng(1).uniform(-5, 5, (20, 60)).astype(np.float32)

    def leading_sums(x):
        return np.array([in_order([x[i] - np.float32(1), *x[:i]]) for i in range(len(x))])

    for path, whole, shortcut in [
        (
            COSTS["quadratic"],
            lambda x: in_order(leading_sums(x) ** 2),
            lambda x: in_order((np.cumsum(x) - np.float32(1)) ** 2),
        ),
        (
            EXPERIMENT_KERNELS / "double_sum.cu",
            lambda x: in_order(np.tile(x, 60)),
            lambda x: 60 * in_order(x),
        ),
    ]:
        found, quick = sso.evaluate(path, points, backend=backend), list(map(shortcut, points))
        np.testing.assert_array_equal(found, list(map(whole, points)))
        np.testing.assert_allclose(found, quick, rtol=1e-3)
        assert (found != quick).mean() > 0.5
