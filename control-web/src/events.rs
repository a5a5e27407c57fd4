//! The daemon's streams as server-sent events.

use std::{convert::Infallible, marker::PhantomData, time::Duration};

use axum::response::{
    IntoResponse, Response, Sse,
    sse::{Event, KeepAlive},
};
use foreclick_proto::v1 as pb;
use futures_util::{Stream, StreamExt, stream, stream::BoxStream};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tonic::{Status, Streaming};

use crate::{call::Failure, openapi::Document, stream_slots::StreamSlot, table::Reply};

const HEARTBEAT: Duration = Duration::from_secs(5);

/// A stream whose events each carry a `T`. If the daemon goes, an event named `error` ends it.
pub struct Events<T>(BoxStream<'static, Event>, PhantomData<fn() -> T>);

pub fn event(name: &str, data: &impl Serialize) -> Event {
    Event::default().event(name).data(serde_json::to_string(data).unwrap_or_default())
}

impl<T> Events<T> {
    pub fn new<M>(
        messages: impl Stream<Item = Result<M, Status>> + Send + 'static,
        slot: StreamSlot,
        translate: fn(M) -> Event,
    ) -> Self
    where
        M: 'static,
    {
        let events = messages.map(move |message| {
            message.map_or_else(|status| event("error", &Failure::from(pb::Error::from(status))), translate)
        });
        Self(events.inspect(move |_| _ = &slot).boxed(), PhantomData)
    }
}

/// A session has few events, so even a reader that never takes them holds up nothing.
pub fn of_session(
    messages: Streaming<pb::WatchSessionResponse>,
    slot: StreamSlot,
) -> Events<pb::SessionEvent> {
    Events::new(messages, slot, |message| {
        let happened = message.event.unwrap_or_default();
        event(&happened.event_type, &happened).id(happened.event_id.to_string())
    })
}

/// Summaries have no end, and all streams share one connection to the daemon. So they are always
/// taken from it, and a slow reader gets the latest.
pub fn of_summaries(
    mut messages: Streaming<pb::WatchSummaryResponse>,
    slot: StreamSlot,
) -> Events<pb::WatchSummaryResponse> {
    let (latest, reader) = watch::channel(Ok(pb::WatchSummaryResponse::default()));
    tokio::spawn(async move {
        let drain = async {
            while let Some(message) = messages.next().await {
                latest.send_modify(|old| *old = message);
            }
        };
        tokio::select! {
            () = drain => {}
            () = latest.closed() => {}
        }
    });
    let summaries = stream::unfold(reader, async |mut reader| {
        reader.changed().await.ok()?;
        let summary = reader.borrow_and_update().clone();
        Some((summary, reader))
    });
    Events::new(summaries, slot, |summary| event("summary", &summary))
}

impl<T> IntoResponse for Events<T> {
    fn into_response(self) -> Response {
        let heartbeat = KeepAlive::new().interval(HEARTBEAT).text("heartbeat");
        Sse::new(self.0.map(Ok::<_, Infallible>)).keep_alive(heartbeat).into_response()
    }
}

impl<T: JsonSchema> Reply for Events<T> {
    fn describe(document: &mut Document) -> Value {
        let description = "Server-sent events. The `data` of each is JSON, as in `x-event-data`.";
        json!({ "text/event-stream": { "schema": { "description": description }, "x-event-data": document.response_schema::<T>() } })
    }
}
