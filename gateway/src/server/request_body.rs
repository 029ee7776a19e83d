//! A request's body, which may not stall, and is read to its end even if it is refused.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{BoxError, body::Body};
use bytes::Bytes;
use http::{Request, header::EXPECT};
use http_body_util::BodyExt;
use hyper::body::{Body as HttpBody, Frame, Incoming, SizeHint};
use tokio::time::{Sleep, sleep, timeout};

const LINGER_FOR: Duration = Duration::from_secs(5);

pub(super) fn watch(request: Request<Incoming>, stall_timeout: Duration) -> Request<Body> {
    let sending = !request.headers().contains_key(EXPECT);
    request
        .map(|body| Body::new(Watched { unread: Some(body), sending, stall_timeout, stall: None }))
}

struct Watched {
    unread: Option<Incoming>,
    /// False while the client waits for `100 Continue`, which the first read sends.
    sending: bool,
    stall_timeout: Duration,
    stall: Option<Pin<Box<Sleep>>>,
}

impl HttpBody for Watched {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        self.sending = true;
        let Some(body) = &mut self.unread else { return Poll::Ready(None) };
        let Poll::Ready(frame) = Pin::new(body).poll_frame(context) else {
            let stall_timeout = self.stall_timeout;
            let stall = self.stall.get_or_insert_with(|| Box::pin(sleep(stall_timeout)));
            ready!(stall.as_mut().poll(context));
            self.unread = None;
            let cause = format!("nothing came for {} s", stall_timeout.as_secs());
            return Poll::Ready(Some(Err(cause.into())));
        };
        self.stall = None;
        if !matches!(frame, Some(Ok(_))) {
            self.unread = None;
        }
        Poll::Ready(frame.map(|frame| frame.map_err(Into::into)))
    }

    fn is_end_stream(&self) -> bool {
        self.unread.as_ref().is_none_or(Incoming::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.unread.as_ref().map_or(SizeHint::with_exact(0), Incoming::size_hint)
    }
}

/// Closing on a client that is still sending resets the connection, and it would see that in
/// place of our answer.
impl Drop for Watched {
    fn drop(&mut self) {
        if let Some(mut body) = self.unread.take().filter(|b| self.sending && !b.is_end_stream()) {
            tokio::spawn(async move {
                timeout(LINGER_FOR, async { while let Some(Ok(_)) = body.frame().await {} }).await
            });
        }
    }
}
