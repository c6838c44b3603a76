"""Which device a stage runs on, and how many cores it may keep busy."""

import contextlib
import math
import os
import re
from pathlib import Path

lazy import torch

from emoglot.errors import ModelError

# NVIDIA's driver, AMD's, and either under WSL.
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")


def pick_device(device: str = "auto") -> str:
    """Return "cpu" or a GPU that torch can use. With no GPU driver, torch is not imported."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise ModelError(f"{device!r} is not a device. Use auto, cpu, cuda, cuda:N or mps.")
    if device == "cpu" or (device == "auto" and not any(Path(p).exists() for p in _GPU_DRIVERS)):
        return "cpu"

    if device == "mps":
        if not torch.backends.mps.is_available():
            raise ModelError("This machine has no mps device. Use the device cpu or auto.")
        return device
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if device == "auto":
        return "cuda:0" if count else "cpu"
    index = int(device.partition(":")[2] or 0)
    if index >= count:
        raise ModelError(
            f"There is no device {device}: torch {torch.__version__} sees {count} GPUs. "
            "Check the driver and torch's build, or use the device cpu or auto."
        )
    return f"cuda:{index}"


def usable_cores(threads: int | None = None) -> int:
    """Return `threads` if given, else the cores that affinity and the cgroup's quota allow."""
    if threads is not None:
        return max(1, threads)
    affinity = getattr(os, "sched_getaffinity", None)  # macOS has none
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min([cores, *cgroup_quotas(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup"))])


def cgroup_quotas(mount: Path, membership: Path) -> list[int]:
    """Return the CPU quota, in whole cores, of each limited cgroup that holds this process."""
    try:
        groups = [Path(line.split(":", 2)[2][1:]) for line in membership.read_text().splitlines()]
    except OSError:
        return []
    quotas = []
    for group in {above for own in groups for above in (own, *own.parents)}:
        version_1 = [mount / "cpu" / group / f"cpu.cfs_{part}_us" for part in ("quota", "period")]
        for files in ([mount / group / "cpu.max"], version_1):
            with contextlib.suppress(OSError, ValueError):  # absent, or "max"
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return quotas
