"""The installed wheel, over gRPC and over the HTTP that it uses on Windows."""

import asyncio
import os
import signal
import sys
import tempfile
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal
from unittest.mock import patch

from foreclick import AsyncClient, Client, ForeclickError, step, wait_step
from foreclick._home import run_folder

from rig import TEXT, Desktop, answer, cli, is_asking, until

APP = "mousepad"
TRANSPORTS: list[Literal["grpc", "http"]] = ["grpc", "http"]


@contextmanager
def fails(reason: str, dispatched: str | None = None) -> Iterator[list[ForeclickError]]:
    caught: list[ForeclickError] = []
    try:
        yield caught
    except ForeclickError as error:
        assert (error.reason, error.dispatched) == (reason, dispatched), (error, error.dispatched)
        assert error.message and error.hint
        caught.append(error)
    assert caught, f"no {reason}"


class Both(Desktop):
    def test_a_desktop_for_agents(self) -> None:
        cli("desktop", "start", "work")
        self.addCleanup(cli, "desktop", "stop", "work", "--force")
        for transport in TRANSPORTS:
            with self.subTest(transport), patch.dict(os.environ, FORECLICK_DESKTOP="work"):
                self.assertEqual(Client(transport=transport).windows(), [])
                self.assertEqual(Client(transport=transport, desktop="main").windows()[0].app_name, APP)
                with fails("not_found", "none"):
                    Client(transport=transport, desktop="other").do(key="a")
                for name in ["", "업무"]:
                    with fails("bad_request"):
                        Client(transport=transport, desktop=name).windows()

    def test_reading_and_refusals(self) -> None:
        self.allow()
        for transport in TRANSPORTS:
            with self.subTest(transport):
                client = Client(transport=transport)
                self.assertTrue(client.status().exec_available)
                self.assertEqual([window.app_name for window in client.windows()], [APP])
                scene = client.scene(app=APP, fresh=True)
                self.assertEqual(client.scene(since=scene.scene_id).since, scene.scene_id)
                self.assertEqual(client.find("File", app=APP).candidates[0].element.label, "File")
                with fails("ambiguous", "none") as caught:
                    client.do(app=APP, role="menu_item", max_candidates=1)
                self.assertGreater(len(caught[0].candidates), 1)
                with fails("no_match", "none"):
                    client.do("Launch the rocket", app=APP)
                with fails("limit_exceeded"):
                    client.find("x" * 300_000, app=APP)
                with fails("unauthorized"), patch.dict(os.environ, FORECLICK_TOKEN="wrong"):
                    Client(transport=transport).status()
                with patch.dict(os.environ, FORECLICK_TOKEN=""):
                    Client(transport=transport).status()
                with client.propose(app=APP, role="text_field") as session, fails("wrong_state"):
                    session.confirm(session.candidates[0], text="x")
                self.assertEqual([event.state for event in session.events(after=1)], ["cancelled"])
                self.assertEqual(client.status().active_sessions, 0)
        for transport in TRANSPORTS:
            self.assertTrue(Client(transport=transport).stop().stopped)
            with fails("stopped", "none"):
                Client(transport=transport).do(app=APP, role="text_field", text="x")
            cli("resume")

    def test_asyncio_withdraws_a_question_and_follows_a_session(self) -> None:
        async def withdraw(client: AsyncClient) -> None:
            doing = asyncio.create_task(client.do(app=APP, role="text_field", text="never"))
            await asyncio.to_thread(until, "the question", is_asking)
            doing.cancel()
            await asyncio.to_thread(until, "its end", lambda: cli("status")["active_sessions"] == 0)
            self.assertFalse((await client.status()).approval_pending)

        async def follow(client: AsyncClient) -> None:
            async with await client.propose(app=APP, role="text_field") as session:
                events = session.events()
                self.assertEqual((await anext(events)).state, "proposed")
                await session.highlight()
                self.assertEqual((await anext(events)).state, "highlighted")
                await session.execute(await session.confirm(session.candidates[0], text=TEXT))
                self.assertEqual([event.state async for event in events][-1], "executed")
            await client.do(app=APP, key="ctrl+s")

        for transport in TRANSPORTS:
            asyncio.run(withdraw(AsyncClient(transport=transport)))
        self.allow()
        for count, transport in enumerate(TRANSPORTS, 1):
            asyncio.run(follow(AsyncClient(transport=transport)))
            self.assert_saved(TEXT * count)

    def test_the_survey_menus_scripts_and_commands(self) -> None:
        self.allow_a_shell()
        self.allow()
        for count, transport in enumerate(TRANSPORTS, 1):
            client, other = Client(transport=transport), AsyncClient(transport=transport)
            for survey in client.survey(APP, "gimp"), asyncio.run(other.survey(APP, "gimp")):
                self.assertEqual([app.running for app in survey.apps], [True, False])
            for menu in client.menu(app=APP), asyncio.run(other.menu(app=APP)):
                self.assertIn("File > Save", [command.path for command in menu])
            for scripts in client.scripts(app=APP), asyncio.run(other.scripts(app=APP)):
                self.assertIn("win.file.save", [script.name for script in scripts])
            client.do(app=APP, role="text_field", text=TEXT)
            client.do(app=APP, script="win.file.save")
            self.assert_saved(TEXT * count)

            ran = client.run(["sh", "-c", r'pwd; printf "$0\377" >&2; exit 7', TEXT], cwd="inner")
            self.assertEqual((ran.exit_code, ran.stderr), (7, TEXT + "\ufffd"))
            self.assertEqual(ran.stdout, f"{self.home}/work/inner\n")
            printed: dict[str, bytes] = {}
            ran = asyncio.run(other.run(["sh", "-c", "echo hi"], on_output=printed.__setitem__))
            self.assertEqual((ran.exit_code, printed), (0, {"stdout": b"hi\n"}))
            with fails("limit_exceeded") as caught:
                client.run(["sh", "-c", "yes"])
            self.assertEqual(caught[0].stdout, "y\n" * 512)
            with fails("policy_denied", "none"):
                client.run(["pwd"])

    def test_a_daemon_that_dies_and_comes_back(self) -> None:
        for transport in TRANSPORTS:
            client = Client(transport=transport)
            pid = client.status().pid
            events = client.propose(app=APP).events()
            next(events)
            with ThreadPoolExecutor() as pool:
                doing = pool.submit(client.do, app=APP, role="text_field", text="never")
                until("the question", is_asking)
                os.kill(pid, signal.SIGKILL)
            with fails("daemon_unreachable", "unknown"):
                doing.result()
            with fails("daemon_unreachable"):
                list(events)
            cli("up")
            self.assertEqual(client.status().active_sessions, 0)

    def test_plans_and_waits(self) -> None:
        self.allow()
        for count, transport in enumerate(TRANSPORTS, 1):
            client = Client(transport=transport)
            with fails("wait_timeout"):
                client.wait("Rocket", app=APP, timeout_secs=0)
            ran: list[object] = []
            steps = [
                step(app=APP, role="text_field", text=TEXT),
                wait_step("Rocket", app=APP, timeout_secs=0),
            ]
            with self.assertRaises(ForeclickError) as caught:
                client.plan(steps, on_step=ran.append)
            self.assertEqual(
                (caught.exception.reason, caught.exception.step, len(ran)), ("wait_timeout", 2, 1)
            )
            steps = [wait_step(app=APP, role="text_field", value=TEXT * count), step(app=APP, key="ctrl+s")]
            results = asyncio.run(AsyncClient(transport=transport).plan(steps))
            self.assertEqual([result.step for result in results], [1, 2])
            self.assert_saved(TEXT * count)


class Http(Desktop):
    def test_the_main_job_after_a_denial(self) -> None:
        client = Client(transport="http")
        with ThreadPoolExecutor() as pool:
            denying = pool.submit(answer, "deny")
            with fails("approval_denied", "none"):
                client.do(app=APP, role="text_field", text="never")
            denying.result()
        self.allow()
        self.assertEqual(client.do(app=APP, role="text_field", text=TEXT).result.effect, "verified")
        client.do(app=APP, menu="File > Save")
        self.assert_saved()
        self.assertTrue(client.do(app=APP, action="activate_window").outcome.succeeded)

    def test_its_token(self) -> None:
        client = Client(transport="http")
        client.status()
        kept = self.home / "run/python.token"
        self.assertEqual(kept.stat().st_mode & 0o777, 0o600)
        cli("token", "python", "--revoke")
        with fails("unauthorized") as caught:
            Client(transport="http").status()
        self.assertIn(str(kept), caught[0].hint)
        kept.unlink()
        client.status()

        # What a plane that was killed leaves behind.
        (entry,) = (self.home / "run/planes").glob("*.plane")
        entry.unlink()
        entry.touch()
        self.addCleanup(os.kill, int(entry.with_suffix(".address").read_text().split()[2]), signal.SIGTERM)
        with fails("daemon_unreachable"):
            client.status()


class NoDaemon(unittest.TestCase):
    def setUp(self) -> None:
        self.home = self.enterContext(tempfile.TemporaryDirectory())

    def test_it_is_unreachable(self) -> None:
        for transport in TRANSPORTS:
            with fails("daemon_unreachable", "none") as caught:
                Client(home=self.home, transport=transport).do(key="ctrl+s")
            self.assertIn("foreclick up", caught[0].hint)
            with fails("daemon_unreachable"):
                asyncio.run(AsyncClient(home=self.home, transport=transport).status())

    def test_mistakes_are_refused_before_any_call(self) -> None:
        misspelt: dict[str, Any] = {"ap": APP}
        with self.assertRaisesRegex(TypeError, "'ap'"):
            Client(home=self.home).do(**misspelt)
        with self.assertRaisesRegex(TypeError, "no shell"):
            Client(home=self.home).run("echo hi")
        with fails("unauthorized"):
            Client(home=self.home, token="a\nb")

    def test_the_usual_folders(self) -> None:
        for platform, has_runtime, expected in [
            ("linux", True, f"/run/user/{os.geteuid()}/foreclick"),
            ("linux", False, "/h/.local/state/foreclick/run"),
            ("darwin", False, "/h/Library/Application Support/foreclick/run"),
            ("win32", False, "/local/foreclick/run"),
        ]:
            environment = {
                "HOME": "/h",
                "FORECLICK_HOME": "",
                "XDG_STATE_HOME": "x",
                "LOCALAPPDATA": "/local",
            }
            with (
                patch.dict(os.environ, environment),
                patch.object(sys, "platform", platform),
                patch.object(Path, "is_dir", return_value=has_runtime),
            ):
                self.assertEqual(run_folder(None), Path(expected))

    def test_the_approver_is_left_out(self) -> None:
        self.assertIsNone(find_spec("foreclick.v1.approver_pb2"))
