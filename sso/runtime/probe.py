"""Proves that a back end can compile, launch and answer."""

import ctypes

import numpy as np

from sso.errors import BackendError
from sso.runtime.backend import Backend
from sso.runtime.render import Recipe

PROBE = Recipe.of("plain.cu.j2", real="float", file="common/probe.cu")


class ProbeArguments(ctypes.Structure):
    _fields_ = (("answer", ctypes.c_uint64),)


def run_probe(backend: Backend) -> None:
    answer = np.zeros(1, np.uint32)
    with backend.active(), backend.workspace(answer.nbytes) as address:
        backend.upload(address, answer)
        backend.load(PROBE).launch("probe", 1, 1, ProbeArguments(address))
        backend.download(address, answer)
    if answer[0] != 42:
        raise BackendError(f"a test kernel on {backend.device} answered {answer[0]}, not 42")
