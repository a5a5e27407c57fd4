//! The daemon's memory with every limit reached at once, on a page of 5,000 nodes that are all in view.

use std::{collections::HashMap, thread::sleep, time::Duration};

use foreclick_proto::v1::{self as pb, Error};
use futures_util::future::join_all;
use rig::*;

use crate::{peak_megabytes, resident_megabytes};

const CLIENTS: usize = 6;

/// The calls that have been made so far. Dropping one hangs up on it.
#[derive(Default)]
struct Held(Vec<Box<dyn std::any::Any>>);

impl Held {
    /// Makes the call again and again for each client, until it is refused for a limit.
    fn fill<T: 'static>(&mut self, clients: &[Client], call: impl Fn(&Client) -> Result<T, Error>) -> usize {
        let before = self.0.len();
        for client in clients {
            let refusal = loop {
                match call(client) {
                    Ok(held) => self.0.push(Box::new(held)),
                    Err(refusal) => break refusal,
                }
            };
            assert!(["limit_exceeded", "busy"].contains(&refusal.reason.as_str()), "{refusal}");
        }
        self.0.len() - before
    }
}

pub fn memory() {
    let config = format!("allowed_commands = [\"sleep\"]\n[approval]\ntimeout_secs = 300\n{ALLOW_ORDINARY}");
    let desktop = Desktop::start();
    let page =
        Sampler::on(desktop, Kit::CHROMIUM, &config, &HashMap::from([("PAGE".into(), "large.html".into())]));
    let foreclick = &page.foreclick;
    let daemon = foreclick.pid();
    let clients: Vec<Client> = (0..CLIENTS)
        .map(|number| foreclick.client(Some(&foreclick.token(&format!("client{number}")))))
        .collect();
    let small = Fixture::start(&page.desktop, Toolkit::Gtk, &clients[0]);
    let report = |step: String| {
        println!("  {step:62} {:5.1} MiB, peak {:5.1}", resident_megabytes(daemon), peak_megabytes(daemon))
    };
    let query = |window: &str, words: &str| pb::Query {
        window_id: Some(window.into()),
        instruction: Some(words.into()),
        ..Default::default()
    };
    let propose = |client: &Client, window: &str, words: &str| {
        let request = pb::ProposeRequest {
            query: Some(query(window, words)),
            session_ttl_secs: Some(3_600),
            ..Default::default()
        };
        client
            .call(async |it| it.propose(request).await)
            .map(|reply| (reply.session.unwrap().session_id, reply.capability_token))
    };
    let mut held = Held::default();
    println!("The daemon's memory, as one limit after another is reached by {CLIENTS} clients");
    report(format!("a page of {} elements", clients[0].scene(&page.window_id).unwrap().elements.len()));

    let count = held.fill(&clients[..1], |client| propose(client, &page.window_id, "Row 7"));
    report(format!("{count} sessions of one client on that page"));

    page.run("do", &["Start counting"]).ok();
    for client in &clients[1..] {
        for _ in 0..16 {
            client.scene(&page.window_id).unwrap();
            propose(client, &page.window_id, "Row 7").unwrap();
        }
    }
    report("16 scenes and 16 sessions for each other, as the page changes".into());

    for (number, client) in clients.iter().enumerate() {
        for guess in 0..20 {
            let query = Some(query(&small.window_id(), &format!("user{number}.{guess}@example.com")));
            client.call(async |it| it.find(pb::FindRequest { query }).await).unwrap_err();
        }
    }
    let commands = held.fill(&clients, |client| {
        let request =
            pb::RunRequest { program: "sleep".into(), arguments: vec!["300".into()], ..Default::default() };
        let mut run = client.call(async |it| it.run(request).await)?;
        Client::block_on(run.message())?;
        Ok(run)
    });
    report(format!("all guesses, and {commands} commands"));

    // The first of these asks, and nobody answers.
    for client in &clients {
        for _ in 0..64 {
            let action = Some(pb::Action::default());
            let request = pb::ActRequest { query: Some(query(&page.window_id, "Delete")), action };
            held.0.push(Box::new(client.call(async |it| it.act(request).await).unwrap()));
        }
    }
    foreclick.armed_question();
    held.fill(&clients, |client| propose(client, &small.window_id(), "Apply"));
    report(format!(
        "a full queue behind a question, and {} open sessions",
        foreclick.run(&["status"]).ok()["active_sessions"]
    ));

    let streams = held
        .fill(&clients, |client| client.call(async |it| it.watch_summary(pb::WatchSummaryRequest {}).await));
    report(format!("{streams} event streams"));

    // More than there are places for. Each client's reads queue, and its waits take the places that are left.
    let mut calls = Vec::new();
    for client in &clients {
        for number in 0..200 {
            let mut daemon = client.automation.clone();
            let read = pb::GetSceneRequest {
                window_id: Some(page.window_id.clone()),
                fresh: true,
                ..Default::default()
            };
            let condition = Some(pb::Condition { timeout_secs: Some(60), ..Default::default() });
            let wait = pb::WaitRequest { query: Some(query(&page.window_id, "Zebra")), condition };
            calls.push(async move {
                let ended = if number < 20 {
                    daemon.get_scene(read).await.map(drop)
                } else {
                    daemon.wait(wait).await.map(drop)
                };
                ended.map_or_else(|status| Error::from(status).reason, |()| "read".to_owned())
            });
        }
    }
    let mut endings: HashMap<String, usize> = HashMap::new();
    for ending in Client::block_on(join_all(calls)) {
        *endings.entry(ending).or_default() += 1;
    }
    report(format!("{} reads and waits at once", 200 * CLIENTS));
    println!("    they ended as {endings:?}");

    drop(held);
    sleep(Duration::from_secs(2));
    report("after all have hung up".into());
}
