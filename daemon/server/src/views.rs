//! The live views of desktops that are open: each is a connection to a VNC server, passed on to the person.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use foreclick_core::{
    DesktopName, Reason, Result, crypto::random_hex, desktops::Desktops, host::VncStream, lock,
};
use foreclick_proto::v1::ViewDesktopResponse;
use futures_util::{StreamExt, stream};
use tokio::{
    io::{AsyncWriteExt, WriteHalf},
    time::{sleep, timeout},
};
use tokio_util::{io::ReaderStream, sync::CancellationToken};

use crate::{rfb::Filter, updates::Streamed};

const MAX_VIEWS: usize = 16;
const CHUNK_BYTES: usize = 64 << 10;
const LOGIN_CHECK: Duration = Duration::from_secs(1);
const WRITING: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Views(Arc<Mutex<HashMap<String, Arc<View>>>>);

struct View {
    desktop: DesktopName,
    filter: Mutex<Filter>,
    to_server: tokio::sync::Mutex<WriteHalf<Box<dyn VncStream>>>,
    ended: CancellationToken,
}

/// Takes a view off the list, however its stream ends.
struct Listed(Views, String);

impl Drop for Listed {
    fn drop(&mut self) {
        lock(&self.0.0).remove(&self.1);
    }
}

impl Views {
    /// The stream ends once `is_signed_in` is false.
    pub fn open(
        &self,
        desktop: DesktopName,
        server: Box<dyn VncStream>,
        is_signed_in: impl Fn() -> bool + Send + 'static,
    ) -> Result<Streamed<ViewDesktopResponse>> {
        let (from_server, to_server) = tokio::io::split(server);
        let (view_id, ended) = (random_hex(16), CancellationToken::new());
        let mut views = lock(&self.0);
        if views.len() >= MAX_VIEWS {
            return Err(Reason::LimitExceeded.error(format!("{MAX_VIEWS} views are open"), "Close some."));
        }
        let view =
            View { desktop, filter: Mutex::default(), to_server: to_server.into(), ended: ended.clone() };
        views.insert(view_id.clone(), Arc::new(view));
        let listed = Listed(self.clone(), view_id.clone());
        let end = async move {
            let _listed = listed;
            while is_signed_in() && ended.run_until_cancelled(sleep(LOGIN_CHECK)).await.is_some() {}
        };
        let pixels = ReaderStream::with_capacity(from_server, CHUNK_BYTES).filter_map(async |data| {
            Some(ViewDesktopResponse { view_id: String::new(), data: data.ok()?.into() })
        });
        let first = ViewDesktopResponse { view_id, data: Vec::new() };
        Ok(stream::iter([first]).chain(pixels).take_until(end).map(Ok).boxed())
    }

    pub async fn feed(&self, id: &str, data: &[u8], desktops: &Desktops) -> Result<()> {
        let gone = || Reason::NotFound.error("that view has ended", "Open it again.");
        let view = lock(&self.0).get(id).cloned().ok_or_else(gone)?;
        let mut to_server = view.to_server.lock().await;
        let passed = lock(&view.filter).pass(data, desktops.is_taken_over(&view.desktop));
        let passed = passed.inspect_err(|_| view.ended.cancel())?;
        if !matches!(timeout(WRITING, to_server.write_all(&passed)).await, Ok(Ok(()))) {
            view.ended.cancel();
            return Err(gone());
        }
        Ok(())
    }

    pub fn end_those_with_input(&self, desktop: &DesktopName) {
        for view in lock(&self.0).values() {
            if view.desktop == *desktop && lock(&view.filter).has_passed_input {
                view.ended.cancel();
            }
        }
    }
}
