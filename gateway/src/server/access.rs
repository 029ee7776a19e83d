//! The access log line and the metrics of one request.

use std::{net::IpAddr, sync::Arc, time::Instant};

use http::{Method, StatusCode, Uri};
use platform::telemetry::metrics;

use crate::{endpoints::Endpoint, session::Identity};

const MAX_LOGGED_PATH_BYTES: usize = 200;
/// What nginx logs for a client that left before its answer.
const CLIENT_LEFT: u16 = 499;

/// Written when it is dropped, so that a request whose client leaves is on record too.
pub(super) struct Access<'a> {
    pub identity: Option<Arc<Identity>>,
    pub status: Option<StatusCode>,
    pub client: IpAddr,
    endpoint: Option<&'a Endpoint>,
    method: Method,
    uri: Uri,
    started: Instant,
}

impl<'a> Access<'a> {
    pub fn begin<Body>(
        request: &http::Request<Body>,
        endpoint: Option<&'a Endpoint>,
        client: IpAddr,
    ) -> Self {
        Self {
            identity: None,
            status: None,
            client,
            endpoint,
            method: request.method().clone(),
            uri: request.uri().clone(),
            started: Instant::now(),
        }
    }

    /// Never the query, nor a path that a key could be put in by mistake.
    fn path(&self) -> &str {
        let path = match self.endpoint {
            Some(endpoint) if endpoint.operation.handles_secrets => &endpoint.path,
            _ => self.uri.path(),
        };
        &path[..path.floor_char_boundary(MAX_LOGGED_PATH_BYTES)]
    }
}

impl Drop for Access<'_> {
    fn drop(&mut self) {
        let took = self.started.elapsed();
        let status = self.status.as_ref();
        let operation = match (self.endpoint, self.status) {
            (Some(endpoint), _) => endpoint.operation.name,
            (None, Some(StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED)) => "unknown",
            (None, _) => "page",
        };
        let failed = status.is_some_and(StatusCode::is_server_error);
        metrics::observe_request(operation, status.map_or("499", StatusCode::as_str), failed, took);
        tracing::info!(
            method = self.method.as_str(),
            path = self.path(),
            operation,
            status = status.map_or(CLIENT_LEFT, StatusCode::as_u16),
            duration_us = took.as_micros() as u64,
            client = %self.client,
            key_id = self.identity.as_ref().map(|identity| identity.key_id.as_str()),
            "request"
        );
    }
}
