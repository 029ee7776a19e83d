//! What every incoming call passes: the identity check, a span, a log line and metrics.

use std::{
    task::{Context, Poll},
    time::Instant,
};

use futures::future::BoxFuture;
use http::{Request, Response, header::AUTHORIZATION};
use jiff::Timestamp;
use tonic::{Code, Status, body::Body};
use tower::{Service, ServiceExt};
use tracing::Instrument;

use crate::{
    db::turns,
    error::BUSY_HEADER,
    identity::{OnlyReads, Passes, no_identity},
    telemetry::{metrics, trace},
};

/// Health and reflection, which tell nothing of any record.
const INFRASTRUCTURE: [&str; 2] = ["/grpc.health.", "/grpc.reflection."];
/// The calls by which an identity is got.
const SIGNING_IN: [&str; 2] =
    ["/remit.auth.v1.Authentication/", "/remit.disbursement.v1.MerchantSignIn/"];

#[derive(Clone)]
pub(super) struct Middleware<S> {
    inner: S,
    passes: Passes,
}

impl<S> Middleware<S> {
    pub fn new(inner: S, passes: Passes) -> Self {
        Self { inner, passes }
    }

    /// Adds the caller to a request with a good pass. Says whether the request may go on.
    fn authenticate(&self, request: &mut Request<Body>) -> bool {
        let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let pass = header.and_then(|value| value.strip_prefix("Bearer "));
        match pass.and_then(|pass| self.passes.verify(pass, Timestamp::now())) {
            Some(caller) => {
                if proto::rpc::only_reads(request.uri().path()) {
                    request.extensions_mut().insert(OnlyReads);
                }
                request.extensions_mut().insert(caller);
                true
            }
            None => SIGNING_IN.iter().any(|prefix| request.uri().path().starts_with(prefix)),
        }
    }
}

impl<S> Service<Request<Body>> for Middleware<S>
where
    S: Service<Request<Body>, Response = Response<Body>, Future: Send> + Clone + Send + 'static,
{
    type Response = Response<Body>;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<Self::Response, Self::Error>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let started = Instant::now();
        let inner = self.inner.clone();
        let uri = request.uri().clone();
        if INFRASTRUCTURE.iter().any(|prefix| uri.path().starts_with(prefix)) {
            return Box::pin(inner.oneshot(request));
        }
        let span = trace::serve(uri.path().trim_start_matches('/'), request.headers());
        let admitted = self.authenticate(&mut request);
        let call = async move {
            let response = if admitted {
                turns::as_call(inner.oneshot(request)).await?
            } else {
                Status::from(no_identity()).into_http()
            };
            // A call that fails before its first message has its status in the headers.
            let status = response.headers().get("grpc-status");
            let code = status.map_or(Code::Ok, |status| Code::from_bytes(status.as_bytes()));
            // A stranger's paths must not become labels, of which there would be no end.
            let known = admitted && code != Code::Unimplemented;
            let operation = if known { uri.path() } else { "unknown" };
            let failed = matches!(code, Code::Internal | Code::Unavailable | Code::Unknown)
                && !response.headers().contains_key(BUSY_HEADER);
            let status = format!("{code:?}");
            let took = started.elapsed();
            metrics::observe_request(operation, &status, failed, took);
            tracing::info!(operation, status, duration_us = took.as_micros() as u64, "call");
            Ok(response)
        };
        Box::pin(call.instrument(span))
    }
}
