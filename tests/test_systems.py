import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from emoglot.systems import SUPPORTED
from emoglot_cli.main import main

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("system", "machine", "release", "cause"),
    [
        ("Linux", "x86_64", "2.28", None),
        ("Linux", "aarch64", "2.41", None),
        ("Darwin", "arm64", "14.0", None),
        ("Darwin", "arm64", "26.1.1", None),
        ("Darwin", "arm64", "13.7.2", "macOS 13.7.2"),
        ("Darwin", "x86_64", "15.1", "Intel Macs"),
        ("Linux", "x86_64", "2.17", "glibc 2.17"),
        ("Linux", "x86_64", "", "Alpine"),
        ("Linux", "armv7l", "2.36", "armv7l"),
        ("Windows", "AMD64", "", "WSL"),
    ],
)
def test_a_command_refuses_an_unsupported_system(monkeypatch, system, machine, release, cause):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (release, ("", "", ""), machine))
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc" if release else "musl", release))
    result = CliRunner().invoke(main, ["read", str(ROOT / "examples/posts.csv"), "--limit=1"])
    if cause:
        assert (result.exit_code, cause in result.stderr, SUPPORTED in result.stderr) == (1, 1, 1)
    else:
        assert result.exit_code == 0


def test_make_install_refuses_one_before_it_makes_anything(tmp_path):
    (tmp_path / "emoglot").mkdir()
    for name in ".python-version", "emoglot/systems.py":
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "sitecustomize.py").write_text("import platform; platform.system = lambda: 'Haiku'")
    made = subprocess.run(
        [ROOT / "scripts/make-environment", sys.executable],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (made.returncode, made.stderr) == (1, f"torch has no build for Haiku. {SUPPORTED}\n")
    assert not (tmp_path / ".venv").exists()
