//! Named clients and their bearer tokens, of which only digests are kept.

use std::{path::PathBuf, sync::Mutex};

use foreclick_core::{
    DesktopName, Reason, Result, console,
    crypto::{digest, random_hex},
    lock,
    text::quote,
};
use foreclick_proto::home::Home;
use serde::{Deserialize, Serialize};

use crate::state_file::{load_list, save_list};

pub const FILE: &str = "clients.json";
const MAX_TOKENS: usize = 1_000;

#[derive(Serialize, Deserialize)]
pub struct Token {
    client: String,
    /// The only one that it may use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    desktop: Option<DesktopName>,
    digest: String,
}

/// It covers the desktop, so that a release which knows of none does not take the token as one for all.
fn digest_of(token: &str, desktop: Option<&DesktopName>) -> String {
    digest(&Vec::from_iter([token].into_iter().chain(desktop.map(DesktopName::as_str))))
}

pub struct Clients(Mutex<PathBuf>);

/// Names appear in the caption, so they cannot hold anything that would pass for other text.
pub fn valid_name(name: String) -> Result<String> {
    if (1..=40).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    {
        return Ok(name);
    }
    Err(Reason::BadRequest
        .error(format!("{} is not a client name", quote(&name)), "Use 1 to 40 letters, digits, -, _ or ."))
}

impl Clients {
    pub fn new(home: &Home) -> Self {
        Self(Mutex::new(home.state_dir.join(FILE)))
    }

    /// The token's client, and the desktop that it is confined to.
    pub fn holder_of(&self, token: &str) -> Result<(String, Option<DesktopName>)> {
        let is_it = |known: &Token| known.digest == digest_of(token, known.desktop.as_ref());
        let found = load_list::<Token>(&lock(&self.0))?.into_iter().find(is_it);
        found.map(|token| (token.client, token.desktop)).ok_or_else(|| {
            Reason::Unauthorized.error(
                "the client token is unknown or was revoked",
                "The person can make one with `foreclick token NAME`.",
            )
        })
    }

    pub fn issue(&self, client: &str, desktop: Option<DesktopName>) -> Result<String> {
        if client.eq_ignore_ascii_case(console::CLIENT) {
            return Err(Reason::BadRequest.error("that name is the console's own", "Choose another."));
        }
        let path = lock(&self.0);
        let mut tokens: Vec<Token> = load_list(&path)?;
        if tokens.len() >= MAX_TOKENS {
            return Err(Reason::LimitExceeded.error(
                format!("{MAX_TOKENS} tokens exist"),
                "Void some with `foreclick token NAME --revoke`.",
            ));
        }
        let token = format!("fct_{}", random_hex(24));
        tokens.push(Token {
            client: client.to_owned(),
            digest: digest_of(&token, desktop.as_ref()),
            desktop,
        });
        save_list(&path, &tokens).map(|()| token)
    }

    pub fn revoke(&self, client: &str) -> Result<u32> {
        let path = lock(&self.0);
        let (revoked, kept): (Vec<Token>, Vec<Token>) =
            load_list(&path)?.into_iter().partition(|token: &Token| token.client == client);
        if revoked.is_empty() {
            return Err(Reason::NotFound.error(
                format!("{client} has no token"),
                "Check the name in `foreclick audit --event token`.",
            ));
        }
        save_list(&path, &kept).map(|()| revoked.len() as u32)
    }
}
