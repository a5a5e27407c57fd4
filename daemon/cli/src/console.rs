//! `foreclick console`: a one-time link to the console.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use foreclick_proto::v1 as pb;
use serde_json::json;

use crate::{
    Cli, Result,
    arguments::{ConsoleOptions, Opening},
    browser,
    output::note,
    web,
};

pub async fn run(cli: &Cli, options: ConsoleOptions) -> Result<()> {
    if !options.logout {
        return open(cli, options.opening, "").await;
    }
    let ended = cli.approver().await?.sign_out(pb::SignOutRequest {}).await?;
    cli.output.print(ended.get_ref(), |ended| vec![format!("Logins and links ended: {}.", ended.ended)]);
    Ok(())
}

/// `page` is empty for the first, or else as in `/desktops/work`.
pub async fn open(cli: &Cli, options: Opening, page: &str) -> Result<()> {
    let mut daemon = cli.approver().await?;
    let browser = if options.print { None } else { Some(browser::choose(options.browser)?) };
    let planes = web::ensure_running(&cli.home).await?;
    let addresses = planes.iter().map(|plane| reachable(plane.address));
    let address = addresses.min_by_key(|address| !address.ip().is_loopback()).unwrap_or(planes[0].address);

    crate::question::attend(&daemon);
    let issued = daemon.issue_login_code(pb::IssueLoginCodeRequest {}).await?.into_inner();
    // After the #, so that it is never sent in a request line.
    let link = format!("http://{address}/#login={}{page}", issued.code);
    match browser {
        Some(browser) => {
            browser::open(&browser, &cli.home, &link).await?;
            let report = json!({ "address": address, "browser": browser.display().to_string() });
            cli.output.print(&report, |_| vec![format!("The console is opening in {}.", browser.display())]);
        }
        None => cli.output.print(
            &json!({ "address": address, "url": link, "expires_at": issued.expires_at }),
            |_| {
                note("This link works once, within 2 minutes. Whoever opens it can approve actions.");
                vec![link.clone()]
            },
        ),
    }
    Ok(())
}

/// A socket that is bound to every address is also bound to loopback.
fn reachable(bound: SocketAddr) -> SocketAddr {
    match bound {
        SocketAddr::V4(_) if bound.ip().is_unspecified() => (Ipv4Addr::LOCALHOST, bound.port()).into(),
        SocketAddr::V6(_) if bound.ip().is_unspecified() => (Ipv6Addr::LOCALHOST, bound.port()).into(),
        _ => bound,
    }
}
