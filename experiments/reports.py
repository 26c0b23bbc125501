"""The command line of a study: it runs experiments, and writes their sections as a report."""

import argparse
import datetime
import importlib.metadata
import platform
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import sso
from sso.checks import LARGEST_SEED, whole_number
from sso.study.report import Report, Section


@dataclass(frozen=True)
class Setup:
    seed: int
    quick: bool
    backend: sso.Backend

    @classmethod
    def add_flags(cls, parser: argparse.ArgumentParser) -> None:
        """One for each field that a subclass adds."""

    @property
    def repeats(self) -> int:
        """How often a timing is taken."""
        return 1 if self.quick else 3

    @property
    def has_gpu(self) -> bool:
        return self.backend.name == "cuda"


Experiment = Callable[[Any], Section]

FILES = """\
Each table is in `tables/` as CSV and LaTeX, each figure in `figures/` as PNG and PDF, and the
values behind them in `raw/`."""
QUICK_WARNING = """\
**This is a quick run.** It has fewer runs and smaller timing sweeps than the full one. It shows
that everything works; do not quote its verdicts."""


class Study(NamedTuple):
    title: str
    preface: str
    setup: type[Setup]

    def main(self, experiments: Sequence[Experiment], name: str | None = None) -> int:
        """Runs the experiments into DIR/<name>.md. The name defaults to the running script's."""
        return _main(self, experiments, name)


def ratio(a: float | None, b: float | None) -> float | None:
    """None stands for what was not measured."""
    return None if a is None or b is None else a / b


def _main(study: Study, experiments: Sequence[Experiment], name: str | None) -> int:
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
    study.setup.add_flags(parser)
    arguments = parser.parse_args()

    path = arguments.out / f"{name or Path(sys.argv[0]).stem}.md"
    finished = 0
    try:
        seed = whole_number("seed", arguments.seed, 0, LARGEST_SEED)
        given = {**vars(arguments), "seed": seed, "backend": sso.choose_backend(arguments.backend)}
        setup = study.setup(**{each.name: given[each.name] for each in fields(study.setup)})
        record = _record(setup, f"{program} {shlex.join(sys.argv[1:])}")
        if len(experiments) > 1:
            scripts = (f"python -m {each.__module__}" for each in experiments)
            record["Each section alone, with the same flags"] = "; ".join(scripts)
        preface = "\n\n".join([QUICK_WARNING] * setup.quick + [study.preface, FILES])
        report = Report(path, study.title, preface, record, "quick run" if setup.quick else "")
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
