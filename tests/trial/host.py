"""Gives a model the MCP server and one task at a time, and judges each by what its app has saved.

    packaging/private-desktop python3 tests/trial/host.py serve FOLDER [FIRST LAST]
    python3 tests/trial/host.py call FOLDER tools | next | TOOL [JSON]

`next` judges the task that is open and starts the one after it. FOLDER gets the pictures and log.jsonl.
"""

import atexit
import base64
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

CONFIG = """[exec]
enabled = true
[privacy]
screenshots = true
[[rule]]
app = "*"
decision = "allow"
risky = true
"""


class Server:
    """`foreclick mcp`, with a daemon of its own under which nothing asks."""

    def __init__(self):
        program = Path(os.environ["FORECLICK_PROGRAMS"], "foreclick")
        home = Path(os.environ["XDG_RUNTIME_DIR"], "foreclick")
        os.environ.update(FORECLICK_HOME=str(home), FORECLICK_WEB_BIND="127.0.0.1:0")
        subprocess.run([program, "setup", "--enable-exec"], check=True)
        (home / "config.toml").write_text(CONFIG)
        subprocess.run([program, "up"], check=True)
        atexit.register(subprocess.run, [program, "down"])
        self.process = subprocess.Popen([program, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        client = {"name": "trial", "version": "1"}
        self.greeting = self.request(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
        )
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, **params):
        self.send(id=time.monotonic_ns() % 10**12, method=method, params=params)
        reply = next(message for line in self.process.stdout if "id" in (message := json.loads(line)))
        return reply.get("result") or {"isError": True, "content": [{"text": json.dumps(reply["error"])}]}


class Trial:
    def __init__(self, folder, tasks):
        self.folder, self.left = folder, iter(tasks)
        self.server = Server()
        self.task = self.app = None

    def log(self, **entry):
        with (self.folder / "log.jsonl").open("a") as log:
            print(json.dumps({"task": self.task and self.task.name, **entry}), file=log)

    def next_task(self):
        if self.task:
            try:
                self.log(done=bool(self.task.is_done()))
            except OSError:
                self.log(done=False)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.app.pid, signal.SIGKILL)
            self.server.request("tools/call", name="wait", arguments={"gone": True, "timeout_secs": 5})
        self.task = next(self.left, None)
        if not self.task:
            return "There are no more tasks."
        subprocess.run(["bash", "-ec", self.task.setup], check=True)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.app = subprocess.Popen(self.task.command, shell=True, start_new_session=True, **quiet)
        self.server.request("tools/call", name="wait", arguments={"timeout_secs": 40})
        time.sleep(4)
        return f"The app is open. {self.task.text} Your home folder is {Path.home()}."

    def show(self, block):
        if "text" in block:
            return block["text"]
        picture = self.folder / f"{time.monotonic_ns()}.png"
        picture.write_bytes(base64.b64decode(block["data"]))
        return f"[The picture is in {picture}]"

    def answer(self, tool, arguments):
        if tool == "next":
            return self.next_task()
        if tool == "tools":
            tools = self.server.request("tools/list")["tools"]
            return "\n".join([self.server.greeting.get("instructions", ""), *map(json.dumps, tools)])
        result = self.server.request("tools/call", name=tool, arguments=arguments)
        text = "\n".join(map(self.show, result["content"]))
        self.log(tool=tool, arguments=arguments, error=result.get("isError", False), reply=text)
        return text


def serve(folder, first=1, last=None):
    from tasks import TASKS

    os.chdir(Path.home())
    trial = Trial(folder, TASKS[int(first) - 1 : last and int(last)])
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with socket.create_server(str(folder / "socket"), family=socket.AF_UNIX) as listener:
        while True:
            with listener.accept()[0] as caller:
                caller.sendall(trial.answer(*json.loads(caller.makefile().readline())).encode())


def call(folder, tool, arguments="{}"):
    request = json.dumps([tool, json.loads(arguments)])
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(str(folder / "socket"))
        host.sendall(request.encode() + b"\n")
        print(host.makefile().read())


if __name__ == "__main__":
    {"serve": serve, "call": call}[sys.argv[1]](Path(sys.argv[2]).resolve(), *sys.argv[3:])
