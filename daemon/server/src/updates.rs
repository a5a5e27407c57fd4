//! Long work as a stream: its updates, then its end.

use std::pin::Pin;

use foreclick_core::disclosure::views::Reply;
use futures_util::{FutureExt, Stream, StreamExt};
use tokio_util::task::AbortOnDropHandle;
use tonic::Status;

use crate::wire::status;

pub type Streamed<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

/// The work has a task of its own, so that it begins at once, and goes on if its caller stops reading.
/// It is ended when the caller hangs up.
pub fn of<T: Send + 'static>(
    updates: impl Stream<Item = T> + Send + 'static,
    work: impl Future<Output = Reply<Option<T>>> + Send + 'static,
) -> Streamed<T> {
    let task = AbortOnDropHandle::new(tokio::spawn(work));
    let end = async move { task.await.map_err(crate::internal)?.map_err(status) };
    updates.map(Ok).chain(end.into_stream().filter_map(async |end| end.transpose())).boxed()
}
