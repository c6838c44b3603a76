"""The systems that emoglot runs on: those that torch and CTranslate2 have wheels for, bar Windows.

The installers run this file before anything is installed, so it imports nothing of emoglot's.
"""

import platform
import sys

SUPPORTED = (
    "emoglot runs on Linux with glibc 2.28 or later (x86-64 or ARM64), and on macOS 14 or later "
    "with Apple silicon."
)


def refusal() -> str | None:
    """Return why emoglot cannot run on this system, or None if it can."""
    cause = _cause()
    return cause and f"{cause} {SUPPORTED}"


def _cause() -> str | None:
    system, machine = platform.system(), platform.machine()
    if system == "Darwin":
        if machine != "arm64":
            return "torch has no build for Intel Macs, or for an Intel Python under Rosetta."
        release = platform.mac_ver()[0]
        return f"torch has no build for macOS {release}." if _older(release, (14,)) else None
    if system == "Windows":
        return "Windows lacks the sockets and file locks that emoglot needs: use WSL."
    if system != "Linux":
        return f"torch has no build for {system}."
    if machine not in ("x86_64", "aarch64"):
        return f"torch has no build for {machine} processors."
    if sys.maxsize < 2**32:
        return "torch has no build for a 32-bit Python."
    library, release = platform.libc_ver()
    if library != "glibc":
        return "torch has no build for a Linux without glibc, such as Alpine."
    return f"torch has no build for glibc {release}." if _older(release, (2, 28)) else None


def _older(release: str, least: tuple[int, ...]) -> bool:
    numbers = tuple(int(part) for part in release.split(".") if part.isdecimal())
    return () < numbers < least


if __name__ == "__main__":
    sys.exit(refusal())
