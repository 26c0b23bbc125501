"""Finds the CUDA toolkit's compiler, and says where it was."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sso.errors import BackendError

_HOW_TO_INSTALL = (
    "Install the CUDA toolkit from https://developer.nvidia.com/cuda-downloads, "
    "then put nvcc on the PATH or set CUDA_HOME to the toolkit's folder"
)

# Nothing here may change a result: no contraction into FMA, and no fast maths.
# Warning 177 is for unused constants, such as those that only Python reads.
_FLAGS = ("-std=c++17", "--fmad=false", "--diag-suppress=177")


@dataclass(frozen=True)
class Toolkit:
    nvcc: str
    found_through: str
    version: str
    flags: tuple[str, ...]

    def has_curand(self) -> bool:
        command = [self.nvcc, *self.flags, "-E", "-x", "cu", "-include", "curand_kernel.h"]
        return subprocess.run([*command, os.devnull], capture_output=True).returncode == 0


def find_toolkit() -> Toolkit:
    for found_through, folder in _places():
        if nvcc := shutil.which("nvcc", path=folder):
            return Toolkit(nvcc, found_through, _version(nvcc), (*_FLAGS, *_curand_wheel_flags()))
    raise BackendError("nvcc, the CUDA compiler, was not found", _HOW_TO_INSTALL)


def _places() -> Iterator[tuple[str, str | None]]:
    for variable in ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"):
        if root := os.environ.get(variable):
            yield variable, os.path.join(root, "bin")
    yield "PATH", None
    for root in ("/usr/local/cuda", "/opt/cuda"):
        yield "a usual place", f"{root}/bin"


def _version(nvcc: str) -> str:
    try:
        said = subprocess.run([nvcc, "--version"], capture_output=True, text=True).stdout
    except OSError as error:
        said = str(error)
    if found := re.search(r"\bV(\d+\.\d+\S*)", said):
        return found[1]
    raise BackendError(f"{nvcc} does not run: {said.strip() or 'no answer'}", _HOW_TO_INSTALL)


def _curand_wheel_flags() -> tuple[str, ...]:
    """Slim toolkits lack cuRAND's headers, which NVIDIA's wheel has. The toolkit's come first."""
    for folder in filter(None, sys.path):
        for header in sorted(Path(folder).glob("nvidia/*/include/curand_kernel.h")):
            return ("-isystem", str(header.parent))
    return ()
