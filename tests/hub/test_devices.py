import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
import torch

from emoglot import settings
from emoglot.errors import ModelError
from emoglot.exports import Tally
from emoglot.hub import devices
from emoglot.hub.devices import cgroup_quotas, pick_device, usable_cores
from emoglot_cli.labelling import explain_unused_gpu
from emoglot_cli.stack.connection import Stack
from emoglot_workers import launch

NO_CODE = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def gpus(monkeypatch):
    """Stand-ins for CUDA devices: each is the error that using it raises, or None if it works."""
    listed, ones = [], torch.ones

    def on_gpu(*shape, device, **options):
        if isinstance(fault := listed[torch.device(device).index], Warning):
            warnings.warn(fault, stacklevel=1)
        if fault:
            raise RuntimeError(f"{NO_CODE}\nCompile with TORCH_USE_CUDA_DSA")
        return ones(*shape, **options)

    monkeypatch.setattr(devices, "_GPU_DRIVERS", [os.devnull])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(listed))
    monkeypatch.setattr(torch, "ones", on_gpu)
    return listed


@pytest.mark.parametrize(
    ("fault", "reason"),
    [(RuntimeError(), NO_CODE), (UserWarning("The driver is too old."), "The driver is too old")],
)
def test_auto_leaves_a_gpu_that_torch_cannot_use_and_says_why(gpus, caplog, fault, reason):
    gpus.append(fault)
    assert pick_device("auto") == pick_device("auto") == "cpu"
    (said,) = caplog.messages
    assert f'"{reason}"' in said
    with pytest.raises(ModelError, match=reason):
        pick_device("cuda")


def test_label_gives_the_reason_when_its_workers_left_the_gpu(gpus, caplog):
    gpus.append(UserWarning("This card is too old."))
    tally = Tally(precisions={"encoder": {"cpu int8": 5}})
    explain_unused_gpu(Stack(None, None), tally)  # the workers are on other machines
    assert not caplog.messages
    explain_unused_gpu(Stack(None, Mock()), tally)
    assert "This card is too old" in caplog.text


def test_auto_takes_the_first_gpu_that_works(gpus, caplog):
    gpus += [RuntimeError(), None, None]
    assert (pick_device("auto"), pick_device("cuda:2")) == ("cuda:1", "cuda:2")
    assert not caplog.messages


@pytest.mark.parametrize(
    ("stage", "asked", "given"),
    [("classify", "auto", "cpu"), ("classify", "cuda", "cuda:0"), ("embed", "auto", "cuda:0")],
)
def test_the_classify_pool_takes_a_gpu_only_if_one_is_named(gpus, monkeypatch, stage, asked, given):
    gpus.append(None)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    # A new process would not have the stand-ins.
    monkeypatch.setattr(devices, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor())
    monkeypatch.setattr(launch, "presence", Mock())
    monkeypatch.setattr(launch, "app", Mock())
    with pytest.raises(SystemExit):
        launch.run_pool(stage, asked, None, None)
    assert settings.device() == given


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "max 100000"}, []),
        ({"cpu.max": "150000 100000"}, [2]),
        ({"jobs/cpu.max": "400000 100000", "jobs/7/cpu.max": "max 100000"}, [4]),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, [3]),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
    ],
)
def test_container_quota_limits_the_cores(tmp_path, files, cores):
    for name, text in (files | {"membership": "0::/jobs/7\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroup_quotas(tmp_path, tmp_path / "membership") == cores


def test_threads_override_the_cores():
    assert usable_cores(3) == 3
    assert 1 <= usable_cores() <= os.cpu_count()


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_device_that_is_not_there_is_refused(device):
    with pytest.raises(ModelError, match="cpu"):
        pick_device(device)
