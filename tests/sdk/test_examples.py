"""The examples of docs/sdks.md, as they stand there, and the Node SDK's own tests."""

import os
import sys
import unittest
from unittest.mock import patch

from rig import CLIENT_RPCS, TEXT, WORK, Desktop

STATES = ["proposed", "highlighted", "confirmed", "executing", "executed"]


def example(name: str) -> list[str]:
    if name.endswith(".ts"):
        return ["node", str((WORK / "node-user" / name).with_suffix(".js"))]
    interpreter = [sys.executable] if name.endswith(".py") else ["bash", "-eu"]
    return [*interpreter, str(WORK / "examples" / name)]


class Examples(Desktop):
    def test_the_main_job_with_the_person_approving(self) -> None:
        for count, name in enumerate(["type_and_save_1.py", "type_and_save_2.ts"], 1):
            self.assertIn("ctrl+s", self.run_program(example(name), "approve", "approve").lower())
            self.assert_saved(TEXT * count)

    def test_sessions_and_events(self) -> None:
        self.allow()
        for count, name in enumerate(["a_session_and_its_events_1.py", "a_session_and_its_events_2.ts"], 1):
            self.assertEqual(self.run_program(example(name)).split(), STATES)
            self.assert_saved(TEXT * count)

    def test_denials_type_nothing_and_asyncio_does_the_main_job(self) -> None:
        for name in ["errors_1.py", "errors_2.ts"]:
            self.assertEqual(self.run_program(example(name), "deny"), "Denied. Input sent: none\n")
        self.allow()
        self.run_program(example("type_and_save_3.py"))
        self.assert_saved()

    def test_the_survey_and_commands(self) -> None:
        for name in ["the_survey_and_commands_1.py", "the_survey_and_commands_2.ts"]:
            self.assertRegex(self.run_program(example(name), "approve"), r"^mousepad R\d_.*\n0 Linux\n")

    def test_grpcurl(self) -> None:
        output = self.run_program(example("grpcurl_1.sh"))
        self.assertIn("foreclick.v1.AutomationService\n", output)
        self.assertIn('"role": "text_field"', output)

    def test_node_through_the_relay_that_windows_needs(self) -> None:
        with patch.dict(os.environ, FORECLICK_RELAY="foreclick"):
            self.test_node()

    def test_node(self) -> None:
        self.allow_a_shell()
        self.allow_screenshots()
        with patch.dict(os.environ, CLIENT_RPCS=" ".join(CLIENT_RPCS)):
            self.run_program(example("node.test.ts"))
        self.assert_saved()


class Page(unittest.TestCase):
    def test_every_example_is_run(self) -> None:
        with open(__file__, encoding="utf-8") as this:
            source = this.read()
        left = [file.name for file in (WORK / "examples").iterdir() if f'"{file.name}"' not in source]
        self.assertEqual([name for name in left if not name.startswith("install")], [])
