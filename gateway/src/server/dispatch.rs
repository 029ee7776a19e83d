//! What every request passes: its span, the limit on requests in flight, and the role check.

use std::{net::SocketAddr, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use axum::{
    Router,
    body::HttpBody,
    extract::{ConnectInfo, Request},
    response::{IntoResponse, Response},
};
use futures::FutureExt;
use http::{HeaderName, HeaderValue, Method, StatusCode, Uri, header::ALLOW};
use hyper::body::Incoming;
use platform::{input::quoted, telemetry::trace};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tower::ServiceExt;
use tracing::Instrument;

use super::{access::Access, answer_body, request_body};
use crate::{
    Gateway, Problem, Session, Settings,
    api::{Call, Handler},
    auth::header::Presented,
    endpoints::Endpoint,
};

const TRACE_ID: HeaderName = HeaderName::from_static("x-trace-id");

/// An endpoint, and the value of its path parameter.
type Route<'a> = (&'a Endpoint, Option<String>);

pub(super) struct Dispatcher {
    gateway: Arc<Gateway>,
    pages: Router,
    in_flight: Arc<Semaphore>,
    /// How long a client may stop sending or reading a body.
    stall_timeout: Duration,
}

impl Dispatcher {
    pub fn new(pages: Router, gateway: Arc<Gateway>, settings: &Settings) -> Self {
        let pages = pages
            .method_not_allowed_fallback(async |method: Method| wrong_method(&method))
            .fallback(async |uri: Uri| {
                let detail = format!("nothing is published at {}; see /docs", quoted(uri.path()));
                Problem::new(StatusCode::NOT_FOUND, "unknown_endpoint", detail)
            });
        let in_flight = Arc::new(Semaphore::new(settings.max_in_flight as usize));
        Self {
            gateway,
            pages,
            in_flight,
            stall_timeout: Duration::from_secs(settings.stall_seconds),
        }
    }

    pub async fn serve(
        self: Arc<Self>,
        request: http::Request<Incoming>,
        client: SocketAddr,
    ) -> Response {
        let route = self.gateway.endpoints.find(request.method(), request.uri().path());
        let endpoint = route.as_ref().map(|(endpoint, _)| *endpoint);
        let span = trace::serve(endpoint.map_or("page", |it| &it.title), request.headers());
        let serve = async {
            let mut access = Access::begin(&request, endpoint, client.ip().to_canonical());
            let request = request_body::watch(request, self.stall_timeout);
            let answer = self.answer(request, route, client, &mut access);
            let mut response = match AssertUnwindSafe(answer).catch_unwind().await {
                Ok(answer) => answer.unwrap_or_else(Problem::into_response),
                Err(_) => Problem::internal("a handler panicked").into_response(),
            };
            access.status = Some(response.status());
            if let Ok(id) = HeaderValue::try_from(trace::id()) {
                response.headers_mut().insert(TRACE_ID, id);
            }
            response
        };
        serve.instrument(span).await
    }

    async fn answer(
        &self,
        request: Request,
        route: Option<Route<'_>>,
        client: SocketAddr,
        access: &mut Access<'_>,
    ) -> Result<Response, Problem> {
        // A busy gateway is still a healthy one.
        let is_probe = route.as_ref().is_some_and(|(endpoint, _)| endpoint.operation.is_probe);
        let place = if is_probe { None } else { Some(self.take_place()?) };
        let response = match route {
            Some(route) => self.call(request, route, access).await?,
            None => self.page(request, client).boxed().await,
        };
        if response.body().size_hint().exact().is_some() {
            return Ok(response);
        }
        // An answer that is streamed keeps its place until it ends.
        Ok(response.map(|body| answer_body::watch(body, place, self.stall_timeout)))
    }

    fn take_place(&self) -> Result<OwnedSemaphorePermit, Problem> {
        self.in_flight.clone().try_acquire_owned().map_err(|_| {
            Problem::unavailable("overloaded", "too many requests are in flight; try again shortly")
        })
    }

    async fn call(
        &self,
        request: Request,
        (endpoint, parameter): Route<'_>,
        access: &mut Access<'_>,
    ) -> Result<Response, Problem> {
        let operation = endpoint.operation;
        if let Handler::Open(handler) = &operation.handler {
            return operation.finish(handler(self.gateway.clone())).await;
        }
        let (head, body) = request.into_parts();
        let presented = Presented::read(&head.headers)?;
        let session = Session::open(&self.gateway, presented.credential, access.client).await?;
        let identity = access.identity.insert(session.identity.clone());
        presented.confirm(&identity.subject, identity.from_token)?;
        if !endpoint.roles.contains(&identity.role) {
            return Err(session.forbidden());
        }
        let call = Call::new(session, endpoint, parameter, &head, body)?;
        operation.finish(call.answer().boxed()).await
    }

    async fn page(&self, mut request: Request, client: SocketAddr) -> Response {
        let allowed = self.gateway.endpoints.methods_at(request.uri().path());
        if !allowed.is_empty() {
            let allowed = allowed.iter().map(Method::as_str).collect::<Vec<_>>().join(", ");
            return ([(ALLOW, allowed)], wrong_method(request.method())).into_response();
        }
        request.extensions_mut().insert(ConnectInfo(client));
        let Ok(response) = self.pages.clone().oneshot(request).await;
        response
    }
}

fn wrong_method(method: &Method) -> Problem {
    let detail = format!("this path does not take {}", quoted(method.as_str()));
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail)
}
