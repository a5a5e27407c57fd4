"""Each Python client makes every call that the service has for clients, over each transport."""

import asyncio
from functools import partial
from inspect import isawaitable
from typing import Any
from unittest.mock import patch

from foreclick import AsyncClient, Client, step, wait_step

from rig import CLIENT_RPCS, Desktop, cli, until

APP = "mousepad"


async def result(returned: Any) -> Any:
    """What a method of either client gives."""
    return await returned if isawaitable(returned) else returned


async def first(stream: Any) -> Any:
    if hasattr(stream, "aclose"):
        item = await anext(stream)
        await stream.aclose()
    else:
        item = next(stream)
        stream.close()
    return item


class EveryRpc(Desktop):
    def test_each_client_reaches_each_over_each_transport(self) -> None:
        self.allow_a_shell()
        self.allow()
        self.allow_screenshots()
        kinds: list[tuple[Any, str]] = [(Client, "stream"), (AsyncClient, "astream")]
        for kind, method in kinds:
            for transport in ["grpc", "http"]:
                name = f"{kind.__name__} over {transport}"
                client = kind(transport=transport)
                sender = client._transport
                with self.subTest(name), patch.object(sender, method, wraps=getattr(sender, method)) as sent:
                    asyncio.run(self.read(client, "local" if transport == "grpc" else "python"))
                    asyncio.run(self.act(client, name))
                    until("the file to be saved", partial(self.holds, name))
                    asyncio.run(self.run_and_stop(client))
                    self.assertEqual({call.args[0] for call in sent.call_args_list}, CLIENT_RPCS)
                cli("resume")

    def holds(self, text: str) -> bool:
        return self.note.read_text() == text

    async def read(self, client: Any, identity: str) -> None:
        self.assertTrue((await result(client.status())).exec_available)
        self.assertTrue((await first(client.summaries())).exec_available)
        self.assertTrue((await result(client.doctor())).checks)
        self.assertEqual(await result(client.identity()), identity)
        self.assertEqual((await result(client.windows()))[0].app_name, APP)
        self.assertTrue((await result(client.screenshot(app=APP))).png.startswith(b"\x89PNG"))
        (file, *_) = (await result(client.find("File", app=APP))).candidates
        shot = await result(client.screenshot(control=file.element.ref, region=(2, 2, 9, 7), zoom=3))
        self.assertEqual((shot.region.x, shot.region.width, shot.zoom), (2, 9, 3))
        self.assertTrue((await result(client.survey(APP))).apps[0].running)
        self.assertTrue(await result(client.menu(app=APP)))
        self.assertTrue(await result(client.scripts(app=APP)))

    async def act(self, client: Any, text: str) -> None:
        """Leaves `text` in the file. Each way of acting adds a part of it."""
        scene = await result(client.scene(app=APP))
        (field,) = [element for element in scene.elements if element.role == "text_field"]
        await result(client.do_element(scene, field, action="set_value", text=text[0]))
        self.assertEqual((await result(client.read(ref=field.ref))).text, text[0])
        await result(client.do(ref=field.ref, at=(200, 100)))
        session = await result(client.propose(app=APP, role="text_field"))
        await result(session.highlight())
        await result(session.execute(await result(session.confirm(session.candidates[0], text=text[1]))))
        self.assertEqual((await result(session.show())).state, "executed")
        self.assertEqual((await first(session.events())).state, "proposed")
        await result((await result(client.propose(app=APP))).cancel())
        await result(client.do(app=APP, role="text_field", text=text[2:]))
        waited = await result(client.wait(app=APP, role="text_field", value=text))
        self.assertEqual(waited.element.value, text)
        await result(client.plan([wait_step("File", app=APP), step(app=APP, key="ctrl+s")]))

    async def run_and_stop(self, client: Any) -> None:
        ran = await result(
            client.run(
                ["sh", "-c", 'read line; echo "$TERM $(stty size) got $line"'],
                terminal=(80, 24),
                terminal_type="vt100",
                on_started=lambda run_id: client.feed(run_id, "안녕\n", resize=(50, 9)),
            )
        )
        self.assertIn("vt100 9 50 got 안녕", ran.stdout)
        self.assertTrue((await result(client.stop())).stopped)
