"""Arrays of CuPy or PyTorch that a kernel fills where they lie, so that no point is copied."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sso.errors import SettingError
from sso.runtime.backend import Backend
from sso.runtime.cuda import CudaBackend

LIBRARIES = ("numpy", "cupy", "torch")


class DeviceArrays:
    def __init__(self, library: str, backend: Backend) -> None:
        self._card = backend.index if isinstance(backend, CudaBackend) else None
        self._is_torch = library == "torch"
        if self._card is None and not self._is_torch:
            raise SettingError(f"arrays='cupy' needs the cuda back end, but this is {backend.name}")
        try:
            self._library = importlib.import_module(library)
        except ImportError as error:
            raise SettingError(f"arrays={library!r} needs that package: {error}") from None
        if self._is_torch and self._card is not None and not self._library.cuda.is_available():
            raise SettingError("this PyTorch cannot use the GPU; pass backend='cpu'")

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, int]:
        """An array that the library owns, so the user may keep it, and its address."""
        library = self._library
        if self._is_torch:
            device = "cpu" if self._card is None else f"cuda:{self._card}"
            array = library.empty(shape, dtype=getattr(library, dtype.name), device=device)
            return array, array.data_ptr()
        with library.cuda.Device(self._card):
            array = library.empty(shape, dtype)
        return array, array.data.ptr

    def to_host(self, array: Any) -> NDArray[Any]:
        host: NDArray[Any] = array.cpu().numpy() if self._is_torch else array.get()
        return host

    def from_host(self, host: NDArray[Any], backend: Backend) -> Any:
        array, address = self.empty(host.shape, host.dtype)
        backend.upload(address, np.ascontiguousarray(host))
        backend.synchronize()
        return array
