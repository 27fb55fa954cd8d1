"""Reads the arrays of a pytorch_model.bin, without PyTorch and without running code from it.

The file is a pickle that describes tensors as views of storages, and the storages' bytes. Since
PyTorch 1.6 these are members of a zip archive. Before that they followed one another, and PyTorch
now reads such a file only by executing it, although many published encoders exist in no other form.
"""

import pickle
import zipfile
from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import ml_dtypes
import numpy as np

from triplekit.errors import InputError

_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C  # Opens a file from before PyTorch 1.6.
_DTYPES = {
    "FloatStorage": np.dtype("float32"),
    "HalfStorage": np.dtype("float16"),
    "BFloat16Storage": np.dtype(ml_dtypes.bfloat16),
    "DoubleStorage": np.dtype("float64"),
    "LongStorage": np.dtype("int64"),
    "IntStorage": np.dtype("int32"),
    "BoolStorage": np.dtype("bool"),
}


class _Storage(NamedTuple):
    type_name: str
    key: str


class _View(NamedTuple):
    """The arguments from which PyTorch would rebuild a tensor. Offset and strides count items."""

    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    requires_grad: bool
    hooks: Any

    def of(self, data: bytes) -> np.ndarray:
        dtype = _DTYPES[self.storage.type_name]
        strides = [stride * dtype.itemsize for stride in self.strides]
        # NumPy refuses a view that reaches outside the data.
        return np.ndarray(self.shape, dtype, data, self.offset * dtype.itemsize, strides)


class _Unpickler(pickle.Unpickler):
    """Imports nothing: a pickle can reach only the plain containers that `find_class` hands it."""

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return _View
            case "torch", _ if name in _DTYPES:
                return name
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is no plain weight")

    def persistent_load(self, pid: Any) -> _Storage:
        _, type_name, key, *_ = pid
        return _Storage(type_name, key)


def read_torch_file(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Yields the name and the read-only array of each tensor, one storage at a time.

    Args:
        path: A state dict that `torch.save` wrote.
    """
    try:
        with path.open("rb") as file:
            is_zipped = file.read(2) == b"PK"
            file.seek(0)
            yield from _read_zipped(file) if is_zipped else _read_sequential(file)
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(
            f"{path} cannot be read as PyTorch weights: {error}. "
            "Fetch it again, or write the model again with save_pretrained()."
        ) from error


def _read_zipped(file: IO[bytes]) -> Iterator[tuple[str, np.ndarray]]:
    with zipfile.ZipFile(file) as archive:
        (root,) = zipfile.Path(archive).iterdir()
        byte_order = root / "byteorder"
        if byte_order.exists() and byte_order.read_bytes() != b"little":
            raise ValueError("it was saved on a big-endian machine")
        with (root / "data.pkl").open("rb") as description:
            views = _views_by_storage(_Unpickler(description).load())
        for storage, named in views.items():
            data = (root / "data" / storage.key).read_bytes()
            for name, view in named.items():
                yield name, view.of(data)


def _read_sequential(file: IO[bytes]) -> Iterator[tuple[str, np.ndarray]]:
    if _Unpickler(file).load() != _MAGIC_NUMBER:
        raise ValueError("torch.save did not write it")
    _version, _system, state, keys = (_Unpickler(file).load() for _ in range(4))
    views = _views_by_storage(state)
    storages = {storage.key: storage for storage in views}
    for key in keys:
        storage = storages[key]
        items = int.from_bytes(file.read(8), "little")
        size = items * _DTYPES[storage.type_name].itemsize
        data = file.read(size)
        if len(data) < size or not items:
            raise ValueError("it is cut short")
        for name, view in views[storage].items():
            yield name, view.of(data)


def _views_by_storage(state: Any) -> dict[_Storage, dict[str, _View]]:
    views: dict[_Storage, dict[str, _View]] = defaultdict(dict)
    for name, view in state.items():
        if not isinstance(view, _View):
            raise ValueError(f"its entry {name!r} is not a tensor")
        views[view.storage][str(name)] = view
    return views
