//! D-Bus messages as bytes, after the specification's "Message Format". zvariant encodes the bodies.

use serde::{Serialize, de::DeserializeOwned};
use zbus::zvariant::{
    self, DynamicType, Endian, Signature, Type,
    serialized::{Context, Data},
};

pub const METHOD_RETURN: u8 = 2;
pub const SIGNAL: u8 = 4;

const METHOD_CALL: u8 = 1;
const NO_AUTO_START: u8 = 2;
const FIXED_HEADER: usize = 16;

/// The specification allows 128 MiB; no answer that is asked for here comes near this.
const MAX_MESSAGE: usize = 32 << 20;

const PATH: u8 = 1;
const INTERFACE: u8 = 2;
const MEMBER: u8 = 3;
const ERROR_NAME: u8 = 4;
const REPLY_SERIAL: u8 = 5;
const DESTINATION: u8 = 6;
const SENDER: u8 = 7;
const SIGNATURE: u8 = 8;

#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub destination: &'a str,
    pub path: &'a str,
    pub interface: &'a str,
    pub name: &'a str,
}

fn align(bytes: &mut Vec<u8>, to: usize) {
    bytes.resize(bytes.len().next_multiple_of(to), 0);
}

impl Method<'_> {
    /// Apps supply these names, and a bus hangs up on a client that sends a malformed one.
    fn is_well_formed(self) -> bool {
        zvariant::ObjectPath::try_from(self.path).is_ok()
            && zbus::names::BusName::try_from(self.destination).is_ok()
    }

    pub fn encode(self, serial: u32, arguments: &(impl Serialize + DynamicType)) -> Option<Vec<u8>> {
        let body = zvariant::to_bytes(Context::new_dbus(Endian::Little, 0), arguments)
            .ok()
            .filter(|_| self.is_well_formed())?;
        let mut bytes = Vec::with_capacity(256);
        bytes.extend([b'l', METHOD_CALL, NO_AUTO_START, 1]);
        bytes.extend([body.len() as u32, serial, 0].into_iter().flat_map(u32::to_le_bytes));
        for (code, kind, text) in [
            (PATH, b'o', self.path),
            (INTERFACE, b's', self.interface),
            (MEMBER, b's', self.name),
            (DESTINATION, b's', self.destination),
        ] {
            align(&mut bytes, 8);
            bytes.extend([code, 1, kind, 0].into_iter().chain((text.len() as u32).to_le_bytes()));
            bytes.extend_from_slice(text.as_bytes());
            bytes.push(0);
        }
        if !body.is_empty() {
            let signature = arguments.signature().to_string_no_parens();
            align(&mut bytes, 8);
            bytes.extend(
                [SIGNATURE, 1, b'g', 0, signature.len() as u8]
                    .into_iter()
                    .chain(signature.bytes())
                    .chain([0]),
            );
        }
        let fields = (bytes.len() - FIXED_HEADER) as u32;
        bytes[12..FIXED_HEADER].copy_from_slice(&fields.to_le_bytes());
        align(&mut bytes, 8);
        bytes.extend_from_slice(&body);
        Some(bytes)
    }
}

/// What a peer sent cannot be a message, so nothing after it can be trusted either.
#[derive(Debug, PartialEq)]
pub struct Malformed;

/// A message in the read buffer.
#[derive(Default)]
pub struct Message<'a> {
    pub kind: u8,
    pub reply_serial: u32,
    pub sender: &'a str,
    pub path: &'a str,
    pub member: &'a str,
    pub error_name: &'a str,
    signature: &'a str,
    is_big_endian: bool,
    body: &'a [u8],
}

impl<'a> Message<'a> {
    /// The first message and its length, or `None` if it has not all arrived.
    pub fn first_in(bytes: &'a [u8]) -> Result<Option<(Self, usize)>, Malformed> {
        let Some(&[order, kind, ..]) = bytes.get(..FIXED_HEADER) else { return Ok(None) };
        let mut message = Self { kind, is_big_endian: order == b'B', ..Self::default() };
        let [body, fields] = [4, 12].map(|at| message.number(bytes, at).unwrap_or_default());
        if !matches!(order, b'l' | b'B') || body.max(fields) > MAX_MESSAGE {
            return Err(Malformed);
        }
        let body_start = (FIXED_HEADER + fields).next_multiple_of(8);
        let Some(body) = bytes.get(body_start..body_start + body) else { return Ok(None) };
        message.body = body;
        message.read_fields(&bytes[..FIXED_HEADER + fields]).ok_or(Malformed)?;
        Ok(Some((message, body_start + body.len())))
    }

    fn number(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let bytes = *bytes.get(at..)?.first_chunk()?;
        Some(if self.is_big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) } as usize)
    }

    fn read_fields(&mut self, header: &'a [u8]) -> Option<()> {
        let mut at = FIXED_HEADER;
        while at < header.len() {
            let &[code, 1, kind, 0] = header.get(at..at + 4)? else { return None };
            let (start, length) = match kind {
                b'u' if code == REPLY_SERIAL => {
                    self.reply_serial = self.number(header, at + 4)? as u32;
                    at += 8;
                    continue;
                }
                b'u' => (at + 7, 0),
                b's' | b'o' => (at + 8, self.number(header, at + 4)?),
                b'g' => (at + 5, usize::from(*header.get(at + 4)?)),
                _ => return None,
            };
            let text = str::from_utf8(header.get(start..start.checked_add(length)?)?).ok()?;
            match code {
                PATH => self.path = text,
                MEMBER => self.member = text,
                ERROR_NAME => self.error_name = text,
                SENDER => self.sender = text,
                SIGNATURE => self.signature = text,
                _ => {}
            }
            at = (start + length + 1).next_multiple_of(8);
        }
        Some(())
    }

    /// An accessibility event starts with its detail, such as the state that has changed.
    pub fn first_string(&self) -> Option<&'a str> {
        if !self.signature.starts_with('s') {
            return None;
        }
        let length = self.number(self.body, 0)?;
        str::from_utf8(self.body.get(4..)?.get(..length)?).ok()
    }

    pub fn to_body(&self) -> Option<Body> {
        let context = Context::new_dbus(if self.is_big_endian { Endian::Big } else { Endian::Little }, 0);
        Some(Body { signature: self.signature.parse().ok()?, data: Data::new(self.body.to_vec(), context) })
    }
}

pub struct Body {
    signature: Signature,
    data: Data<'static, 'static>,
}

impl Body {
    /// `None` if it holds another type.
    pub fn decode<T: DeserializeOwned + Type>(&self) -> Option<T> {
        self.data.deserialize_for_dynamic_signature(&self.signature).ok().map(|(value, _)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const METHOD: Method =
        Method { destination: ":1.7", path: "/a/b", interface: "org.a11y.atspi.Text", name: "GetText" };

    #[test]
    fn zbus_writes_what_is_read_here_in_either_byte_order() {
        for endian in [Endian::Little, Endian::Big] {
            let call = zbus::Message::method_call("/", "Ask").unwrap().build(&()).unwrap();
            let reply =
                zbus::Message::method_return(&call.header()).unwrap().endian(endian).sender(":1.9").unwrap();
            let reply = reply.build(&("안녕", 7_i32)).unwrap();
            let bytes = reply.data().bytes();
            assert!((0..bytes.len()).all(|cut| matches!(Message::first_in(&bytes[..cut]), Ok(None))));

            let (message, length) = Message::first_in(bytes).unwrap().unwrap();
            let serial = call.primary_header().serial_num().get();
            assert_eq!(
                (message.kind, message.reply_serial, message.sender, length),
                (METHOD_RETURN, serial, ":1.9", bytes.len())
            );
            assert_eq!(message.first_string(), Some("안녕"));
            let body = message.to_body().unwrap();
            assert_eq!((body.decode(), body.decode::<u32>()), (Some(("안녕".to_owned(), 7_i32)), None));
        }
    }

    #[test]
    fn a_bad_name_is_never_sent_and_no_damage_to_a_message_is_a_panic() {
        assert!(Method { path: "/a//b", ..METHOD }.encode(1, &()).is_none());
        assert!(Method { destination: "no name", ..METHOD }.encode(1, &()).is_none());
        let whole = METHOD.encode(1, &(0_i32, 5_i32)).unwrap();
        assert_eq!(
            Message::first_in(&whole).unwrap().unwrap().0.to_body().unwrap().decode(),
            Some((0_i32, 5_i32))
        );
        let mut refused = 0;
        for (place, value) in
            (0..whole.len()).flat_map(|place| [0, 1, 0x7f, 0xff].map(|value| (place, value)))
        {
            let mut damaged = whole.clone();
            damaged[place] = value;
            refused += usize::from(Message::first_in(&damaged).is_err());
        }
        assert!(refused > 0);
    }
}
