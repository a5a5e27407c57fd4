"""Translates the gRPC messages to and from the JSON of the HTTP routes."""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

Fields = dict[str, Any]

# The verb, and the path under /api. The request's `session_id` or `run_id` takes the place of `{}`.
_ROUTES = {
    "GetStatus": ("GET", "automation/status"),
    "WatchSummary": ("GET", "stream"),
    "Diagnose": ("GET", "automation/doctor"),
    "Identify": ("GET", "automation/identity"),
    "ListWindows": ("GET", "automation/windows"),
    "GetScene": ("GET", "automation/scene"),
    "Screenshot": ("GET", "automation/screenshot"),
    "Read": ("POST", "automation/read"),
    "Find": ("POST", "automation/find"),
    "Wait": ("POST", "automation/wait"),
    "Stop": ("POST", "automation/stop"),
    "Survey": ("GET", "automation/survey"),
    "ListMenu": ("GET", "automation/menu"),
    "ListScripts": ("GET", "automation/scripts"),
    "Act": ("POST", "automation/act"),
    "ExecuteSceneAction": ("POST", "automation/execute-scene-action"),
    "RunPlan": ("POST", "automation/plan"),
    "Run": ("POST", "automation/run"),
    "FeedTerminal": ("POST", "automation/terminals/{}"),
    "Propose": ("POST", "automation/gui/sessions"),
    "Highlight": ("POST", "automation/gui/sessions/{}/highlight"),
    "Confirm": ("POST", "automation/gui/sessions/{}/confirm"),
    "Execute": ("POST", "automation/gui/sessions/{}/execute"),
    "GetSession": ("GET", "automation/gui/sessions/{}"),
    "CancelSession": ("DELETE", "automation/gui/sessions/{}"),
    "WatchSession": ("GET", "automation/gui/sessions/{}/events"),
}
_HEADERS = {"capability_token": "X-Gui-Session-Token", "after_event_id": "Last-Event-ID"}

# Where the body is one field of the response, and not the whole.
_BODY_FIELDS = {"GetScene": "scene", "Act": "finished", "WatchSession": "event"}


@dataclass(frozen=True)
class Request:
    verb: str
    path: str
    headers: dict[str, str]
    body: str | None


def request(method: str, message: Message) -> Request:
    verb, path = _ROUTES[method]
    fields = _flattened(MessageToDict(message, preserving_proto_field_name=True), "query")
    match method:
        case "Wait":
            fields = _flattened(fields, "condition")
        case "ExecuteSceneAction":
            fields = _flattened(fields, "action")
        case "RunPlan":
            fields["steps"] = [_flattened(step, "query", "action") for step in fields.get("steps", [])]
        case "Survey" if "apps" in fields:
            fields["apps"] = ",".join(fields["apps"])
        case "Run" if "terminal" in fields:
            path = "automation/terminals"
            fields["size"] = fields.pop("terminal")
        case "Run":
            fields.pop("terminal_type", None)
        case "FeedTerminal":
            fields["input"] = base64.b64decode(fields.get("input", "")).decode()
    path = "/api/" + path.format(quote(fields.pop("session_id", "") or fields.pop("run_id", ""), safe=""))
    headers = {header: fields.pop(name) for name, header in _HEADERS.items() if name in fields}
    if verb == "POST":
        return Request(verb, path, headers | {"Content-Type": "application/json"}, json.dumps(fields))
    query = urlencode({name: "true" if value is True else value for name, value in fields.items()})
    return Request(verb, f"{path}?{query}", headers, None)


def _flattened(fields: Fields, *names: str) -> Fields:
    """The same, with the fields of these inner messages moved to the top."""
    for name in names:
        fields |= fields.pop(name, {})
    return fields


def is_failure(body: Fields) -> bool:
    # A command that was cut short has an error too, beside its output.
    return "error" in body and "stdout" not in body


def responses(method: str, body: Fields) -> Iterator[Fields]:
    """The messages that gRPC would have sent for this body or event."""
    if method == "RunPlan":
        # A failure has them too.
        for step in body.get("steps", []):
            yield {"ran": step}
    elif is_failure(body):
        return
    elif method == "Run":
        yield from _run_updates(body)
    elif method in _BODY_FIELDS:
        yield {_BODY_FIELDS[method]: body}
    else:
        yield body


def _run_updates(body: Fields) -> Iterator[Fields]:
    match body:
        case {"started": run_id}:
            yield {"run_id": run_id}
        case {"output": output}:
            yield {"stdout": output}
        case {"ended": _}:
            yield body
        case _:
            # Without a terminal, the one body has all of the output and the result.
            for name in ["stdout", "stderr"]:
                if body[name]:
                    yield {name: base64.b64encode(body[name].encode()).decode()}
            yield {"ended": body}
