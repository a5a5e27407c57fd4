"""Installs the packages that follow the folder on the command line. `tests/conda-forge` runs it."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str, *wanted: str) -> None:
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


asyncio.run(main(*sys.argv[1:]))
