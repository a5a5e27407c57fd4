"""Calls the caller's callbacks, for each of the two clients."""

from collections.abc import Callable
from inspect import isawaitable
from typing import TypeVarTuple

Arguments = TypeVarTuple("Arguments")


def notify(callback: Callable[[*Arguments], object] | None, *arguments: *Arguments) -> None:
    if callback:
        callback(*arguments)


async def anotify(callback: Callable[[*Arguments], object] | None, *arguments: *Arguments) -> None:
    """Here the callback may be a coroutine function."""
    if callback:
        result = callback(*arguments)
        if isawaitable(result):
            await result
