//! Who is calling: a client, the console or the person.

use foreclick_core::{DesktopName, Reason, Result, call::LOCAL_CLIENT, console, crypto::same_secret};
use foreclick_proto::{APPROVER_HEADER, PEER_HEADER, home::read_key};
use tonic::{body::Body, codegen::http::Request};

use crate::{Daemon, logins::is_login, strangers::UNKNOWN_CLIENT};

/// How the paths of the person's service start.
pub const APPROVER: &str = "/foreclick.v1.ApproverService/";

/// What the console's login may call of the person's service.
const CONSOLE_CALLS: [&str; 16] = [
    "ListApprovals",
    "Decide",
    "GetPicture",
    "ListGrants",
    "RevokeGrant",
    "Resume",
    "ListAudit",
    "VerifyAudit",
    "SignOut",
    "ListDesktops",
    "TakeOverDesktop",
    "ViewDesktop",
    "FeedView",
    "ListRuns",
    "GetRun",
    "GetRunReport",
];

/// The name of the client that makes this request, and the desktop that its token is confined to.
pub fn authenticate(daemon: &Daemon, request: &Request<Body>) -> Result<(String, Option<DesktopName>)> {
    let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let token = header("authorization").map(|value| value.strip_prefix("Bearer ").unwrap_or_default());
    let as_console = |login: &str| {
        daemon.logins.check(login, daemon.desktops.main.now()).map(|()| console::CLIENT.to_owned())
    };
    let client = match (request.uri().path().strip_prefix(APPROVER), token) {
        (Some("SignIn" | "ProveIdentity"), _) => Ok(UNKNOWN_CLIENT.to_owned()),
        (Some(call), Some(token)) if is_login(token) && CONSOLE_CALLS.contains(&call) => as_console(token),
        (Some(_), _) => {
            let key = read_key(&daemon.home.approver_file()).ok();
            let is_approver =
                header(APPROVER_HEADER).zip(key).is_some_and(|(offered, key)| same_secret(offered, &key));
            is_approver.then(|| "approver".to_owned()).ok_or_else(|| {
                Reason::Unauthorized.error(
                    "this call needs the approver credential",
                    "Only the person can make it, with `foreclick`.",
                )
            })
        }
        (None, Some(token)) if is_login(token) => as_console(token),
        (None, Some(token)) => return daemon.clients.holder_of(token),
        (None, None) if header(PEER_HEADER).is_some() => Err(Reason::Unauthorized.error(
            "a call through a proxy needs a client token",
            "The person can make one with `foreclick token NAME`.",
        )),
        (None, None) => Ok(LOCAL_CLIENT.to_owned()),
    };
    Ok((client?, None))
}
