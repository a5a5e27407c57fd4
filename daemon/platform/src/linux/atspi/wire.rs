//! A D-Bus connection for thousands of small calls.
//!
//! zbus spends several system calls and task switches on each message, which made it most of the time
//! that reading a window took. Here all the calls that are ready go out in one write, and one read
//! brings many replies.

use std::{
    collections::HashMap,
    io,
    os::{linux::net::SocketAddrExt, unix::net::SocketAddr},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use foreclick_core::lock;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{UnixStream, unix},
    sync::{Notify, oneshot},
    task::AbortHandle,
};
use zbus::{
    address::transport::{Transport, UnixSocket},
    zvariant::{DynamicType, Type},
};

use super::framing::{Body, METHOD_RETURN, Message, Method, SIGNAL};

const READ_BYTES: usize = 16 << 10;

/// An app with this many calls to answer is busy until the timer's next tick, a millisecond later.
const BACKLOG: usize = 96;
const BACKLOG_PAUSE: Duration = Duration::from_micros(100);

pub const fn of_the_bus(name: &'static str) -> Method<'static> {
    Method {
        destination: "org.freedesktop.DBus",
        path: "/org/freedesktop/DBus",
        interface: "org.freedesktop.DBus",
        name,
    }
}

/// What the bus answers for a program that has left it without answering.
const NO_REPLY: &str = "org.freedesktop.DBus.Error.NoReply";

/// What came of a call.
pub enum Reply {
    Returned(Body),
    /// It was answered with an error, or could not be sent.
    Refused,
    /// It was sent and never answered, so it may or may not have been carried out.
    Lost,
}

impl Reply {
    fn of(message: &Message) -> Self {
        match message.kind {
            METHOD_RETURN => message.to_body().map_or(Self::Lost, Self::Returned),
            _ if message.error_name == NO_REPLY => Self::Lost,
            _ => Self::Refused,
        }
    }

    /// What was returned, if it is of that type.
    pub fn value<T: DeserializeOwned + Type>(&self) -> Option<T> {
        match self {
            Self::Returned(body) => body.decode(),
            Self::Refused | Self::Lost => None,
        }
    }
}

struct Shared {
    /// `None` once the connection has closed.
    waiting: Mutex<Option<HashMap<u32, oneshot::Sender<Reply>>>>,
    outgoing: Mutex<Vec<u8>>,
    has_outgoing: Notify,
}

pub struct Wire {
    shared: Arc<Shared>,
    last_serial: AtomicU32,
    carrier: AbortHandle,
}

impl Wire {
    /// To an app's own socket.
    pub async fn direct(address: &str) -> io::Result<Self> {
        Self::connect(address, |_| {}).await
    }

    pub async fn to_bus(address: &str, on_signal: impl Fn(&Message) + Send + 'static) -> io::Result<Self> {
        let wire = Self::connect(address, on_signal).await?;
        let name: Option<String> = wire.call(of_the_bus("Hello"), &()).await;
        name.map(|_| wire).ok_or_else(|| io::Error::other("the bus gave this connection no name"))
    }

    /// Only to a Unix socket: an app chooses its address, and other kinds can start programs or reach the network.
    async fn connect(address: &str, on_signal: impl Fn(&Message) + Send + 'static) -> io::Result<Self> {
        let address: zbus::Address = address.parse().map_err(io::Error::other)?;
        let mut stream = match address.transport() {
            Transport::Unix(socket) => match socket.path() {
                UnixSocket::File(path) => UnixStream::connect(path).await?,
                UnixSocket::Abstract(name) => {
                    UnixStream::connect_addr(&SocketAddr::from_abstract_name(name.as_encoded_bytes())?.into())
                        .await?
                }
                _ => return Err(io::ErrorKind::Unsupported.into()),
            },
            _ => return Err(io::ErrorKind::Unsupported.into()),
        };
        authenticate(&mut stream).await?;
        let shared = Arc::new(Shared {
            waiting: Mutex::new(Some(HashMap::new())),
            outgoing: Mutex::default(),
            has_outgoing: Notify::new(),
        });
        let own = shared.clone();
        let carrier = tokio::spawn(async move {
            let (reader, writer) = stream.split();
            tokio::select! {
                _ = own.send_all(writer) => {}
                _ = own.receive_all(reader, on_signal) => {}
            }
            *lock(&own.waiting) = None;
        });
        Ok(Self { shared, last_serial: AtomicU32::new(0), carrier: carrier.abort_handle() })
    }

    pub fn is_open(&self) -> bool {
        lock(&self.shared.waiting).is_some()
    }

    /// Asks a question. `None` for an error, a reply of another type, or a connection that closes first.
    pub async fn call<T: DeserializeOwned + Type>(
        &self,
        method: Method<'_>,
        arguments: &(impl Serialize + DynamicType),
    ) -> Option<T> {
        self.request(method, arguments).await.value()
    }

    pub async fn request(&self, method: Method<'_>, arguments: &(impl Serialize + DynamicType)) -> Reply {
        self.send(method, arguments).reply().await
    }

    /// The call goes out whether or not its reply is awaited.
    pub fn send(&self, method: Method<'_>, arguments: &(impl Serialize + DynamicType)) -> Pending {
        // A serial is never zero.
        let serial = self.last_serial.fetch_add(1, Ordering::Relaxed) % u32::MAX + 1;
        let (sender, reply) = oneshot::channel();
        let request = method.encode(serial, arguments);
        match (lock(&self.shared.waiting).as_mut(), request) {
            (Some(waiting), Some(request)) => {
                waiting.insert(serial, sender);
                lock(&self.shared.outgoing).extend_from_slice(&request);
            }
            _ => drop(sender.send(Reply::Refused)),
        }
        self.shared.has_outgoing.notify_one();
        Pending { shared: self.shared.clone(), serial, reply, is_answered: false }
    }
}

/// The EXTERNAL mechanism: the server checks the user id against the socket's.
async fn authenticate(stream: &mut UnixStream) -> io::Result<()> {
    let uid: String =
        rustix::process::geteuid().as_raw().to_string().bytes().map(|digit| format!("{digit:02x}")).collect();
    stream.write_all(format!("\0AUTH EXTERNAL {uid}\r\n").as_bytes()).await?;
    let mut answer = Vec::with_capacity(128);
    while !answer.ends_with(b"\r\n") && answer.len() < 512 && stream.read_buf(&mut answer).await? > 0 {}
    if !answer.starts_with(b"OK ") {
        return Err(io::Error::other("it refuses this user"));
    }
    stream.write_all(b"BEGIN\r\n").await
}

impl Shared {
    async fn send_all(&self, mut writer: unix::WriteHalf<'_>) -> io::Result<()> {
        loop {
            self.has_outgoing.notified().await;
            let batch = std::mem::take(&mut *lock(&self.outgoing));
            writer.write_all(&batch).await?;
        }
    }

    /// Returns when the connection is of no more use.
    async fn receive_all(&self, mut reader: unix::ReadHalf<'_>, on_signal: impl Fn(&Message)) -> Option<()> {
        let mut buffer = Vec::new();
        loop {
            buffer.reserve(READ_BYTES);
            reader.read_buf(&mut buffer).await.ok().filter(|count| *count > 0)?;
            let mut used = 0;
            while let Some((message, length)) = Message::first_in(&buffer[used..]).ok()? {
                used += length;
                if message.kind == SIGNAL {
                    on_signal(&message);
                } else if let Some(call) = lock(&self.waiting).as_mut()?.remove(&message.reply_serial) {
                    let _ = call.send(Reply::of(&message));
                }
            }
            buffer.drain(..used);
            if buffer.is_empty() {
                buffer.shrink_to(READ_BYTES);
            }
            // An app spends longer on waking a reader for each reply than on the reply.
            if used < READ_BYTES && lock(&self.waiting).as_ref()?.len() > BACKLOG {
                tokio::time::sleep(BACKLOG_PAUSE).await;
            }
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.carrier.abort();
    }
}

/// A call that has been sent.
pub struct Pending {
    shared: Arc<Shared>,
    serial: u32,
    reply: oneshot::Receiver<Reply>,
    is_answered: bool,
}

impl Pending {
    pub async fn reply(mut self) -> Reply {
        let reply = (&mut self.reply).await.unwrap_or(Reply::Lost);
        self.is_answered = true;
        reply
    }
}

/// A frozen app never answers, so a call that is given up has to take itself off the list.
impl Drop for Pending {
    fn drop(&mut self) {
        if !self.is_answered
            && let Some(calls) = lock(&self.shared.waiting).as_mut()
        {
            calls.remove(&self.serial);
        }
    }
}
