//! Cutting what a VNC viewer sends into messages (RFC 6143, section 7.5), so that its input can be held back.

use foreclick_core::{Reason, Result};

/// The version, the security type `None`, and whether the desktop is shared.
const HANDSHAKE_BYTES: usize = 12 + 1 + 1;
const MAX_MESSAGE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It only says which pixels are wanted, and how.
    Viewing,
    Input,
    /// The clipboards are separate, and the size is the desktop's own.
    Unwanted,
}

#[derive(Default)]
pub struct Filter {
    handshake_passed: usize,
    unfinished: Vec<u8>,
    /// Some key or pointer event has been let through.
    pub has_passed_input: bool,
}

/// The length and the kind of the message that `bytes` begin with. `None` until enough of it has come to tell.
fn measure(bytes: &[u8]) -> Result<Option<(usize, Kind)>> {
    let number = |range: std::ops::Range<usize>| {
        Some(bytes.get(range)?.iter().fold(0_u32, |sum, byte| sum << 8 | u32::from(*byte)))
    };
    let Some(kind) = bytes.first() else { return Ok(None) };
    let (length, kind) = match kind {
        // SetPixelFormat, SetEncodings, FramebufferUpdateRequest, EnableContinuousUpdates and ClientFence.
        0 => (Some(20), Kind::Viewing),
        2 => (number(2..4).map(|count| 4 + 4 * count), Kind::Viewing),
        3 | 150 => (Some(10), Kind::Viewing),
        248 => (number(8..9).map(|length| 9 + length), Kind::Viewing),
        // KeyEvent, PointerEvent and QEMU's extended key event. A pointer event's top bit announces one more byte.
        4 => (Some(8), Kind::Input),
        5 => (number(1..2).map(|buttons| 6 + (buttons >> 7)), Kind::Input),
        255 => (Some(12), Kind::Input),
        // ClientCutText, whose length is negative in its extended form, and SetDesktopSize.
        6 => (number(4..8).map(|length| 8 + length.cast_signed().unsigned_abs()), Kind::Unwanted),
        251 => (number(6..7).map(|screens| 8 + 16 * screens), Kind::Unwanted),
        _ => (Some(u32::MAX), Kind::Unwanted),
    };
    if length.is_some_and(|length| length as usize > MAX_MESSAGE_BYTES) {
        return Err(
            Reason::BadRequest.error("the viewer sent a message that is not known", "Open the view again.")
        );
    }
    Ok(length.map(|length| (length as usize, kind)))
}

impl Filter {
    /// What of these bytes, and of earlier ones that they complete, goes on to the server.
    pub fn pass(&mut self, bytes: &[u8], takes_input: bool) -> Result<Vec<u8>> {
        let (handshake, rest) = bytes.split_at(bytes.len().min(HANDSHAKE_BYTES - self.handshake_passed));
        self.handshake_passed += handshake.len();
        self.unfinished.extend(rest);
        let mut passed = handshake.to_vec();
        while let Some((length, kind)) = measure(&self.unfinished)?
            && length <= self.unfinished.len()
        {
            let message = self.unfinished.drain(..length);
            if kind == Kind::Viewing || (kind == Kind::Input && takes_input) {
                self.has_passed_input |= kind == Kind::Input;
                passed.extend(message);
            }
        }
        Ok(passed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HANDSHAKE: &[u8] = b"RFB 003.008\n\x01\x01";
    const ENCODINGS: &[u8] = &[2, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0, 5];
    const KEY: &[u8] = &[4, 1, 0, 0, 0, 0, 0, b'a'];
    const CLICK: &[u8] = &[5, 1, 0, 9, 0, 9];
    const PASTE: &[u8] = &[6, 0, 0, 0, 0, 0, 0, 2, b'h', b'i'];
    const REQUEST: &[u8] = &[3, 1, 0, 0, 0, 0, 4, 0, 3, 0];

    #[test]
    fn input_passes_only_when_it_is_taken_however_the_bytes_are_cut() {
        let sent = [HANDSHAKE, ENCODINGS, KEY, PASTE, CLICK, REQUEST].concat();
        for piece in 1..=sent.len() {
            let passed = |takes_input| {
                let mut filter = Filter::default();
                sent.chunks(piece).flat_map(|it| filter.pass(it, takes_input).unwrap()).collect::<Vec<_>>()
            };
            assert_eq!(passed(false), [HANDSHAKE, ENCODINGS, REQUEST].concat());
            assert_eq!(passed(true), [HANDSHAKE, ENCODINGS, KEY, CLICK, REQUEST].concat());
        }
    }

    #[test]
    fn an_unknown_or_endless_message_is_refused() {
        for message in [&[77][..], &[6, 0, 0, 0, 127, 0, 0, 0]] {
            assert!(Filter::default().pass(&[HANDSHAKE, message].concat(), true).is_err());
        }
    }
}
