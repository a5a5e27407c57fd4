//! The HTTP API, on a real app.

use std::process::Command;

use base64::{Engine, engine::general_purpose::STANDARD};
use prost::Message;
use prost_types::FileDescriptorSet;
use rig::*;
use serde_json::{Value, json};

use crate::{NOTHING, service::headless};

const ONE_SHOT: &str = "/api/automation/execute-scene-action";

/// The calls that have no route, and why.
const PROXY_RPCS: [(&str, &str); 1] =
    [("AdmitPeer", "the control plane asks it whether to serve a caller at some address")];

pub fn click_on(session: &Value) -> Value {
    json!({ "candidate_id": session["candidates"][0]["element"]["element_id"], "action": { "action_type": "click" } })
}

/// The body of a one-shot click on the first element with this label.
pub fn one_shot(http: &Http, stage: &Stage, label: &str) -> Value {
    let scene = http.call(&format!("GET /api/automation/scene?window_id={}", stage.app.window_id())).ok();
    let element =
        scene["elements"].as_array().unwrap().iter().find(|element| element["label"] == label).unwrap();
    json!({ "scene_id": scene["scene_id"], "element_id": element["element_id"], "action_type": "click" })
}

fn names(events: &mut Line) -> Vec<String> {
    let name =
        |event: Value| format!("{} {}", event["id"].as_str().unwrap(), event["event"].as_str().unwrap());
    events.events().map(name).collect()
}

#[test]
fn every_call_for_clients_has_a_route_of_its_name() {
    let foreclick = headless();
    let document = foreclick.http().call("GET /api/openapi.json").ok();
    let operations =
        document["paths"].as_object().unwrap().values().flat_map(|path| path.as_object().unwrap().values());
    let routed: Vec<&str> = operations.map(|operation| operation["operationId"].as_str().unwrap()).collect();
    let files = FileDescriptorSet::decode(foreclick_proto::FILE_DESCRIPTOR_SET).unwrap().file;
    let service =
        files.iter().flat_map(|file| &file.service).find(|it| it.name() == "AutomationService").unwrap();
    let unrouted: Vec<&str> = service
        .method
        .iter()
        .map(|rpc| rpc.name())
        .filter(|rpc| !routed.iter().any(|route| route.eq_ignore_ascii_case(rpc)))
        .collect();
    assert_eq!(unrouted, PROXY_RPCS.map(|(rpc, _why)| rpc));
}

#[test]
fn a_plan_tells_which_steps_ran_and_waits_and_screenshots_have_routes() {
    let mut stage = Stage::new(Toolkit::Gtk, &format!("[privacy]\nscreenshots = true\n{ALLOW_ALL}"));
    let agent = stage.foreclick.http_as("agent");
    let window = stage.app.window_id();
    let plan =
        |steps: Value| agent.post("/api/automation/plan", json!({ "window_id": window, "steps": steps }));
    let typing = json!({ "instruction": "Name", "action_type": "set_value", "text": "서울" });
    let done = plan(json!([typing, { "instruction": "Name", "wait": { "value": "서울" } }])).ok();
    assert_eq!(done["steps"][1]["waited"]["element"]["value"], "서울");
    assert_eq!(stage.app.effects(), ["text Name 서울"]);

    let stopped = plan(
        json!([{ "instruction": "Apply" }, { "instruction": "Frobnicate" }, { "instruction": "Other" }]),
    );
    assert_eq!(stopped.refused(422, "no_match")["step"], 2);
    assert_eq!(stopped.json()["steps"].as_array().unwrap().len(), 1);
    assert_eq!(stage.app.effects(), ["press Apply"]);

    for mistake in [
        json!({ "instruction": "Name", "txet": "a" }),
        json!(["Other"]),
        json!({ "hint_rect": [1, 2, 3, 4] }),
    ] {
        let refusal = plan(json!([{ "instruction": "Apply" }, mistake])).refused(400, "bad_request");
        assert_eq!(refusal["dispatched"], "none");
    }
    assert_eq!(stage.app.effects(), NOTHING);

    let wait = |label: &str, gone: bool, timeout_secs: u32| {
        let body =
            json!({ "window_id": window, "instruction": label, "gone": gone, "timeout_secs": timeout_secs });
        agent.post("/api/automation/wait", body)
    };
    assert_eq!(wait("Apply", false, 60).ok()["element"]["label"], "Apply");
    wait("Apply", true, 0).refused(422, "wait_timeout");

    let shot = agent.call(&format!("GET /api/automation/screenshot?window_id={window}")).ok();
    let picture =
        tiny_skia::Pixmap::decode_png(&STANDARD.decode(shot["png"].as_str().unwrap()).unwrap()).unwrap();
    assert_eq!(shot["bounds"]["width"], picture.width());
    agent.call("GET /api/automation/screenshot?windw_id=1").refused(400, "bad_request");
}

#[test]
fn a_session_runs_with_its_own_events_which_can_be_resumed() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let agent = stage.foreclick.http_as("agent");
    let (own, path, session) = agent.propose(&stage.app.window_id(), "Apply");
    let (other, other_path, _) = agent.propose(&stage.app.window_id(), "Other");
    let mut events = own.stream(&format!("{path}/events"));
    for route in
        ["GET {}", "DELETE {}", "GET {}/events", "POST {}/highlight", "POST {}/confirm", "POST {}/execute"]
    {
        agent.call(&route.replace("{}", &path)).refused(401, "unauthorized");
        other.call(&route.replace("{}", &path)).refused(401, "unauthorized");
    }

    own.post(&format!("{path}/confirm"), click_on(&session)).refused(422, "wrong_state");
    assert_eq!(own.call(&format!("POST {path}/highlight")).ok()["session"]["state"], "highlighted");
    assert_eq!(other.call(&format!("DELETE {other_path}")).ok()["session"]["state"], "cancelled");
    let mut confirming = own.start(&format!("POST {path}/confirm"), &click_on(&session).to_string());
    assert_eq!(stage.foreclick.armed_question()["client"], "agent");
    stage.screen.press("ctrl+alt+enter");
    let ticket = confirming.answer().ok()["ticket"].take();

    let mut forged = ticket.clone();
    forged["element_id"] = "e0".into();
    let execute = |ticket: &Value| own.post(&format!("{path}/execute"), json!({ "ticket": ticket }));
    assert_eq!(execute(&forged).refused(422, "ticket_invalid")["dispatched"], "none");
    let done = execute(&ticket).ok();
    assert_eq!(
        json!([
            done["schema_version"],
            done["result"]["effect"],
            done["outcome"]["succeeded"],
            done["outcome"]["dispatched"]
        ]),
        json!(["automation.gui.v2", "verified", true, "complete"])
    );
    assert_eq!(stage.app.effects(), ["press Apply"]);

    let all = ["proposed", "highlighted", "confirmed", "ticket_rejected", "executing", "executed"];
    let all: Vec<String> = (1..).zip(all).map(|(id, name)| format!("{id} gui_session.{name}")).collect();
    assert_eq!(names(&mut events), all);
    assert_eq!(names(&mut own.with("Last-Event-ID", "4").stream(&format!("{path}/events"))), all[4..]);
    own.with("Last-Event-ID", "x").call(&format!("GET {path}/events")).refused(400, "bad_request");
    own.call("GET /api/automation/gui/sessions/gone").refused(404, "not_found");
}

#[test]
fn one_shot_goes_through_the_gate_and_is_bound_to_the_scene_that_was_read() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ORDINARY);
    let agent = stage.foreclick.http_as("agent");
    let [apply, archive] = ["Apply", "Archive"].map(|label| one_shot(&agent, &stage, label));
    stage.app.tell("recycle");
    assert!(
        agent.post(ONE_SHOT, archive).refused(409, "scene_drift")["message"]
            .as_str()
            .unwrap()
            .contains("Bananas")
    );
    stage.foreclick.http_as("another").post(ONE_SHOT, apply.clone()).refused(404, "not_found");
    let mut aimed = apply.clone();
    aimed["x"] = 10.into();
    assert_eq!(agent.post(ONE_SHOT, aimed).refused(400, "bad_request")["dispatched"], "none");

    let delete = one_shot(&agent, &stage, "Delete");
    let asking = agent.start(&format!("POST {ONE_SHOT}"), &delete.to_string());
    stage.foreclick.armed_question();
    drop(asking);
    wait_until("the question to go with its caller", || {
        stage.foreclick.run(&["approvals"]).ok()["approvals"] == json!([])
    });
    assert_eq!(stage.app.effects(), NOTHING);

    // Apply would now act on other rows than those that were read.
    agent.post(ONE_SHOT, apply).refused(409, "scene_drift");
    let apply = one_shot(&agent, &stage, "Apply");
    assert_eq!(agent.post(ONE_SHOT, apply).ok()["result"]["effect"], "verified");
    assert_eq!(stage.app.effects(), ["press Apply"]);
}

#[test]
fn the_stream_carries_summaries_and_heartbeats_and_tells_of_the_daemons_end() {
    let stage = Stage::new(Toolkit::Gtk, "");
    let agent = stage.foreclick.http_as("agent");
    let mut stream = agent.stream("/api/stream");
    let acting = stage.start_doing(&["Apply"]);
    let summary = stream.events().find(|event| event["data"]["approval_pending"] == true).unwrap();
    let fields: Vec<&String> = summary["data"].as_object().unwrap().keys().collect();
    assert_eq!(
        fields,
        [
            "active_sessions",
            "approval_pending",
            "blocked_reason",
            "exec_available",
            "exec_enabled",
            "revision",
            "stopped"
        ]
    );

    agent.call("POST /api/automation/stop").ok();
    acting.finish().refused("stopped", 3);
    stream.events().find(|event| event["data"]["blocked_reason"] == "stopped").unwrap();
    std::iter::from_fn(|| stream.event()).find(|event| event[""] == "heartbeat").unwrap();

    stage.foreclick.kill(stage.foreclick.pid());
    assert_eq!(stream.events().last().unwrap()["data"]["error"]["reason"], "daemon_unreachable");
    let refusal = agent.call("GET /api/automation/status").refused(503, "daemon_unreachable");
    assert!(refusal["hint"].as_str().unwrap().contains("foreclick up"), "{refusal}");
    stage.foreclick.run(&["up"]).ok();
    assert_eq!(agent.call("GET /api/automation/status").ok()["bind_address"], agent.address.to_string());
}

#[test]
fn two_hundred_streams_get_every_event_and_hold_up_no_call() {
    let stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let (own, path, session) = stage.foreclick.http_as("agent").propose(&stage.app.window_id(), "Apply");
    let mut streams: Vec<Line> = (0..200).map(|_| own.stream(&format!("{path}/events"))).collect();
    own.call(&format!("POST {path}/highlight")).ok();
    let ticket = own.post(&format!("{path}/confirm"), click_on(&session)).ok()["ticket"].take();
    own.post(&format!("{path}/execute"), json!({ "ticket": ticket })).ok();
    assert!(streams.iter_mut().all(|stream| names(stream).len() == 5));
}

#[test]
fn schemathesis_finds_the_server_true_to_its_openapi_document() {
    let stage = Stage::new(Toolkit::Gtk, "[approval]\ntimeout_secs = 1\n[privacy]\nscreenshots = true\n");
    let (login, http) = (stage.foreclick.console_login(), stage.foreclick.http());
    // Some requests name a real session and a real window, so that they get past the lookup.
    let proposed = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
    let output = Command::new(program("../schemathesis/bin/schemathesis"))
        .arg("--config-file")
        .arg(repository().join("tests/schemathesis.toml"))
        .args(["--no-color", "run", &format!("http://{}/api/openapi.json", http.address)])
        .envs([
            ("LOGIN", &login),
            ("SESSION", &proposed.id),
            ("SESSION_TOKEN", &proposed.token),
            ("WINDOW", &stage.app.window_id()),
        ])
        .current_dir(stage.desktop.home())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && report.contains("Selected: 40/47"),
        "{report}{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
