//! Several clients share the daemon's limits, and strangers cannot fill its record.

use foreclick_proto::v1::{self as pb, Error, approver_service_client::ApproverServiceClient};
use futures_util::{StreamExt, stream::FuturesUnordered};
use rig::*;

use crate::service::headless;

#[test]
fn one_client_cannot_take_all_calls_or_streams_and_revoking_it_ends_them() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, "");
    let [hog, other] = ["hog", "other"].map(|name| foreclick.client(Some(&foreclick.token(name))));
    let follow = |client: &Client| client.call(async |it| it.watch_summary(pb::WatchSummaryRequest {}).await);
    let streams: Vec<_> = std::iter::repeat_with(|| follow(&hog)).map_while(Result::ok).collect();
    assert_eq!(streams.len(), 1_024);

    let wait = |_| async {
        let query = Some(pb::Query { app_name: Some("absent".into()), ..Default::default() });
        let condition = Some(pb::Condition { timeout_secs: Some(300), ..Default::default() });
        Error::from(hog.automation.clone().wait(pb::WaitRequest { query, condition }).await.unwrap_err())
    };
    let mut waits: FuturesUnordered<_> = (0..513).map(wait).collect();
    let refusal = Client::block_on(waits.next()).unwrap();
    assert!(refusal.reason == "busy" && refusal.message.contains("this client has 512 calls"), "{refusal}");
    assert!(follow(&other).is_ok() && other.windows().is_empty());

    foreclick.run(&["token", "hog", "--revoke"]).ok();
    let endings: Vec<String> = Client::block_on(waits.map(|error| error.reason).collect());
    assert_eq!(endings, ["unauthorized"; 512]);
    for mut stream in streams {
        while Client::block_on(stream.message()).unwrap().is_some() {}
    }
    let again = foreclick.client(Some(&foreclick.token("hog")));
    assert!(follow(&again).is_ok() && again.windows().is_empty());
}

#[test]
fn failed_sign_ins_are_recorded_five_a_second_and_the_rest_are_counted() {
    let foreclick = headless();
    let mut approver = ApproverServiceClient::new(foreclick.client(None).connection.channel());
    let mut attempts = 0;
    let mut fail = || {
        let refusal = Client::block_on(approver.sign_in(pb::SignInRequest { code: "fcl_wrong".into() }));
        assert_eq!(Error::from(refusal.unwrap_err()).reason, "unauthorized");
        attempts += 1;
    };
    let counted = |record: &serde_json::Value| {
        let (_, rest) = record["detail"].as_str().unwrap().split_once("(and ")?;
        rest.split(' ').next()?.parse::<usize>().ok()
    };
    // On a slow machine, a burst can take more than a second.
    let records = wait_for("a record that counts the ones before it", || {
        (0..20).for_each(|_| fail());
        Some(foreclick.records_of("refused")).filter(|records| records.iter().any(|it| counted(it).is_some()))
    });
    let accounted_for = records.len() + records.iter().filter_map(counted).sum::<usize>();
    assert!(records.len() < accounted_for && accounted_for <= attempts, "{records:?}");
}
