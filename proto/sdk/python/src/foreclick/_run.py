"""What a command has printed, gathered from its updates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ._error import broken, from_message
from .v1 import doors_pb2
from .v1.doors_pb2 import RunRequest, RunResponse

OnOutput = Callable[[str, bytes], object]
TerminalSize = tuple[int, int]
"""Columns and rows."""


@dataclass(frozen=True)
class Ran:
    """A command that ended by itself. Its output is masked, and bytes that are not UTF-8 are replaced."""

    exit_code: int
    stdout: str
    stderr: str
    elapsed_ms: int


def size(terminal: TerminalSize | None) -> doors_pb2.TerminalSize | None:
    if terminal is None:
        return None
    columns, rows = terminal
    return doors_pb2.TerminalSize(columns=columns, rows=rows)


def request(
    command: Sequence[str],
    cwd: str | None,
    timeout_secs: int | None,
    terminal: TerminalSize | None,
    terminal_type: str | None,
) -> RunRequest:
    if isinstance(command, str) or not command:
        raise TypeError("the command is a list of the program and its arguments, as there is no shell")
    return RunRequest(
        program=command[0],
        arguments=command[1:],
        folder=cwd,
        timeout_secs=timeout_secs,
        terminal=size(terminal),
        terminal_type=terminal_type,
    )


class Transcript:
    def __init__(self) -> None:
        self._streams = {"stdout": bytearray(), "stderr": bytearray()}
        self._last = RunResponse()

    def take(self, update: RunResponse) -> tuple[str, bytes] | None:
        """If it is output: its stream's name, and the bytes."""
        self._last = update
        name = update.WhichOneof("update")
        if name not in self._streams:
            return None
        self._streams[name] += getattr(update, name)
        return name, getattr(update, name)

    def result(self) -> Ran:
        if not self._last.HasField("ended"):
            raise broken("Run", "it ended early")
        ended = self._last.ended
        stdout, stderr = (stream.decode(errors="replace") for stream in self._streams.values())
        if ended.HasField("error"):
            error = from_message(ended.error)
            error.stdout, error.stderr = stdout, stderr
            raise error
        return Ran(ended.exit_code, stdout, stderr, ended.elapsed_ms)
