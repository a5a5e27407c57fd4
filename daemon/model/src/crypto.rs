//! Random names, digests and signatures.

use ring::{
    digest, hmac,
    rand::{SecureRandom, SystemRandom},
};

/// `bytes` random bytes, in hex.
pub fn random_hex(bytes: usize) -> String {
    let mut buffer = vec![0; bytes];
    SystemRandom::new().fill(&mut buffer).expect("the operating system has a random number generator");
    hex(&buffer)
}

/// SHA-256 of a list of fields, in hex.
pub fn digest(fields: &[&str]) -> String {
    hex(digest::digest(&digest::SHA256, &encode(fields)).as_ref())
}

/// Compares digests, so that timing tells nothing about the secret.
pub fn same_secret(offered: &str, secret: &str) -> bool {
    digest(&[offered]) == digest(&[secret])
}

#[derive(Clone)]
pub struct Key(hmac::Key);

impl Key {
    pub fn new(secret: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    pub fn sign(&self, fields: &[&str]) -> String {
        hex(hmac::sign(&self.0, &encode(fields)).as_ref())
    }

    /// Of the text as it is, for a reader that does not know the encoding of fields.
    pub fn sign_plain(&self, text: &str) -> String {
        hex(hmac::sign(&self.0, text.as_bytes()).as_ref())
    }

    pub fn verifies(&self, fields: &[&str], signature: &str) -> bool {
        same_secret(signature, &self.sign(fields))
    }
}

/// Each field follows its length, so no two lists share an encoding.
fn encode(fields: &[&str]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for field in fields {
        bytes.extend((field.len() as u64).to_be_bytes());
        bytes.extend(field.as_bytes());
    }
    bytes
}

fn hex(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}
