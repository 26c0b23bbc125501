import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios

import pytest

import sso
from sso.cli.main import main
from tests.support.common import FILES, python_environment, run_python, write_objective

PAPER_JOB = (
    "run rosenbrock --algorithm sso --dim 50 --pop 100 --generations 1000 --runs 20 --seed 1"
)


@pytest.fixture
def command(capsys):
    def run(line, *more):
        try:
            status = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_the_papers_job(backend, tmp_path):
    done = run_python(
        "-m", "sso", *PAPER_JOB.split(), "--backend", backend.name, "--json", cwd=tmp_path
    )
    assert (done.returncode, done.stderr) == (0, "")
    printed = strict_json(done.stdout)
    result = sso.minimize("rosenbrock", dim=50, algorithm="sso", runs=20, seed=1, backend="cpu")
    assert printed.keys() == result.keys()
    for field in ("x", "run_x", "run_fun", "history"):
        assert printed[field] == result[field].tolist()
    assert (printed["fun"], printed["nfev"], printed["backend"]) == (
        result.fun,
        100_100,
        backend.name,
    )


def test_the_summary_says_what_ran_where(command):
    status, out, _ = command("run sphere --dim 4 --runs 3 --seed 1 --backend cpu")
    result = sso.minimize("sphere", dim=4, runs=3, seed=1, backend="cpu")
    assert status == 0
    for part in (
        f"{result.fun:.8g}",
        "seed 1",
        f"cpu on {result.device}",
        "fused engine",
        "median",
    ):
        assert part in out


def test_every_flag_reaches_minimize(command):
    flags = (
        "--bounds -1e1 2 --bounds -.5 3 --dtype float64 --shift 4 --algorithm sso-sequential "
        "--pop 7 --cw 0.1 --cp 0.2 --cg 0.7 --generations 9 --runs 2 --first-run 5 --seed 0 "
        "--threads 1"
    )
    printed = strict_json(command(f"run sphere {flags} --json")[1])
    algorithm = sso.SequentialSSO(7, 0.1, 0.2, 0.7)
    settings = {
        "dtype": "float64",
        "shift": 4,
        "generations": 9,
        "runs": 2,
        "first_run": 5,
        "seed": 0,
    }
    result = sso.minimize("sphere", [(-10, 2), (-0.5, 3)], algorithm=algorithm, **settings)
    assert printed["run_x"] == result.run_x.tolist()
    assert "1 thread" in printed["device"]


def test_other_algorithms_and_their_swarms_have_flags(command):
    line = "run sphere --dim 4 --generations 9 --seed 1 --json --pop 8 --algorithm de"
    line += " --strategy rand1bin --mutation 0.4,0.9 --model multiswarm --swarms-count 4"
    status, out, _ = command(line, "--swarms-topology", "torus", "--swarms-asynchronous", "false")
    settings = {"algorithm": sso.DE(8, "rand/1", (0.4, 0.9)), "swarms": sso.Islands(4, 10, "torus")}
    expected = sso.minimize("sphere", dim=4, generations=9, seed=1, **settings).to_json()
    assert status == 0
    for field in ("x", "algorithm", "swarms"):
        assert strict_json(out)[field] == expected[field]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--algorithm de --pop 3", "pop of de must be at least 4"),
        ("--algorithm ga --mutation 0.5", "mutation must be one of all, one"),
        ("--topology ring", "add --algorithm pso"),
        ("--swarms-count 4", "--swarms-count needs --swarms"),
        ("--swarms sliced --swarms-emigrants 2", "add --swarms islands"),
    ],
)
def test_a_mistake_in_the_flags_of_an_algorithm_or_its_swarms(command, flags, cause):
    status, out, err = command(f"run sphere --dim 10 {flags}")
    assert (status, out) == (2, "")
    assert cause in err


def test_a_users_problem_from_the_command_line(command, tmp_path):
    (tmp_path / "centre.csv").write_text("centre\n1\n2\n2.6\n0\n7\n")
    flags = (
        "--integrality 0 0 1 0 0 --x0 3 1 1 0 1 --no-maximize --equality-tol 0.5 --runs 3 --seed 1 "
        "--target -90 --patience 9 --max-evals 3e3 --max-time 600 --from-gbest 0.1 --json"
    )
    line = (FILES / "design.cu", "--args", tmp_path / "centre.csv", 3.5)
    printed = strict_json(command(f"run {flags}", *line)[1])
    settings = {"integrality": [0, 0, 1, 0, 0], "x0": [3, 1, 1, 0, 1], "maximize": False}
    settings |= {"equality_tol": 0.5, "runs": 3, "seed": 1, "target": -90, "patience": 9}
    settings |= {"max_evals": 3000, "algorithm": sso.MultiscaleSSO(from_gbest=0.1)}
    result = sso.minimize(FILES / "design.cu", args=([1, 2, 2.6, 0, 7], 3.5), **settings).to_json()
    for field in ("run_x", "run_nit", "constr", "message", "run_evals_to_target"):
        assert printed[field] == result[field]


def test_an_infeasible_run_fails_and_lists_what_it_breaks(command):
    status, out, _ = command("run rrap-series --generations 0 --pop 2 --runs 3 --seed 1")
    assert status == 1
    assert "3 infeasible runs" in out
    assert "breaks constraint" in out
    assert "mean" not in out


def test_a_custom_rules_parameters_are_flags(command):
    line = "run sphere --dim 3 --pop 9 --length -0.5 --set seed=4 --seed 1 --json --algorithm"
    printed = strict_json(command(line, FILES / "leap.cu")[1])
    assert printed["algorithm"] == {"name": "leap", "pop": 9, "length": -0.5, "seed": 4}
    assert printed["seed"] == 1
    status, _, err = command("run sphere --dim 3 --lenght 1 --algorithm", FILES / "leap.cu")
    assert (status, "Did you mean '--length'" in err) == (2, True)


def test_a_run_with_no_finite_value_fails_in_strict_json(command, tmp_path):
    objective = write_objective(tmp_path, "NAN")
    status, out, _ = command("run --dim 2 --runs 2 --json --plot", tmp_path / "nan.png", objective)
    assert (status, strict_json(out)["fun"]) == (1, None)
    assert "2 runs with no finite value" in command("run --dim 2 --runs 2", objective)[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run rosenbrok --dim 2", "Did you mean 'rosenbrock'"),
        ("run sphere", "give dim"),
        ("run sphere --dim two", "--dim"),
        ("run sphere --dim 2 --algorithm sso --cw 0.9", "cw=0.9"),
        ("run sphere --dim 2 --cw 0.2", "add --algorithm sso"),
        ("run sphere --dim 2 --bounds 5 -5", "reversed"),
        ("run sphere --dim 2 --bounds -inf 5", "finite"),
        ("run sphere --dim 2 --generatoins 5", "Did you mean '--generations'"),
        ("run sphere --dim 1000000 --pop 1000000", "bytes"),
        ("run sphere --dim 2 --generations 1000000000 --plot curves.txt", "must end in .png"),
        ("run sphere --dim 2 --generations 1000000000 --plot absent/curves.png", "cannot write"),
        ("run sphere --dim 2 --integrality 2", "neither 0 nor 1"),
        ("run sphere --dim 2 --x0 0 9", "variable 1, which is outside"),
        ("run sphere --dim 2 --set hole=1", "Did you mean 'whole'"),
        ("run sphere --dim 2 --args absent.csv", "cannot read absent.csv"),
        ("run sphere --dim 2 --algorithm absent.cu", "cannot read"),
        ("rnu sphere", "Did you mean 'run'"),
        ("render absent.cu", "cannot read"),
        ("", "required"),
    ],
)
def test_a_mistake_exits_with_2_and_its_cause(command, line, cause):
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert cause in err


def test_plot(command, tmp_path):
    status, out, _ = command("run sphere --dim 4 --runs 3 --json --plot", tmp_path / "curves.png")
    assert (status, strict_json(out)["nit"]) == (0, 1000)
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_list(command):
    listed = strict_json(command("list --json")[1])
    assert [each["name"] for each in listed["objectives"]] == sso.objective_names()
    assert listed["algorithms"][0]["settings"] == {"pop": 100, "cw": 0.3, "cp": 0.6, "cg": 0.8}
    assert all(
        word in command("list")[1] for word in ("weierstrass", "[-600, 600]", "sso-sequential")
    )


def test_render_prints_one_source_that_compiles_alone(command, cpu):
    source = command("render ackley --backend cpu --engine staged")[1]
    assert '#include "' not in source
    assert "objectives/ackley.cu" in source
    assert b"launch_step_particles" in cpu.compile(source)
    assert strict_json(command("render ackley --algorithm sso --json")[1])["form"] == "ahead"
    assert "list_violations" in command("render rrap-series")[1]
    assert "stream_step" in command("render ackley --dim 50000")[1]


def test_doctor(command, backend):
    status, out, _ = command("doctor --json")
    checks = {check["name"]: check for check in strict_json(out)["checks"]}
    assert status == 0
    assert checks[f"{backend.name} back end"] == {
        "name": f"{backend.name} back end",
        "ok": True,
        "detail": backend.device,
        "fix": None,
    }
    assert {"C++ compiler", "driver", "CUDA toolkit", "PyCUDA", "cache"} <= checks.keys()


def test_doctor_gives_the_fix():
    done = run_python("-m", "sso", "doctor", CXX="absent", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert "apt install g++" in done.stdout


@pytest.mark.long
def test_a_terminal_gets_a_progress_bar_and_ctrl_c_keeps_the_best(backend):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
    line = f"run sphere --dim 50 --generations 1000000000 --backend {backend.name} --json"
    with subprocess.Popen(
        [sys.executable, "-m", "sso", *line.split()],
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=python_environment(),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        try:
            shown = b""
            while b"generations/s" not in shown and select.select([ours], [], [], 120)[0]:
                shown += os.read(ours, 1000)
            process.send_signal(signal.SIGINT)
            printed = strict_json(process.communicate(timeout=60)[0])
        finally:
            process.kill()
            os.close(ours)
    assert b"generations/s" in shown
    assert (process.returncode, printed["interrupted"]) == (130, True)
    assert printed["fun"] == printed["history"][0][-1] < printed["history"][0][0]
