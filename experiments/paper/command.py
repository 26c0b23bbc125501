"""The command line that the whole reproduction and each of its scripts share."""

import argparse
import datetime
import importlib.metadata
import platform
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import sso
from experiments.paper.runs import Setup
from sso.checks import whole_number
from sso.seeds import LARGEST_SEED
from sso.study.report import Report, Section

Experiment = Callable[[Setup], Section]

TITLE = "CUDA-SSO: the paper's experiments, run again"
PREFACE = """\
The paper is Zhu, Huang, Yeh, Liu and Huang, "A graphics processing unit-based parallel simplified
swarm optimization algorithm for enhanced performance and precision", IJoSI 9(5), 2025. We have not
seen the authors' code or used their hardware. A verdict says what our implementation gave under
the rule stated with it, and what we say of causes is inference.

Each table is in `tables/` as CSV and LaTeX, each figure in `figures/` as PNG and PDF, and the
values behind them in `raw/`."""
QUICK_WARNING = """\
**This is a quick run.** It has fewer runs and smaller timing sweeps than the full one. It shows
that everything works; do not quote its verdicts."""


def main(experiments: Sequence[Experiment], name: str | None = None) -> int:
    """Runs the experiments into DIR/<name>.md. The name defaults to the running script's."""
    spec = sys.modules["__main__"].__spec__
    program = (
        f"python -m {spec.name.removesuffix('.__main__')}" if spec else f"python {sys.argv[0]}"
    )
    parser = argparse.ArgumentParser(prog=program, description=sys.modules["__main__"].__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--quick", action="store_true", help="the same files from less work, labelled as quick")
    add("--seed", type=int, default=1, help="default: 1")
    add("--backend", default="auto", help="auto (default), cuda, or cpu to leave a GPU out")
    arguments = parser.parse_args()

    path = arguments.out / f"{name or Path(sys.argv[0]).stem}.md"
    finished = 0
    try:
        seed = whole_number("seed", arguments.seed, 0, LARGEST_SEED)
        setup = Setup(seed, arguments.quick, sso.choose_backend(arguments.backend))
        record = _record(setup, f"{program} {shlex.join(sys.argv[1:])}")
        if len(experiments) > 1:
            scripts = (f"python -m {each.__module__}" for each in experiments)
            record["Each section alone, with the same flags"] = "; ".join(scripts)
        preface = f"{QUICK_WARNING}\n\n{PREFACE}" if setup.quick else PREFACE
        report = Report(path, TITLE, preface, record, "quick run" if setup.quick else "")
        for experiment in experiments:
            started = time.perf_counter()
            section = experiment(setup)
            report.add(section, still_to_come=len(experiments) - finished - 1)
            finished += 1
            print(f"{section.title}: done in {time.perf_counter() - started:.1f} s", flush=True)
    except sso.SsoError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"Interrupted. {finished} finished sections are kept in {path}", file=sys.stderr)
        return 130
    print(f"Wrote {path}")
    return 0


def _record(setup: Setup, command: str) -> dict[str, str]:
    cpu, gpu = sso.CpuBackend(), setup.backend
    libraries = (f"{name} {importlib.metadata.version(name)}" for name in ("numpy", "scipy"))
    return {
        "Command": command,
        "Date": datetime.date.today().isoformat(),
        "Version": f"cuda-sso {sso.__version__}, Python {platform.python_version()}, "
        + ", ".join(libraries),
        "CPU": f"{cpu.device}, {Path(cpu.compiler.command[0]).name} {cpu.compiler.version}",
        "GPU": f"{gpu.device}, nvcc {gpu.toolkit.version}"
        if isinstance(gpu, sso.CudaBackend)
        else "none used, so GPU timings are not measured",
        "Seed": f"{setup.seed}; the raw files give each run's index",
    }
