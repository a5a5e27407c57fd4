//! Rate limits. Each token has its own, so that one client cannot starve another or the console.
//! Refusals count against the peer's address, and hold back only tokens that are not known yet.

use std::{collections::HashMap, net::IpAddr, time::Instant};

use foreclick_proto::{Reason, v1::Error};

use crate::Result;

#[derive(Clone, Copy)]
struct Allowance {
    at_once: f64,
    per_second: f64,
}

const REQUESTS: Allowance = Allowance { at_once: 600.0, per_second: 200.0 };
const REFUSALS: Allowance = Allowance { at_once: 60.0, per_second: 10.0 };

/// Beyond this many of either kind, those at rest are forgotten.
const MAX_TRACKED: usize = 4_096;

#[derive(Clone, Copy)]
struct Bucket {
    used: f64,
    at: Instant,
}

impl Bucket {
    fn level(self, allowance: Allowance, now: Instant) -> f64 {
        (self.used - (now - self.at).as_secs_f64() * allowance.per_second).max(0.0)
    }

    fn check(self, allowance: Allowance, now: Instant, what: &str) -> Result<()> {
        if self.level(allowance, now) + 1.0 <= allowance.at_once {
            return Ok(());
        }
        let Allowance { at_once, per_second } = allowance;
        let message = format!("too many {what}: the limit is {at_once} at once, then {per_second} a second");
        Err(Error::new(Reason::LimitExceeded, message, "Wait a second, then go more slowly."))
    }

    fn fill(&mut self, allowance: Allowance, now: Instant) {
        *self = Self { used: allowance.at_once.min(self.level(allowance, now) + 1.0), at: now };
    }
}

#[derive(Default)]
pub struct Rates {
    tokens: HashMap<String, Bucket>,
    peers: HashMap<IpAddr, Bucket>,
}

impl Rates {
    pub fn check_peer(&self, peer: IpAddr, now: Instant) -> Result<()> {
        self.peers
            .get(&peer)
            .map_or(Ok(()), |bucket| bucket.check(REFUSALS, now, "refused requests from this address"))
    }

    pub fn note_refusal(&mut self, peer: IpAddr, now: Instant) {
        if self.peers.len() >= MAX_TRACKED {
            self.peers.retain(|_, bucket| bucket.level(REFUSALS, now) > 0.0);
        }
        self.peers.entry(peer).or_insert(Bucket { used: 0.0, at: now }).fill(REFUSALS, now);
    }

    pub fn admit(&mut self, token: Option<&str>, peer: IpAddr, now: Instant) -> Result<()> {
        let Some(bucket) = token.and_then(|token| self.tokens.get_mut(token)) else {
            return self.check_peer(peer, now);
        };
        bucket.check(REQUESTS, now, "requests with this token").map(|()| bucket.fill(REQUESTS, now))
    }

    pub fn knows(&self, token: &str) -> bool {
        self.tokens.contains_key(token)
    }

    pub fn note_accepted(&mut self, token: &str, now: Instant) {
        if self.tokens.len() >= MAX_TRACKED {
            self.tokens.retain(|_, bucket| bucket.level(REQUESTS, now) > 0.0);
        }
        if !self.knows(token) {
            self.tokens.insert(token.to_owned(), Bucket { used: 1.0, at: now });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_flood_holds_back_only_its_own_token_and_only_for_a_while() {
        let mut rates = Rates::default();
        let peer = IpAddr::from([127, 0, 0, 1]);
        let now = Instant::now();
        ["loud", "quiet"].iter().for_each(|token| rates.note_accepted(token, now));
        let mut admitted =
            |token, at| (0..1_000).filter(|_| rates.admit(Some(token), peer, at).is_ok()).count();
        assert_eq!([admitted("loud", now), admitted("loud", now + Duration::from_secs(1))], [599, 200]);

        (0..6_000).for_each(|_| rates.note_refusal(peer, now));
        assert!(rates.admit(Some("guess"), peer, now).is_err() && rates.admit(None, peer, now).is_err());
        assert!(rates.admit(Some("quiet"), peer, now).is_ok());
        assert!(rates.admit(Some("new"), peer, now + Duration::from_millis(100)).is_ok());
    }
}
