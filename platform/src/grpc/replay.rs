//! Sending a call again when a replica that is shutting down turned it away.

use std::error::Error;

use bytes::Bytes;
use futures::{FutureExt, StreamExt, stream};
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use tonic::body::Body;

/// The body to send, and a copy of it if all of it is at hand, as it is for a unary call.
pub(super) fn split(mut body: Body) -> (Body, Option<Bytes>) {
    let Some(Some(first)) = body.frame().now_or_never() else {
        return (body, None);
    };
    let second = body.frame().now_or_never();
    if let (Ok(first), Some(None)) = (&first, &second)
        && let Some(whole) = first.data_ref()
    {
        return (self::body(whole.clone()), Some(whole.clone()));
    }
    let read = stream::iter([Some(first), second.flatten()].into_iter().flatten());
    (Body::new(StreamBody::new(read.chain(BodyStream::new(body)))), None)
}

pub(super) fn body(whole: Bytes) -> Body {
    Body::new(Full::new(whole))
}

/// Whether the server is sure not to have started on the call (RFC 9113, section 8.7). h2 gives a
/// stream the GOAWAY as its error only where the stream is past the last one that was taken.
pub(super) fn was_turned_away(error: &hyper::Error) -> bool {
    error.source().and_then(|cause| cause.downcast_ref::<h2::Error>()).is_some_and(|error| {
        let refused = error.reason() == Some(h2::Reason::REFUSED_STREAM);
        error.is_remote() && (error.is_go_away() || refused)
    })
}
