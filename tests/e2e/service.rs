//! The daemon as a gRPC service.

use std::{collections::HashMap, fs, os::unix::fs::PermissionsExt, thread};

use foreclick_proto::v1::{self as pb, Error, approver_service_client::ApproverServiceClient};
use rig::*;
use rustix::process::Signal;
use tonic_reflection::pb::v1::{
    self as reflection, server_reflection_request::MessageRequest,
    server_reflection_response::MessageResponse,
};

pub fn headless() -> Foreclick {
    let foreclick = Foreclick::new(&HashMap::new());
    foreclick.set_up();
    foreclick.run(&["up"]).ok();
    foreclick
}

#[test]
fn one_private_instance_that_recovers_its_socket_and_ends_cleanly() {
    let foreclick = headless();
    let home = &foreclick.home;
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&home.run_dir), mode(&home.state_dir)], [0o700; 2]);
    assert_eq!([mode(&home.socket()), mode(&home.secret_file()), mode(&home.approver_file())], [0o600; 3]);

    let first = foreclick.pid();
    let second = foreclick.command("foreclickd").output().unwrap();
    assert!(
        second.status.code() == Some(6)
            && String::from_utf8_lossy(&second.stderr).contains("another foreclickd")
    );
    assert_eq!(foreclick.run(&["up"]).ok()["pid"], first);

    foreclick.kill(first);
    assert!(home.socket().exists());
    foreclick.run(&["status"]).refused("daemon_unreachable", 6);
    let mut daemon = foreclick.command("foreclickd").spawn().unwrap();
    wait_until("the new daemon", || foreclick.run(&["status"]).code == 0);
    Process::signal(daemon.id(), Signal::TERM);
    assert!(daemon.wait().unwrap().success() && !home.socket().exists());
}

#[test]
fn another_user_is_refused_even_if_the_permissions_let_them_in() {
    let foreclick = headless();
    let home = &foreclick.home;
    for path in [&home.config_dir, &home.run_dir, &home.socket()] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
    }
    // An HTTP/2 server speaks first, so anything but the end of the stream means that it accepted.
    let greet = "import os, socket, sys; os.setuid(int(sys.argv[2])); s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); print(len(s.recv(1)))";
    let greeted = |uid: u32| {
        crate::faults::as_root(&[
            "/usr/bin/python3",
            "-c",
            greet,
            home.socket().to_str().unwrap(),
            &uid.to_string(),
        ])
    };
    assert_eq!((greeted(foreclick_proto::home::current_uid()).trim(), greeted(65_534).trim()), ("1", "0"));
}

#[test]
fn health_and_reflection_answer() {
    let foreclick = headless();
    let channel = foreclick.client(None).connection.channel();
    Client::block_on(async {
        let request =
            tonic_health::pb::HealthCheckRequest { service: "foreclick.v1.AutomationService".into() };
        let health =
            tonic_health::pb::health_client::HealthClient::new(channel.clone()).check(request).await.unwrap();
        assert_eq!(health.get_ref().status().as_str_name(), "SERVING");

        let request = reflection::ServerReflectionRequest {
            host: String::new(),
            message_request: Some(MessageRequest::ListServices(String::new())),
        };
        let mut client = reflection::server_reflection_client::ServerReflectionClient::new(channel);
        let mut replies =
            client.server_reflection_info(futures_util::stream::iter([request])).await.unwrap().into_inner();
        let Some(MessageResponse::ListServicesResponse(listed)) =
            replies.message().await.unwrap().unwrap().message_response
        else {
            panic!()
        };
        assert_eq!(
            listed.service.iter().filter(|service| service.name.starts_with("foreclick.v1.")).count(),
            3
        );
    });
}

#[test]
fn a_client_cannot_call_the_approver_and_its_token_can_be_voided() {
    let foreclick = headless();
    let token = foreclick.token("agent");
    let channel = foreclick.client(None).connection.channel();
    for (header, value) in [
        ("x-none", String::new()),
        ("authorization", format!("Bearer {token}")),
        ("x-foreclick-approver", token.clone()),
        ("x-foreclick-approver", String::new()),
    ] {
        let mut request = tonic::Request::new(pb::ListApprovalsRequest {});
        request.metadata_mut().insert(header, value.parse().unwrap());
        let refusal = Client::block_on(ApproverServiceClient::new(channel.clone()).list_approvals(request))
            .unwrap_err();
        assert_eq!(
            (refusal.code(), Error::from(refusal).reason.as_str()),
            (tonic::Code::Unauthenticated, "unauthorized")
        );
    }
    foreclick.run(&["--client-token", &token, "status"]).ok();
    foreclick.run(&["token", "agent", "--revoke"]).ok();
    foreclick.run(&["--client-token", &token, "status"]).refused("unauthorized", 3);
}

#[test]
fn sessions_are_kept_apart_and_limited() {
    let stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let propose = || stage.client.propose(&stage.app.window_id(), "Apply", 0);
    let (mine, theirs) = (propose().unwrap(), propose().unwrap());
    let mut borrowed = mine.clone();
    borrowed.token = theirs.token.clone();
    let refusals = [
        borrowed.highlight(),
        borrowed.confirm(click()).map(drop),
        borrowed.cancel(),
        borrowed.watch(0).map(drop),
    ];
    assert!(refusals.iter().all(|refusal| refusal.as_ref().unwrap_err().reason == "unauthorized"));

    let mut events = mine.watch(1).unwrap();
    let ticket = theirs.ticket(click()).unwrap();
    mine.ticket(click()).unwrap();
    assert_eq!(mine.execute(ticket).unwrap_err().reason, "ticket_invalid");
    mine.cancel().unwrap();
    let events: Vec<pb::SessionEvent> =
        std::iter::from_fn(|| Client::block_on(events.message()).unwrap()?.event).collect();
    assert_eq!(
        events.iter().map(|event| (event.event_id, event.session_id == mine.id)).collect::<Vec<_>>(),
        [2, 3, 4, 5].map(|id| (id, true))
    );

    assert_eq!(theirs.confirm(typing(&"x".repeat(300_000))).unwrap_err().reason, "limit_exceeded");
    let open = 1 + std::iter::repeat_with(propose).take(300).take_while(Result::is_ok).count();
    assert_eq!((open, propose().err().unwrap().reason.as_str()), (256, "limit_exceeded"));
}

#[test]
fn one_ticket_raced_by_a_hundred_callers_acts_once() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let session = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
    let ticket = session.ticket(click()).unwrap();
    let start = std::sync::Barrier::new(100);
    let mut reasons: Vec<String> = thread::scope(|scope| {
        let race = || {
            start.wait();
            session.execute(ticket.clone()).err().unwrap_or_default().reason
        };
        let racers: Vec<_> = (0..100).map(|_| scope.spawn(race)).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    reasons.sort();
    assert_eq!(reasons, [vec![""], vec!["wrong_state"; 99]].concat());
    assert_eq!(stage.app.effects(), ["press Apply"]);
}

#[test]
fn concurrent_clients_never_mix_their_input() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let texts = ["a", "b", "c", "d", "e", "f"].map(|letter| letter.repeat(400));
    let typists = texts.each_ref().map(|text| stage.start_doing(&["Name", "--text", text]));
    typists.into_iter().for_each(|typist| _ = typist.finish().ok());
    let typed = stage.app.effects().pop().unwrap();
    assert!(
        typed.len() == "text Name ".len() + 2_400 && texts.iter().all(|text| typed.contains(text)),
        "{typed}"
    );
}
