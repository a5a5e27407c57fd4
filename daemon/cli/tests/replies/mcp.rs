//! The MCP server, as a host sees it.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{
    samples::{failing_daemon, working_daemon},
    stand_in::StandIn,
};

struct Host {
    server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u32,
}

impl Host {
    fn connect(daemon: &StandIn) -> Self {
        let mut server =
            daemon.foreclick().arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut host = Self { server, replies, last_id: 0 };
        let client = json!({ "name": "test", "version": "1" });
        host.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        host.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        host
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        let _ = self.server.wait();
    }
}

fn transcript(daemon: &StandIn, calls: &[(&str, Value)]) -> String {
    let mut host = Host::connect(daemon);
    let mut transcript = String::new();
    for (tool, arguments) in calls {
        let reply = host.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        transcript += &format!("$ {tool} {arguments}\n{}", daemon.take_requests());
        let Some(result) = reply.get("result") else {
            transcript += &format!("{}\n\n", reply["error"]);
            continue;
        };
        for block in result["content"].as_array().unwrap() {
            transcript += &block["text"].as_str().map_or_else(|| block.to_string(), str::to_owned);
            transcript += "\n";
        }
        transcript += &format!("isError: {}\n\n", result["isError"]);
    }
    transcript
}

#[test]
fn tool_list() {
    let daemon = StandIn::start();
    let reply = Host::connect(&daemon).request("tools/list", json!({}));
    assert_snapshot!(format!("{:#}", reply["result"]["tools"]));
}

#[test]
fn reading() {
    let hint = json!({ "x": 1, "y": 2, "width": 3, "height": 4 });
    let calls = [
        ("windows", json!({})),
        ("scene", json!({ "app": "shop", "window": null, "ocr": null })),
        (
            "find",
            json!({ "instruction": "Save", "role": "button", "hint_rect": hint, "min_confidence": 0.5 }),
        ),
        ("wait", json!({ "instruction": "Save", "gone": true, "timeout_secs": 3 })),
        ("survey", json!({ "apps": ["shop", "gimp"] })),
        ("menu", json!({ "app": "shop" })),
        ("scripts", json!({ "window": "0x2a" })),
        ("screenshot", json!({})),
        ("read", json!({ "app": "shop" })),
    ];
    assert_snapshot!(transcript(&working_daemon(), &calls));
}

#[test]
fn acting() {
    let steps = json!([{ "key": "ctrl+s", "may_do_nothing": true }, { "window": "0x2b", "wait": {} }]);
    let calls = [
        ("act", json!({ "instruction": "이름", "action": "set_value", "text": "홍길동" })),
        ("plan", json!({ "app": "shop", "steps": steps })),
        ("run", json!({ "command": ["uname", "-s"], "cwd": "site", "timeout_secs": 5 })),
    ];
    assert_snapshot!(transcript(&working_daemon(), &calls));
}

#[test]
fn errors() {
    let calls = [
        ("act", json!({ "instruction": "Save" })),
        ("act", json!({ "instruction": "Name", "txet": "a" })),
        ("plan", json!({ "steps": [{ "key": "a" }, { "key": "b" }] })),
        ("plan", json!({ "steps": [{ "amount": -1 }] })),
        ("run", json!({ "command": ["yes"] })),
        ("windows", json!({})),
        ("approve", json!({})),
    ];
    assert_snapshot!(transcript(&failing_daemon(), &calls));
}
