//! A streamed or large answer. It keeps its place in flight until it is sent, and is given up if
//! its client stops reading.

use std::{sync::Arc, time::Duration};

use axum::{
    BoxError,
    body::{Body, HttpBody},
    response::Response,
};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http::header::CONTENT_LENGTH;
use tokio::sync::mpsc;
use tracing::Instrument;

use crate::places::{BULK_BYTES, Place};

/// None marks the true end, so that a part is never taken for the whole.
type Piece = Result<Option<Bytes>, axum::Error>;

pub(super) fn watch(
    mut response: Response,
    place: Option<Arc<Place>>,
    stall_timeout: Duration,
) -> Response {
    if let Some(length) = response.body().size_hint().exact() {
        // What anyone may fetch is the same bytes for all, so it costs nothing to leave unread.
        if length <= BULK_BYTES as u64 || place.is_none() {
            return response;
        }
        response.headers_mut().insert(CONTENT_LENGTH, length.into());
    }
    response.map(|body| {
        let (sender, receiver) = mpsc::channel(1);
        // The server polls a body only when its client has room, so a task of its own keeps the time.
        let send = async move {
            let _place = place;
            tokio::select! {
                _ = feed(body, &sender, stall_timeout) => {}
                () = sender.closed() => {}
            }
        };
        tokio::spawn(send.in_current_span());
        Body::from_stream(stream::try_unfold(receiver, async |mut receiver| {
            let piece = receiver.recv().await.ok_or("the client stopped reading")??;
            Ok::<_, BoxError>(piece.map(|piece| (piece, receiver)))
        }))
    })
}

/// None where the client has stopped reading.
async fn feed(body: Body, sender: &mpsc::Sender<Piece>, stall_timeout: Duration) -> Option<()> {
    let mut pieces = body.into_data_stream();
    while let Some(piece) = pieces.next().await {
        let piece = match piece {
            Ok(piece) => piece,
            Err(error) => return sender.send_timeout(Err(error), stall_timeout).await.ok(),
        };
        // Copies, so that what a stalled connection keeps does not pin a much larger buffer.
        for part in piece.chunks(BULK_BYTES) {
            let part = Bytes::copy_from_slice(part);
            sender.send_timeout(Ok(Some(part)), stall_timeout).await.ok()?;
        }
    }
    sender.send_timeout(Ok(None), stall_timeout).await.ok()
}
