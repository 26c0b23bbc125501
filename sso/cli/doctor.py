"""Report the compilers, driver and cards found, and how to get what is missing."""

import argparse
import dataclasses
import platform
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from sso.cli.output import FAILED, print_json, print_table
from sso.errors import BackendError, SsoError
from sso.runtime import cache
from sso.runtime.backend import run_probe
from sso.runtime.compilers import find_toolkit
from sso.runtime.cpu import CpuBackend
from sso.runtime.cuda import CudaBackend, import_pycuda
from sso.runtime.device_query import find_driver
from sso.runtime.sources import KERNELS
from sso.version import __version__


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    fix: str | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It exits with 1 if neither back end can run."


def execute(arguments: argparse.Namespace) -> int:
    findings = [*_installation(), *_cpu(), *_gpu()]
    working = {finding.name for finding in findings if finding.ok}
    default = next((name for name in ("cuda", "cpu") if f"{name} back end" in working), None)
    if arguments.json:
        print_json({"backend": default, "checks": [dataclasses.asdict(each) for each in findings]})
    else:
        rows = []
        for finding in findings:
            rows.append((finding.name, "ok" if finding.ok else "no", finding.detail))
            if finding.fix:
                rows.append(("", "", f"Fix: {finding.fix}"))
        print_table(rows)
        print(f"\nbackend=auto runs on: {default or 'nothing yet'}")
    return 0 if default else FAILED


def _failure(name: str, error: SsoError) -> Finding:
    if isinstance(error, BackendError):
        return Finding(name, False, error.cause, error.fix)
    return Finding(name, False, str(error))


def _installation() -> Iterator[Finding]:
    yield Finding("cuda-sso", True, f"{__version__} on Python {platform.python_version()}")
    yield Finding("kernels", True, str(KERNELS))
    if reason := cache.why_unwritable():
        detail = f"{cache.cache_folder()}: {reason}, so every process compiles again"
        yield Finding("cache", False, detail, f"Set {cache.FOLDER_VARIABLE} to a writable folder")
    else:
        yield Finding("cache", True, str(cache.cache_folder()))


def _cpu() -> Iterator[Finding]:
    try:
        backend = CpuBackend()
        run_probe(backend)
    except SsoError as error:
        yield _failure("C++ compiler", error)
        return
    compiler = backend.compiler
    yield Finding("C++ compiler", True, f"{shlex.join(compiler.command)}, {compiler.version}")
    if compiler.openmp:
        yield Finding("OpenMP", True, "-fopenmp")
    else:
        fix = "Set CXX to g++, or for clang run: sudo apt install libomp-dev"
        yield Finding("OpenMP", False, "-fopenmp fails, so the CPU uses one thread", fix)
    yield Finding("cpu back end", True, backend.device)


def _gpu() -> Iterator[Finding]:
    parts = {"driver": _driver, "CUDA toolkit": _toolkit, "PyCUDA": _pycuda}
    missing = []
    for name, examine in parts.items():
        try:
            yield from examine()
        except SsoError as error:
            missing.append(name)
            yield _failure(name, error)
    if missing:
        yield Finding("cuda back end", False, f"needs: {', '.join(missing)}")
        return
    try:
        yield Finding("cuda back end", True, CudaBackend().device)
    except SsoError as error:
        yield _failure("cuda back end", error)


def _driver() -> Iterator[Finding]:
    driver = find_driver()
    yield Finding("driver", True, f"runs CUDA up to {driver.cuda_version}")
    for index, card in enumerate(driver.gpus):
        yield Finding(f"card {index}", True, f"{card.name}, {card.architecture}")


def _toolkit() -> Iterator[Finding]:
    toolkit = find_toolkit()
    detail = f"{toolkit.nvcc}, {toolkit.version}, found through {toolkit.found_through}"
    yield Finding("CUDA toolkit", True, detail)
    if toolkit.has_curand():
        yield Finding("cuRAND headers", True, "the staged engine uses cuRAND's states")
    else:
        detail = "optional: without them the staged engine computes the same words itself"
        yield Finding("cuRAND headers", False, detail, "pip install nvidia-curand")


def _pycuda() -> Iterator[Finding]:
    yield Finding("PyCUDA", True, import_pycuda().VERSION_TEXT)
