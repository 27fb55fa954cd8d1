"""The device that TensorFlow computes on, and the precisions that are quick there."""

import functools
import logging
import os
import platform
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from triplekit.runtime import start_tensorflow

logger = logging.getLogger(__name__)

# NVIDIA's driver makes the first of these on Linux. Under WSL, its library is the second.
_DRIVER_FILES = (Path("/dev/nvidiactl"), Path("/usr/lib/wsl/lib/libcuda.so.1"))
_INT8_FLAGS = {"avx512_vnni", "avx_vnni", "asimddp"}
_BFLOAT16_FLAGS = {"avx512_bf16"}
_BFLOAT16_CAPABILITY = (8, 0)  # Ampere is the first to multiply in it.


@dataclass(frozen=True)
class Device:
    """Where the networks run.

    Attributes:
        name: For messages.
        is_gpu: Whether it is a GPU.
        narrow_precisions: Those that it multiplies in faster than in float32, the quickest first.
    """

    name: str
    is_gpu: bool
    narrow_precisions: tuple[str, ...]

    @property
    def has_bfloat16(self) -> bool:
        return "bfloat16" in self.narrow_precisions

    def quickest_of(self, precisions: Container[str]) -> str:
        """The quickest here of these narrow precisions, or else float32."""
        return next((each for each in self.narrow_precisions if each in precisions), "float32")


@functools.cache
def find_device() -> Device:
    """Starts TensorFlow only if the machine has a GPU. Warns of a GPU that it cannot use."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if is_hidden or not any(path.exists() for path in _DRIVER_FILES):
        return _cpu()
    if gpu := _gpu():
        return gpu
    logger.warning(
        "This machine has an NVIDIA driver, but TensorFlow can use no GPU, so the work runs on the "
        'CPU. Install the CUDA libraries, in a checkout with: pip install ".[gpu]". '
        "If they are there, TF_CPP_MIN_LOG_LEVEL=0 shows TensorFlow's own reason."
    )
    return _cpu()


def _gpu() -> Device | None:
    start_tensorflow()
    import tensorflow as tf

    gpus = tf.config.get_visible_devices("GPU")
    if not gpus:
        return None
    details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
    oldest = min(each.get("compute_capability", (0, 0)) for each in details)
    precisions = ("bfloat16",) if oldest >= _BFLOAT16_CAPABILITY else ()
    return Device(f"the GPU ({details[0].get('device_name', 'unnamed')})", True, precisions)


def _cpu() -> Device:
    flags = _cpu_flags()
    precisions = []
    if flags & _INT8_FLAGS:
        precisions.append("int8")
    if flags & _BFLOAT16_FLAGS:
        precisions.append("bfloat16")
    return Device("the CPU", False, tuple(precisions))


def _cpu_flags() -> set[str]:
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return {"asimddp"}  # Every chip of Apple's has it.
    with suppress(OSError), Path("/proc/cpuinfo").open(encoding="utf-8") as lines:
        for line in lines:
            if line.startswith(("flags", "Features")):
                return set(line.split())
    return set()
