"""When the package is built, generates its messages and its blocking client."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import unasync
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Never the approver's.
PROTOS = ["foreclick/v1/automation.proto", "foreclick/v1/doors.proto", "foreclick/v1/types.proto"]

# Besides these, unasync drops `async` and `await`, and renames `__aenter__` and the like.
BLOCKING_NAMES = {
    "AsyncClient": "Client",
    "AsyncSession": "Session",
    "AsyncGenerator": "Generator",
    "aclosing": "closing",
    "anotify": "notify",
    "astream": "stream",
}
BLOCKING_HEADING = '"""The blocking client. It is generated from `_async_client.py`, so edit that file."""'


def generate_messages(proto_folder: Path, source: Path) -> None:
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=."]
    outputs = [f"--python_out={source}", f"--pyi_out={source}"]
    subprocess.run([*protoc, *outputs, *PROTOS], cwd=proto_folder, check=True)
    (source / "foreclick/v1/__init__.py").touch()


def generate_blocking_client(package: Path) -> None:
    original = package / "_async_client.py"
    with tempfile.TemporaryDirectory() as folder:
        unasync.unasync_files([str(original)], [unasync.Rule(str(package), folder, BLOCKING_NAMES)])
        _heading, code = Path(folder, original.name).read_text(encoding="utf-8").split("\n", 1)
    (package / "_client.py").write_text(f"{BLOCKING_HEADING}\n{code}", encoding="utf-8")


class Generate(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if (root / "PKG-INFO").exists():
            return  # An sdist holds the generated code, and no .proto.
        generate_messages(root.parents[1], root / "src")
        generate_blocking_client(root / "src/foreclick")
