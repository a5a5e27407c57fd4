//! The layer that every request passes first: who may reach this server, and what a browser may do with its answers.

use std::{net::SocketAddr, sync::Arc, time::Instant};

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method},
    middleware::Next,
    response::Response,
};
use foreclick_proto::{
    Reason,
    v1::{AdmitPeerRequest, Error},
};

use crate::{Proxy, Result, call::failure, listener::Ends, lock};

const RESPONSE_HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub async fn guard(
    State(proxy): State<Arc<Proxy>>,
    Extension(ends): Extension<Ends>,
    request: Request,
    next: Next,
) -> Response {
    let is_page = request.method() == Method::GET && request.uri().path() == "/";
    let origin = check_origin(request.headers(), ends.local, is_page);
    let admitted = async {
        origin?;
        proxy.ensure_registered()?;
        check_peer(&proxy, ends).await
    };
    let mut response = match admitted.await {
        Ok(()) => next.run(request).await,
        Err(error) => failure(error),
    };
    for (name, value) in RESPONSE_HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A page on another site can make a browser call this server, even under that site's own host name.
fn check_origin(headers: &HeaderMap, local: SocketAddr, is_page: bool) -> Result<()> {
    let values = |name: &str| headers.get_all(name).iter().map(|value| value.to_str().unwrap_or_default());
    let port = local.port();
    let own = SocketAddr::new(local.ip().to_canonical(), local.port());
    let names =
        [format!("localhost:{port}"), format!("127.0.0.1:{port}"), format!("[::1]:{port}"), own.to_string()];
    // Clients leave the default port out.
    let is_ours = |host: &str| {
        names.iter().any(|name| name.eq_ignore_ascii_case(host) || *name == format!("{host}:80"))
    };
    let host = match values("host").collect::<Vec<_>>()[..] {
        [host] if is_ours(host) => host,
        _ => {
            let hint = format!("Use http://{own}. Through SSH, forward to the same port number.");
            return Err(Error::new(Reason::OriginDenied, "the Host header does not name this server", hint));
        }
    };
    let is_foreign = values("origin").any(|origin| origin.strip_prefix("http://") != Some(host))
        || (!is_page && values("sec-fetch-site").any(|site| !matches!(site, "same-origin" | "none")));
    if is_foreign {
        let hint = "Web pages cannot use Foreclick. Call it from a program, without an Origin header.";
        return Err(Error::new(Reason::OriginDenied, "the request comes from another site's page", hint));
    }
    Ok(())
}

/// Only the daemon knows the policy in force, so while it is away nobody comes in from outside.
async fn check_peer(proxy: &Proxy, Ends { peer, .. }: Ends) -> Result<()> {
    let peer = peer.ip().to_canonical();
    if peer.is_loopback() {
        return Ok(());
    }
    lock(&proxy.rates).check_peer(peer, Instant::now())?;
    let asked =
        proxy.daemon.automation(None)?.admit_peer(AdmitPeerRequest { address: peer.to_string() }).await;
    asked.map(drop).map_err(|refusal| {
        lock(&proxy.rates).note_refusal(peer, Instant::now());
        refusal.into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(local: &str, headers: &[(&'static str, &'static str)]) -> bool {
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        check_origin(&headers, local.parse().unwrap(), false).is_ok()
    }

    #[test]
    fn only_this_servers_own_names_are_hosts() {
        for (local, host, expected) in [
            ("127.0.0.1:7420", "LocalHost:7420", true),
            ("127.0.0.1:7420", "[::1]:7420", true),
            ("[::ffff:192.0.2.7]:7420", "192.0.2.7:7420", true),
            ("127.0.0.1:80", "localhost", true),
            ("127.0.0.1:7420", "localhost", false),
            ("127.0.0.1:7420", "localhost:7421", false),
            ("127.0.0.1:7420", "localhost.example.com:7420", false),
            ("127.0.0.1:7420", "127.0.0.1:7420.example.com", false),
            ("127.0.0.1:7420", "192.0.2.7:7420", false),
            ("127.0.0.1:7420", "0.0.0.0:7420", false),
        ] {
            assert_eq!(admits(local, &[("host", host)]), expected, "{host}");
        }
        assert!(!admits("127.0.0.1:7420", &[]));
        assert!(!admits("127.0.0.1:7420", &[("host", "localhost:7420"), ("host", "example.com")]));
    }

    #[test]
    fn only_this_servers_own_page_is_an_origin() {
        for (header, expected) in [
            (("origin", "http://localhost:7420"), true),
            (("origin", "http://localhost:7421"), false),
            (("origin", "http://127.0.0.1:7420"), false),
            (("origin", "https://localhost:7420"), false),
            (("origin", "null"), false),
            (("sec-fetch-site", "same-origin"), true),
            (("sec-fetch-site", "same-site"), false),
            (("sec-fetch-site", "cross-site"), false),
        ] {
            assert_eq!(
                admits("127.0.0.1:7420", &[("host", "localhost:7420"), header]),
                expected,
                "{header:?}"
            );
        }
    }
}
