"""Which device a stage runs on, and how many cores it may keep busy."""

import contextlib
import logging
import math
import os
import re
import warnings
from functools import cache
from pathlib import Path
lazy from concurrent.futures import ProcessPoolExecutor
lazy from multiprocessing import get_context

lazy import torch

from emoglot.errors import ModelError

# NVIDIA's driver, AMD's, and either under WSL.
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")


def pick_device(device: str = "auto") -> str:
    """Return "cpu" or a GPU that has just run a test calculation.

    `auto` takes the first GPU that works, or else logs why none does and takes the CPU. With no
    GPU driver, torch is not imported.
    """
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise ModelError(f"{device!r} is not a device. Use auto, cpu, cuda, cuda:N or mps.")
    if _is_surely_cpu(device):
        return "cpu"
    if device != "auto":
        named = "cuda:0" if device == "cuda" else device
        if fault := _fault(named):
            raise ModelError(f"The device {device} cannot be used: {fault} Use cpu or auto.")
        return named

    if (fault := _fault("cuda:0")) is None:
        return "cuda:0"
    with warnings.catch_warnings(action="ignore"):
        others = [f"cuda:{index}" for index in range(1, torch.cuda.device_count())]
    if working := next((gpu for gpu in others if _fault(gpu) is None), None):
        return working
    _warn_once(f"The models run on the CPU, as the GPU cannot be used: {fault}")
    return "cpu"


def pick_device_for_children(device: str) -> str:
    """As `pick_device`, but in a process of its own, since a test keeps some GPU memory."""
    if _is_surely_cpu(device):
        return "cpu"
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(pick_device, device).result()


def _is_surely_cpu(device: str) -> bool:
    return device == "cpu" or (device == "auto" and not any(Path(p).exists() for p in _GPU_DRIVERS))


def _fault(device: str) -> str | None:
    """Return why torch cannot compute on a device, or None if it can.

    torch also lists a GPU that its build has no code for, so only a calculation can tell.
    """
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            matrix = torch.ones(8, 8, dtype=torch.float16, device=device)
            (matrix @ matrix).softmax(0).sum().item()
        except Exception as error:  # its type depends on the build and the driver
            # A warning, as about an old driver, says more than the error that follows it.
            cause = str(warned[0].message if warned else error).strip().partition("\n")[0]
            return f'torch {torch.__version__} says "{cause.rstrip(".")}".'
    return None


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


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
