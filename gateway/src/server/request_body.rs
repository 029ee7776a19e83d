//! A request's body, which may neither stall nor trickle, and is read to its end even if it is refused.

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
use tokio::time::{Instant, Sleep, sleep, timeout};

const LINGER_FOR: Duration = Duration::from_secs(5);
/// The waiting that one byte pays for. A client must therefore average 1000 bytes a second.
const EARNED_BY_A_BYTE: Duration = Duration::from_millis(1);

pub(super) fn watch(request: Request<Incoming>, stall_timeout: Duration) -> Request<Body> {
    let sending = !request.headers().contains_key(EXPECT);
    request.map(|body| {
        let (unread, patience) = (Some(body), stall_timeout);
        Body::new(Watched { unread, sending, stall_timeout, patience, stall: None })
    })
}

struct Watched {
    unread: Option<Incoming>,
    /// False while the client waits for `100 Continue`, which the first read sends.
    sending: bool,
    stall_timeout: Duration,
    /// How much longer it is waited for. Waiting uses it up, and bytes restore it.
    patience: Duration,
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
            let patience = self.patience;
            let stall = self.stall.get_or_insert_with(|| Box::pin(sleep(patience)));
            ready!(stall.as_mut().poll(context));
            self.unread = None;
            let seconds = self.stall_timeout.as_secs();
            let cause = format!("it paused for {seconds} s, or came at under 1000 bytes a second");
            return Poll::Ready(Some(Err(cause.into())));
        };
        if let Some(stall) = self.stall.take() {
            self.patience = stall.deadline().saturating_duration_since(Instant::now());
        }
        if let Some(data) = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
            let earned = EARNED_BY_A_BYTE * u32::try_from(data.len()).unwrap_or(u32::MAX);
            self.patience = (self.patience + earned).min(self.stall_timeout);
        }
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
