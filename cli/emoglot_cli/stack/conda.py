"""`python -m emoglot_cli.stack.conda SPEC PREFIX` installs one conda-forge package."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

import rattler


async def install(spec: str, prefix: Path) -> None:
    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=Path(downloads) / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, Path(downloads) / "packages", show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:
        sys.exit(str(error))
    os.sync()
