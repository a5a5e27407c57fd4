"""The asyncio client. The build makes the blocking one of it, so its other docstrings must fit both."""

from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from contextlib import aclosing, suppress
from typing import Self, TypeVar, Unpack

from google.protobuf.message import Message

from . import _requests, _run
from ._callbacks import anotify
from ._error import ForeclickError
from ._requests import ActionOptions, DoOptions, QueryOptions, WaitOptions
from ._transport import Connected, Transport
from .v1 import automation_pb2 as pb
from .v1 import doors_pb2
from .v1.types_pb2 import Approval, Candidate, Element, Scene, SessionEvent, Ticket, Window
from .v1.types_pb2 import Session as SessionMessage

Response = TypeVar("Response", bound=Message)


async def _call(transport: Transport, method: str, request: Message, kind: type[Response]) -> Response:
    (response,) = [response async for response in transport.astream(method, request, kind)]
    return response


class AsyncClient(Connected):
    """The agent's side of Foreclick. A failed call raises `ForeclickError`, and none is retried."""

    async def status(self) -> pb.GetStatusResponse:
        """Whether an action could run now."""
        return await _call(self._transport, "GetStatus", pb.GetStatusRequest(), pb.GetStatusResponse)

    async def summaries(self) -> AsyncGenerator[pb.WatchSummaryResponse, None]:
        """How things stand, now and after each change. It never ends by itself."""
        request = pb.WatchSummaryRequest()
        stream = self._transport.astream("WatchSummary", request, pb.WatchSummaryResponse)
        async with aclosing(stream) as summaries:
            async for summary in summaries:
                yield summary

    async def doctor(self) -> pb.DiagnoseResponse:
        """Checks each thing that the daemon depends on."""
        return await _call(self._transport, "Diagnose", pb.DiagnoseRequest(), pb.DiagnoseResponse)

    async def identity(self) -> str:
        """The name of this client in questions, grants and the audit record."""
        return (await _call(self._transport, "Identify", pb.IdentifyRequest(), pb.IdentifyResponse)).client

    async def windows(self) -> list[Window]:
        """The top-level windows, most recently focused first."""
        listed = await _call(self._transport, "ListWindows", pb.ListWindowsRequest(), pb.ListWindowsResponse)
        return list(listed.windows)

    async def scene(
        self,
        *,
        app: str | None = None,
        window: str | None = None,
        fresh: bool = False,
        ocr: bool = False,
        since: str | None = None,
    ) -> Scene:
        """Reads one window."""
        request = pb.GetSceneRequest(app_name=app, window_id=window, fresh=fresh, ocr=ocr, since=since)
        return (await _call(self._transport, "GetScene", request, pb.GetSceneResponse)).scene

    async def read(
        self,
        instruction: str | None = None,
        *,
        ref: str | None = None,
        role: str | None = None,
        app: str | None = None,
        window: str | None = None,
        range: str | None = None,
        cursor: str | None = None,
    ) -> pb.ReadResponse:
        """A text whole, as Markdown. If it has a `next`, give that as the `cursor` for the rest."""
        query = _requests.query(instruction, {"ref": ref, "role": role, "app": app, "window": window})
        request = pb.ReadRequest(query=query, range=range, cursor=cursor)
        return await _call(self._transport, "Read", request, pb.ReadResponse)

    async def screenshot(
        self,
        *,
        app: str | None = None,
        window: str | None = None,
        control: str | None = None,
        region: tuple[int, int, int, int] | None = None,
        zoom: int | None = None,
        marks: bool = False,
    ) -> pb.ScreenshotResponse:
        """A window or a control as a PNG, with its sensitive regions blanked. The person may be asked."""
        request = pb.ScreenshotRequest(
            app_name=app,
            window_id=window,
            control=control,
            region=_requests.numbers(region),
            zoom=zoom,
            marks=marks,
        )
        return await _call(self._transport, "Screenshot", request, pb.ScreenshotResponse)

    async def find(self, instruction: str | None = None, **options: Unpack[QueryOptions]) -> pb.FindResponse:
        """Ranks one window's controls."""
        request = pb.FindRequest(query=_requests.query(instruction, options))
        return await _call(self._transport, "Find", request, pb.FindResponse)

    async def wait(self, instruction: str | None = None, **options: Unpack[WaitOptions]) -> pb.WaitResponse:
        """Returns once something is there, has gone or has a value."""
        return await _call(self._transport, "Wait", _requests.wait(instruction, options), pb.WaitResponse)

    async def survey(self, *apps: str) -> doors_pb2.SurveyResponse:
        """Measures how these apps can be controlled, or else every app that has a window."""
        return await _call(
            self._transport, "Survey", doors_pb2.SurveyRequest(apps=apps), doors_pb2.SurveyResponse
        )

    async def menu(self, *, app: str | None = None, window: str | None = None) -> list[doors_pb2.MenuCommand]:
        """An app's menu commands, for `do(menu=…)`. The app needs no window."""
        request = doors_pb2.ListMenuRequest(app_name=app, window_id=window)
        listed = await _call(self._transport, "ListMenu", request, doors_pb2.ListMenuResponse)
        return list(listed.commands)

    async def scripts(self, *, app: str | None = None, window: str | None = None) -> list[doors_pb2.Script]:
        """What an app exports to be called by name, for `do(script=…)`."""
        request = doors_pb2.ListScriptsRequest(app_name=app, window_id=window)
        listed = await _call(self._transport, "ListScripts", request, doors_pb2.ListScriptsResponse)
        return list(listed.scripts)

    async def do(
        self,
        instruction: str | None = None,
        *,
        on_waiting: Callable[[Approval], object] | None = None,
        **options: Unpack[DoOptions],
    ) -> pb.ExecuteResponse:
        """Finds, highlights, asks, acts and verifies. `on_waiting` is told of each question to the person."""
        request = _requests.act(instruction, options)
        finished = pb.ExecuteResponse()
        async with aclosing(self._transport.astream("Act", request, pb.ActResponse)) as updates:
            async for update in updates:
                if update.HasField("finished"):
                    finished = update.finished
                elif update.HasField("waiting"):
                    await anotify(on_waiting, update.waiting)
        return finished

    async def do_element(
        self, scene: Scene, element: Element, **options: Unpack[ActionOptions]
    ) -> pb.ExecuteSceneActionResponse:
        """As `do`, on an element of a scene that this client has read in the last 15 minutes."""
        request = pb.ExecuteSceneActionRequest(
            scene_id=scene.scene_id, element_id=element.element_id, action=_requests.action(options)
        )
        return await _call(self._transport, "ExecuteSceneAction", request, pb.ExecuteSceneActionResponse)

    async def plan(
        self,
        steps: Iterable[pb.Step],
        *,
        on_waiting: Callable[[Approval], object] | None = None,
        on_step: Callable[[pb.StepResult], object] | None = None,
    ) -> list[pb.StepResult]:
        """Runs several `step`s and `wait_step`s under one approval."""
        request = pb.RunPlanRequest(steps=steps)
        results = []
        async with aclosing(self._transport.astream("RunPlan", request, pb.RunPlanResponse)) as updates:
            async for update in updates:
                if update.HasField("ran"):
                    results.append(update.ran)
                    await anotify(on_step, update.ran)
                elif update.HasField("waiting"):
                    await anotify(on_waiting, update.waiting)
        return results

    async def run(
        self,
        command: Sequence[str],
        *,
        cwd: str | None = None,
        timeout_secs: int | None = None,
        terminal: _run.TerminalSize | None = None,
        terminal_type: str | None = None,
        on_waiting: Callable[[Approval], object] | None = None,
        on_started: Callable[[str], object] | None = None,
        on_output: _run.OnOutput | None = None,
    ) -> _run.Ran:
        """Runs an allowed program. `on_output` gets "stdout" or "stderr", and the bytes.

        It has no input unless `terminal` gives the columns and rows of one. Then `on_started` gets the id
        that `feed` takes.
        """
        request = _run.request(command, cwd, timeout_secs, terminal, terminal_type)
        transcript = _run.Transcript()
        async with aclosing(self._transport.astream("Run", request, doors_pb2.RunResponse)) as updates:
            async for update in updates:
                if output := transcript.take(update):
                    await anotify(on_output, *output)
                elif update.HasField("waiting"):
                    await anotify(on_waiting, update.waiting)
                elif update.HasField("run_id") and terminal:
                    await anotify(on_started, update.run_id)
        return transcript.result()

    async def feed(self, run_id: str, text: str = "", *, resize: _run.TerminalSize | None = None) -> None:
        """Types into the terminal of a program that this client runs, or gives it new columns and rows."""
        request = doors_pb2.FeedTerminalRequest(run_id=run_id, input=text.encode(), resize=_run.size(resize))
        await _call(self._transport, "FeedTerminal", request, doors_pb2.FeedTerminalResponse)

    async def propose(
        self,
        instruction: str | None = None,
        *,
        focused_element: bool = False,
        ttl_secs: int | None = None,
        **options: Unpack[QueryOptions],
    ) -> "AsyncSession":
        """Ranks candidates, and starts a session on them."""
        query = _requests.query(instruction, options)
        request = pb.ProposeRequest(query=query, focused_element=focused_element, session_ttl_secs=ttl_secs)
        return AsyncSession(
            self._transport, await _call(self._transport, "Propose", request, pb.ProposeResponse)
        )

    async def stop(self) -> pb.StopResponse:
        """Halts input, and refuses every action until the person resumes."""
        return await _call(self._transport, "Stop", pb.StopRequest(), pb.StopResponse)


class AsyncSession:
    """One action, step by step. As a context manager, it is cancelled on exit unless it has ended."""

    def __init__(self, transport: Transport, proposed: pb.ProposeResponse) -> None:
        self.id = proposed.session.session_id
        self.scene = proposed.session.scene
        self.candidates = list(proposed.session.candidates)
        self._transport = transport
        self._token = proposed.capability_token
        self._has_ended = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if not self._has_ended:
            with suppress(ForeclickError):
                await self.cancel()

    async def highlight(self, *candidates: Candidate) -> None:
        """Outlines these candidates, or else every eligible one."""
        ids = [candidate.candidate_id for candidate in candidates]
        request = pb.HighlightRequest(session_id=self.id, capability_token=self._token, candidate_ids=ids)
        await _call(self._transport, "Highlight", request, pb.HighlightResponse)

    async def confirm(
        self, candidate: Candidate, *, ttl_secs: int | None = None, **options: Unpack[ActionOptions]
    ) -> Ticket:
        """Waits for a rule, a grant or the person to say yes."""
        request = pb.ConfirmRequest(
            session_id=self.id,
            capability_token=self._token,
            candidate_id=candidate.candidate_id,
            action=_requests.action(options),
            ticket_ttl_secs=ttl_secs,
        )
        return (await _call(self._transport, "Confirm", request, pb.ConfirmResponse)).ticket

    async def execute(self, ticket: Ticket) -> pb.ExecuteResponse:
        """Spends the ticket, checks the target again, acts and verifies."""
        request = pb.ExecuteRequest(session_id=self.id, capability_token=self._token, ticket=ticket)
        executed = await _call(self._transport, "Execute", request, pb.ExecuteResponse)
        self._has_ended = True
        return executed

    async def show(self) -> SessionMessage:
        """The session as it stands, also for a while after it has ended."""
        request = pb.GetSessionRequest(session_id=self.id, capability_token=self._token)
        return (await _call(self._transport, "GetSession", request, pb.GetSessionResponse)).session

    async def cancel(self) -> None:
        """Ends the session, if it has not begun to execute."""
        request = pb.CancelSessionRequest(session_id=self.id, capability_token=self._token)
        await _call(self._transport, "CancelSession", request, pb.CancelSessionResponse)
        self._has_ended = True

    async def events(self, after: int = 0) -> AsyncGenerator[SessionEvent, None]:
        """Replays the events after the one with that id, then follows them until the session ends."""
        request = pb.WatchSessionRequest(
            session_id=self.id, capability_token=self._token, after_event_id=after
        )
        async with aclosing(
            self._transport.astream("WatchSession", request, pb.WatchSessionResponse)
        ) as updates:
            async for update in updates:
                yield update.event
