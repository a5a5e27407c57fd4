//! Asks at once all that the last reading of a window came to ask.
//!
//! A walk learns what to ask next only from an answer, so the app is idle for much of it. Most of a window is the
//! same from one reading to the next. Only the questions are remembered: every answer is the app's of this reading.

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque},
    sync::Mutex,
    time::Duration,
};

use foreclick_core::{Result, lock, scene::Handle};
use serde::de::DeserializeOwned;
use tokio::time::Instant;
use zbus::zvariant::Type;

use super::{
    App, Toolkit,
    app::{ACCESSIBLE, COMPONENT, PROPERTIES, split},
    framing::Method,
    wire::Pending,
};

const MAX_WINDOWS: usize = 3;

/// Any other call waits behind these, within its own deadline.
const MAX_QUESTIONS: usize = 6_000;
const MAX_DURATION: Duration = Duration::from_millis(400);

/// What is cheap and harmless to ask of any node, whatever has become of it. No text is among them, since a field may
/// have come to hold a password.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Question {
    States,
    Role,
    Name,
    Description,
    Attributes,
    Extents,
    ChildCount,
    ChildAt(i32),
    /// Not for a list or a table, which may have grown too long to list.
    Children,
}

type Asked = Vec<(Handle, Question)>;

/// For each window's node, the latest first.
#[derive(Default)]
pub(super) struct LastQuestions(Mutex<VecDeque<(Handle, Asked)>>);

struct Reading {
    sent: HashMap<(Handle, Question), Pending>,
    asked: Asked,
}

tokio::task_local! {
    static READING: RefCell<Reading>;
}

impl App {
    /// Runs a reading of all of a window.
    pub async fn reading_ahead<T>(&self, window: &Handle, work: impl Future<Output = T>) -> T {
        // The others have not been seen to take questions about nodes that are gone.
        if !matches!(self.toolkit, Toolkit::Gtk3 | Toolkit::Gtk4 | Toolkit::Qt | Toolkit::Chromium) {
            return work.await;
        }
        let began = Instant::now();
        let last = {
            let mut all = lock(&self.last_questions.0);
            all.iter().position(|(known, _)| known == window).and_then(|place| all.remove(place))
        };
        let send = |(node, question): (Handle, Question)| {
            let pending = self.send(&node, question);
            ((node, question), pending)
        };
        let sent: HashMap<_, _> =
            last.unwrap_or_else(|| (window.clone(), Vec::new())).1.into_iter().map(send).collect();
        let reading = Reading { asked: Vec::with_capacity(sent.len()), sent };
        let noted = async { (work.await, READING.with(|it| std::mem::take(&mut it.borrow_mut().asked))) };
        let (result, mut asked) = READING.scope(RefCell::new(reading), noted).await;
        if began.elapsed() < MAX_DURATION {
            asked.truncate(MAX_QUESTIONS);
            let mut all = lock(&self.last_questions.0);
            all.truncate(MAX_WINDOWS - 1);
            all.push_front((window.clone(), asked));
        }
        result
    }

    /// `None` if the node is gone.
    pub(super) async fn ask<T: DeserializeOwned + Type>(
        &self,
        node: &Handle,
        question: Question,
    ) -> Result<Option<T>> {
        let sent = READING.try_with(|reading| {
            let (mut reading, key) = (reading.borrow_mut(), (node.clone(), question));
            let sent = reading.sent.remove(&key);
            reading.asked.push(key);
            sent
        });
        let reply = match sent {
            Ok(Some(pending)) => self.wait_for(pending).await?,
            _ => self.in_turn(|| self.send(node, question)).await?,
        };
        Ok(reply.value())
    }

    fn send(&self, node: &Handle, question: Question) -> Pending {
        let (wire, (destination, path)) = (self.wire_to(node), split(node));
        let method = |interface, name| Method { destination, path, interface, name };
        let plain = |name| wire.send(method(ACCESSIBLE, name), &());
        let property = |name| wire.send(method(PROPERTIES, "Get"), &(ACCESSIBLE, name));
        match question {
            Question::States => plain("GetState"),
            Question::Role => plain("GetRole"),
            Question::Attributes => plain("GetAttributes"),
            Question::Children => plain("GetChildren"),
            Question::Name => property("Name"),
            Question::Description => property("Description"),
            Question::ChildCount => property("ChildCount"),
            Question::Extents => wire.send(method(COMPONENT, "GetExtents"), &self.coordinates()),
            Question::ChildAt(index) => wire.send(method(ACCESSIBLE, "GetChildAtIndex"), &index),
        }
    }
}
