//! Signed permission to do one action once.

use crate::{
    Reason, Result,
    crypto::{Key, random_hex},
    time::Timestamp,
};

/// Every field is text, as the caller holds it, so the signature covers exactly what comes back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ticket {
    pub ticket_id: String,
    pub session_id: String,
    pub scene_id: String,
    pub element_id: String,
    pub focus_hash: String,
    pub action_hash: String,
    pub issued_at: String,
    pub expires_at: String,
    pub nonce: String,
    pub signature: String,
}

impl Ticket {
    /// Completes a ticket that so far only says what it is for.
    pub(crate) fn issue(mut self, key: &Key, now: Timestamp, expires_at: Timestamp) -> Self {
        self.ticket_id = random_hex(16);
        self.nonce = random_hex(16);
        self.issued_at = now.to_string();
        self.expires_at = expires_at.to_string();
        self.signature = key.sign(&self.signed_fields());
        self
    }

    fn signed_fields(&self) -> [&str; 10] {
        // No `..`, so that a new field cannot go unsigned.
        let Self {
            ticket_id,
            session_id,
            scene_id,
            element_id,
            focus_hash,
            action_hash,
            issued_at,
            expires_at,
            nonce,
            signature: _,
        } = self;
        let purpose = "foreclick ticket 1";
        [
            purpose,
            ticket_id,
            session_id,
            scene_id,
            element_id,
            focus_hash,
            action_hash,
            issued_at,
            expires_at,
            nonce,
        ]
    }

    /// Checks that this is the very ticket that the session was given.
    pub(crate) fn check_is(&self, issued: &Self, key: &Key) -> Result<()> {
        let problem = if !key.verifies(&self.signed_fields(), &self.signature) {
            "the ticket's signature does not fit its fields"
        } else if self != issued {
            "the ticket belongs to another session"
        } else {
            return Ok(());
        };
        Err(Reason::TicketInvalid
            .error(problem, "Send this session's ticket exactly as confirm returned it."))
    }

    pub(crate) fn expired(&self) -> crate::Error {
        Reason::TicketInvalid.error(format!("the ticket expired at {}", self.expires_at), "Propose again.")
    }
}
