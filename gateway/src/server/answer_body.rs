//! A streamed answer, which is given up if its client stops reading. It would otherwise keep its
//! place in flight, and its share of the connection to a service, for good.

use std::time::Duration;

use axum::{BoxError, body::Body};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tracing::Instrument;

/// The server polls a body only when its client has room, so a task of its own keeps the time.
pub(super) fn watch(
    body: Body,
    place: Option<OwnedSemaphorePermit>,
    stall_timeout: Duration,
) -> Body {
    let (sender, receiver) = mpsc::channel(1);
    let feed = async move {
        let _place = place;
        // None marks the true end, so that a part is never taken for the whole.
        let pieces = body.into_data_stream().map_ok(Some).chain(stream::iter([Ok(None)]));
        let mut pieces = std::pin::pin!(pieces.take_until(sender.closed()));
        while let Some(piece) = pieces.next().await {
            if sender.send_timeout(piece, stall_timeout).await.is_err() {
                break;
            }
        }
    };
    tokio::spawn(feed.in_current_span());
    Body::from_stream(stream::try_unfold(receiver, async |mut receiver| {
        let piece = receiver.recv().await.ok_or("the client stopped reading")??;
        Ok::<_, BoxError>(piece.map(|piece| (piece, receiver)))
    }))
}
