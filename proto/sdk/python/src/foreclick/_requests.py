"""Turns keyword arguments, named as the CLI's options are, into messages."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from .v1 import automation_pb2 as pb
from .v1.types_pb2 import Action, Rect

Point = tuple[int, int]


class QueryOptions(TypedDict, total=False):
    ref: str | None
    role: str | None
    exact: bool
    app: str | None
    window: str | None
    hint_rect: Rect | None
    min_confidence: float | None
    max_candidates: int | None


class ActionOptions(TypedDict, total=False):
    action: str | None
    text: str | None
    key: str | None
    menu: str | None
    script: str | None
    to: str | None
    direction: Literal["up", "down", "left", "right"] | None
    amount: int | None
    at: Point | None
    to_at: Point | None
    to_window: str | None
    via: Sequence[Point] | None
    hold: str | None
    caret: Literal["before", "after"] | None
    occurrence: int | None


class DoOptions(QueryOptions, ActionOptions):
    pass


class WaitOptions(QueryOptions, total=False):
    gone: bool
    value: str | None
    timeout_secs: int | None


_FIELDS = {"role": "target_role", "app": "app_name", "window": "window_id", "action": "action_type"}


def _fields(options: Mapping[str, object], kind: type) -> dict[str, Any]:
    return {_FIELDS.get(name, name): options[name] for name in options if name in kind.__annotations__}


def _check(options: Mapping[str, object], kind: type) -> None:
    # A misspelt `app` would otherwise aim the action at the focused window.
    if unknown := options.keys() - kind.__annotations__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def query(instruction: str | None, options: Mapping[str, object], kind: type = QueryOptions) -> pb.Query:
    _check(options, kind)
    return pb.Query(instruction=instruction, **_fields(options, QueryOptions))


def action(options: Mapping[str, object], kind: type = ActionOptions) -> Action:
    _check(options, kind)
    fields = _fields(options, ActionOptions)
    for name in ["at", "to_at"]:
        fields[name] = numbers(fields.get(name))
    if via := fields.pop("via", None):
        fields["via"] = " ".join(numbers(point) or "" for point in via)
    return Action(**fields)


def numbers(given: Iterable[int] | None) -> str | None:
    """A point or a region, as the API writes it."""
    if given is None or isinstance(given, str):
        return given
    return ",".join(map(str, given))


def act(instruction: str | None, options: DoOptions) -> pb.ActRequest:
    return pb.ActRequest(query=query(instruction, options, DoOptions), action=action(options, DoOptions))


def wait(instruction: str | None, options: WaitOptions) -> pb.WaitRequest:
    condition = pb.Condition(
        gone=options.get("gone", False), value=options.get("value"), timeout_secs=options.get("timeout_secs")
    )
    return pb.WaitRequest(query=query(instruction, options, WaitOptions), condition=condition)


def step(
    instruction: str | None = None, *, may_do_nothing: bool = False, **options: Unpack[DoOptions]
) -> pb.Step:
    """A step of a plan that acts, as `do` does."""
    request = act(instruction, options)
    return pb.Step(query=request.query, action=request.action, may_do_nothing=may_do_nothing)


def wait_step(instruction: str | None = None, **options: Unpack[WaitOptions]) -> pb.Step:
    """A step of a plan that waits, as `wait` does."""
    request = wait(instruction, options)
    return pb.Step(query=request.query, wait=request.condition)
