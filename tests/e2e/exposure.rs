//! Who can reach the web control plane, and what its address does to the policy.

use std::{fs, net::TcpListener, process::Stdio};

use foreclick_proto::planes;
use rig::*;
use serde_json::{Value, json};

use crate::{
    NOTHING,
    faults::as_root,
    http::{click_on, one_shot},
    service::headless,
};

const STATUS: &str = "GET /api/automation/status";

/// Every route in the OpenAPI document, with the kind of credential that it asks for.
fn routes(http: &Http) -> Vec<(String, String)> {
    let document = http.call("GET /api/openapi.json").ok();
    let operations = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().iter().map(move |(method, operation)| {
            let credential =
                operation["security"][0].as_object().and_then(|schemes| schemes.keys().next().cloned());
            (
                format!("{} {}", method.to_uppercase(), path.replace("{id}", "x")),
                credential.unwrap_or_default(),
            )
        })
    });
    operations.collect()
}

#[test]
fn origin_is_checked_first_then_the_token_then_the_schema() {
    let foreclick = headless();
    let (anyone, agent) = (foreclick.http(), foreclick.http_as("agent"));
    let routes = routes(&anyone);
    assert_eq!(routes.len(), 47);
    for (route, credential) in routes {
        anyone.with("Host", "evil.example").call(&route).refused(403, "origin_denied");
        agent.with("Origin", "http://evil.example").call(&route).refused(403, "origin_denied");
        if !credential.is_empty() {
            anyone.call(&route).refused(401, "unauthorized");
            let intruder = if credential == "console" { agent.clone() } else { anyone.bearing("fct_guess") };
            intruder.start(&route, "not JSON").answer().refused(401, "unauthorized");
        }
    }
    anyone.with("Host", "evil.example").call("GET /").refused(403, "origin_denied");
    agent.with("Origin", &format!("http://{}", agent.address)).call(STATUS).ok();

    for (body, named) in [
        ("{", "not JSON"),
        ("[]", "not the object"),
        (r#"{"instrution": "Save"}"#, "instrution"),
        (r#"{"hint_rect": {"x": "1"}}"#, "hint_rect.x"),
        (r#"{"session_ttl_secs": 29}"#, "session_ttl_secs"),
    ] {
        let error =
            agent.start("POST /api/automation/gui/sessions", body).answer().refused(400, "bad_request");
        assert!(error["message"].as_str().unwrap().contains(named), "{error}");
    }
    agent
        .post("/api/automation/find", json!({ "instruction": "x".repeat(270_000) }))
        .refused(429, "limit_exceeded");
    agent.call("GET /api/automation/nothing").refused(404, "not_found");
    assert_eq!(agent.call("PUT /api/automation/status").headers["allow"], "GET,HEAD");
}

#[test]
fn nothing_can_be_framed_sniffed_or_scripted_from_outside() {
    let foreclick = headless();
    for route in ["GET /", "GET /main.js", STATUS, "GET /nothing", "OPTIONS /api/automation/status"] {
        let headers = foreclick.http().call(route).headers;
        let policy = &headers["content-security-policy"];
        assert!(
            policy.starts_with("default-src 'none'")
                && policy.contains("frame-ancestors 'none'")
                && !policy.contains("unsafe")
        );
        assert_eq!(
            [&headers["x-frame-options"], &headers["x-content-type-options"], &headers["cache-control"]],
            ["DENY", "nosniff", "no-store"]
        );
        assert!(!headers.keys().any(|name| name.starts_with("access-control")));
    }
}

#[test]
fn guessing_is_slowed_without_holding_up_a_known_client_or_a_stop() {
    let foreclick = headless();
    let (anyone, agent, unused) = (foreclick.http(), foreclick.http_as("agent"), foreclick.http_as("unused"));
    agent.call(STATUS).ok();
    // Without a pause, since the limit is on the rate.
    let mut answers = (0..2_000).map(|_| anyone.bearing("fct_guess").call(STATUS));
    let limited = answers.find(|answer| answer.status != 401).expect("a limit");
    limited.refused(429, "limit_exceeded");
    assert_eq!(limited.headers["retry-after"], "1");
    agent.call(STATUS).ok();
    assert_eq!(unused.call("POST /api/automation/stop").ok()["stopped"], true);
}

#[test]
fn a_link_signs_in_once_and_the_login_can_do_no_more_than_the_console_needs() {
    let foreclick = headless();
    let (anyone, code) = (foreclick.http(), foreclick.login_code());
    anyone.bearing(&code).call(STATUS).refused(401, "unauthorized");
    let login = anyone.post("/api/console/login", json!({ "code": code })).ok()["token"].take();
    anyone.post("/api/console/login", json!({ "code": code })).refused(401, "unauthorized");
    let (login, second) = (login.as_str().unwrap(), anyone.bearing(&foreclick.console_login()));
    let console = anyone.bearing(login);

    let credential =
        foreclick_proto::client::Credential::proxied(Some(login), [127, 0, 0, 1].into()).unwrap();
    let mut approver = foreclick.client(None).connection.approver_with(credential);
    let request = foreclick_proto::v1::IssueTokenRequest { desktop: None, client: "mine".into() };
    assert_eq!(
        Client::block_on(approver.issue_token(request)).unwrap_err().code(),
        tonic::Code::Unauthenticated
    );
    foreclick.run(&["token", "console"]).refused("bad_request", 2);

    console.call("POST /api/console/logout").ok();
    console.call("GET /api/console/approvals").refused(401, "unauthorized");
    second.call("GET /api/console/approvals").ok();
    assert_eq!(foreclick.run(&["console", "--logout"]).ok()["ended"], 1);
    second.call("GET /api/console/approvals").refused(401, "unauthorized");
    for file in fs::read_dir(&foreclick.home.state_dir).unwrap() {
        let stored = String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned();
        assert!(!stored.contains(login) && !stored.contains(&code));
    }
}

#[test]
fn a_plane_beyond_loopback_blocks_every_route_to_an_action_until_it_is_allowed_or_gone() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let (foreclick, agent) = (&stage.foreclick, stage.foreclick.http_as("agent"));
    let [(ticketed, ticketed_path, session), (waiting, waiting_path, _)] =
        [(); 2].map(|()| agent.propose(&stage.app.window_id(), "Apply"));
    ticketed.call(&format!("POST {ticketed_path}/highlight")).ok();
    let ticket = ticketed.post(&format!("{ticketed_path}/confirm"), click_on(&session)).ok()["ticket"].take();

    let open = Process(
        foreclick
            .command("foreclick-web")
            .args(["--bind", "0.0.0.0:0"])
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let address = wait_for("the second plane", || {
        planes::running(&foreclick.home).unwrap().get(1).map(|plane| plane.address)
    });
    let verdict = || {
        let status = agent.call(STATUS).ok();
        json!([
            status["exec_enabled"],
            status["exec_available"],
            status["blocked_reason"],
            status["bind_address"]
        ])
    };
    let reason = "exec_remote_bind_disabled";
    assert_eq!(verdict(), json!([true, false, reason, address.to_string()]));
    waiting.call(&format!("POST {waiting_path}/highlight")).ok();
    for answer in [
        waiting.post(&format!("{waiting_path}/confirm"), click_on(&session)),
        ticketed.post(&format!("{ticketed_path}/execute"), json!({ "ticket": ticket })),
        agent.post("/api/automation/execute-scene-action", one_shot(&agent, &stage, "Apply")),
        agent.post("/api/automation/act", json!({ "instruction": "launch Mousepad" })),
        agent.post("/api/automation/run", json!({ "program": "pwd" })),
        agent.post(
            "/api/automation/terminals",
            json!({ "program": "pwd", "size": { "columns": 80, "rows": 24 } }),
        ),
    ] {
        assert_eq!(answer.refused(403, reason)["message"], agent.call(STATUS).ok()["blocked_message"]);
    }
    foreclick.run(&["down"]).ok();
    foreclick.run(&["up"]).ok();
    stage.doing(&["Apply"]).refused(reason, 3);
    assert_eq!(stage.app.effects(), NOTHING);

    foreclick.configure(&format!("allow_remote = true\n{ALLOW_ALL}"));
    stage.doing(&["Apply"]).ok();
    foreclick.configure(ALLOW_ALL);
    drop(open);
    stage.doing(&["Other"]).ok();
    assert_eq!(stage.app.effects(), ["press Apply", "press Other"]);
}

#[test]
fn a_peer_beyond_loopback_is_refused_unless_allowed() {
    let foreclick = headless();
    let token = foreclick.token("agent");
    // In a network of its own, where 192.0.2.1 is this machine but is not loopback.
    let script = r#"ip link set lo up && ip address add 192.0.2.1/32 dev lo
        setpriv --reuid "$1" env FORECLICK_HOME="$2" "$3" --bind 0.0.0.0:7420 2>/dev/null &
        ask() { curl --silent --noproxy '*' --output /dev/null --write-out '%{http_code} ' "$@"; }
        ask --retry 20 --retry-connrefused --retry-delay 1 http://127.0.0.1:7420/
        ask http://192.0.2.1:7420/
        ask --header "Authorization: Bearer $4" http://192.0.2.1:7420/api/automation/status
        kill $!"#;
    let (uid, web) = (foreclick_proto::home::current_uid().to_string(), program("foreclick-web"));
    let arguments =
        [uid.as_str(), foreclick.home.config_dir.to_str().unwrap(), web.to_str().unwrap(), &token];
    let statuses = || as_root(&[&["unshare", "--net", "sh", "-c", script, "sh"][..], &arguments].concat());
    assert_eq!(statuses(), "200 403 403 ");
    assert_eq!(foreclick.records_of("refused")[0]["reason"], "origin_denied");
    foreclick.configure("[web]\nallow_external = true\n");
    assert_eq!(statuses(), "200 200 200 ");
    foreclick.run(&["down"]).ok();
    assert_eq!(statuses(), "200 503 503 ", "without the daemon, nobody knows the policy");
}

#[test]
fn up_takes_the_configured_address_and_goes_on_if_it_is_taken() {
    let mut foreclick = Foreclick::new(&Default::default());
    foreclick.environment.remove("FORECLICK_WEB_BIND");
    foreclick.run(&["setup"]).ok();
    // On an address that no other test takes ports from.
    let squatter = TcpListener::bind("127.0.0.9:0").unwrap();
    let address = squatter.local_addr().unwrap().to_string();
    foreclick.configure(&format!("[web]\r\nbind = \"{address}\"\r\n"));
    let started = foreclick.run(&["up"]);
    assert!(started.stderr.contains(&format!("cannot listen on {address}")), "{started:?}");
    assert_eq!(started.ok()["bind_address"], Value::Null);

    drop(squatter);
    assert_eq!(foreclick.run(&["up"]).ok()["bind_address"], address);
    foreclick.run(&["down"]).ok();
    assert_eq!(planes::running(&foreclick.home).unwrap(), []);
}
