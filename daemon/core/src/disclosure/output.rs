//! Masking a program's output, which comes in pieces that may end in the middle of a value.

use crate::privacy::{Masking, Span, placeholder, spans};

/// A line that is longer than this is passed on in parts.
const MAX_HELD_BYTES: usize = 64 << 10;

/// No value but a private key is longer than this.
const CONTEXT_BYTES: usize = 512;

/// Bytes of output that have been through masking.
#[derive(Debug)]
pub struct MaskedBytes(Vec<u8>);

impl From<MaskedBytes> for Vec<u8> {
    fn from(masked: MaskedBytes) -> Self {
        masked.0
    }
}

/// One stream of output.
#[derive(Default)]
pub(crate) struct OutputStream {
    /// What has come, and has not been passed on.
    held: Vec<u8>,
    /// The end of what has been passed on, in which a value may have begun.
    context: String,
    /// The context ends in a value, for which a placeholder has gone out.
    ends_in_a_value: bool,
}

impl OutputStream {
    pub fn push(&mut self, bytes: &[u8]) {
        self.held.extend(bytes);
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// Passes on the lines that are whole.
    pub(super) fn take_lines(&mut self, level: Masking) -> Option<MaskedBytes> {
        let mut end = self.held.iter().rposition(|byte| b"\n\r".contains(byte)).map_or(0, |at| at + 1);
        if self.held.len() - end > MAX_HELD_BYTES {
            end = self.start_of_a_character(self.held.len() - CONTEXT_BYTES);
        }
        self.take(end, level)
    }

    pub(super) fn take_all(&mut self, level: Masking) -> Option<MaskedBytes> {
        self.take(self.held.len(), level)
    }

    /// For output that was cut off. Its last words may be the start of a value, which masking would not know.
    pub fn drop_unfinished_value(&mut self) {
        let words = self.held.split_inclusive(u8::is_ascii_whitespace).rev();
        let is_unfinished = |word: &&[u8]| {
            !word.last().is_some_and(u8::is_ascii_whitespace) || word.iter().any(u8::is_ascii_digit)
        };
        let length: usize = words.take_while(is_unfinished).map(<[u8]>::len).sum();
        self.held.truncate(self.held.len() - length);
    }

    fn start_of_a_character(&self, at: usize) -> usize {
        (at.saturating_sub(3)..=at).rfind(|at| self.held[*at] & 0xc0 != 0x80).unwrap_or(at)
    }

    /// Passes on `end` bytes, and more if a value lies across that place.
    fn take(&mut self, end: usize, level: Masking) -> Option<MaskedBytes> {
        if end == 0 {
            return None;
        }
        // A stand-in for each byte that is no text keeps the offsets.
        let mut text = std::mem::take(&mut self.context);
        let start = text.len();
        for chunk in self.held.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| ' '));
        }
        let (mut done, mut end) = (start, start + end);
        let mut masked = Vec::new();
        let mut open_value = None;
        for Span { kind, range } in spans(&text, level) {
            if range.end <= start || range.start >= end {
                continue;
            }
            masked.extend(&self.held[done - start..range.start.max(done) - start]);
            if range.start >= start || !self.ends_in_a_value {
                masked.extend(placeholder(kind).as_bytes());
            }
            (done, end) = (range.end, end.max(range.end));
            open_value = (range.end == text.len()).then_some(range.start);
        }
        masked.extend(&self.held[done - start..end - start]);
        self.held.drain(..end - start);
        self.ends_in_a_value = open_value.is_some();
        self.context = match open_value {
            // A private key goes on until its last line, however long it is.
            Some(from) if end - from > 2 * CONTEXT_BYTES => {
                let (head, tail) = (from + CONTEXT_BYTES, end - CONTEXT_BYTES);
                [&text[from..text.floor_char_boundary(head)], &text[text.floor_char_boundary(tail)..end]]
                    .concat()
            }
            Some(from) => text[from..end].to_owned(),
            None => {
                let line = text[..end].rfind('\n').map_or(0, |at| at + 1);
                text[text.floor_char_boundary(line.max(end.saturating_sub(CONTEXT_BYTES)))..end].to_owned()
            }
        };
        Some(MaskedBytes(masked))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through(bytes: &[u8], piece: usize) -> Vec<u8> {
        let mut stream = OutputStream::default();
        let mut out = Vec::new();
        for piece in bytes.chunks(piece) {
            stream.push(piece);
            out.extend(stream.take_lines(Masking::Standard).into_iter().flat_map(Vec::from));
        }
        out.extend(stream.take_all(Masking::Standard).into_iter().flat_map(Vec::from));
        out
    }

    #[test]
    fn output_is_masked_as_a_whole_wherever_its_pieces_end() {
        let key = format!(
            "-----BEGIN RSA PRIVATE KEY-----\n{}-----END RSA PRIVATE KEY-----",
            "MIIBOgIBAAJBAKj34GkxFhD90vcNLYLInFEX6Ppy1tPf9Cnzj4p4WGeKLs1Pt8Qu\n".repeat(30)
        );
        let text =
            format!("이름 jo@example.com\r\ncard 4111 1111 1111 1111\n{key}\nafter\nlast 010-1234-5678");
        for piece in [1, 2, 7, 64, 65, 4_096] {
            let out = String::from_utf8(through(text.as_bytes(), piece)).unwrap();
            assert_eq!(out, Masking::Standard.text(&text), "in pieces of {piece}");
        }
    }

    #[test]
    fn output_that_is_cut_off_does_not_show_the_start_of_a_value() {
        for (cut, shown) in [("card 4111 1111 1111 1", "card "), ("to jo@exam", "to "), ("Name: ", "Name: ")]
        {
            let mut stream = OutputStream::default();
            stream.push(cut.as_bytes());
            stream.drop_unfinished_value();
            assert_eq!(Vec::from(stream.take_all(Masking::Standard).unwrap()), shown.as_bytes());
        }
    }

    #[test]
    fn a_value_in_a_very_long_line_is_masked_and_other_bytes_stay() {
        let line = "한 jo@example.com ".repeat(20_000);
        assert_eq!(through(line.as_bytes(), 4_093), Masking::Standard.text(&line).as_bytes());
        assert_eq!(through(b"\xff\xfe jo@example.com \x80\n", 3), b"\xff\xfe [masked:email] \x80\n");
    }
}
