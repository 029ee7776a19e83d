//! What every request passes: its span, authentication, and the role check.

use std::{net::SocketAddr, panic::AssertUnwindSafe, pin::pin, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{ConnectInfo, Request},
    response::{IntoResponse, Response},
};
use futures::FutureExt;
use http::{HeaderName, HeaderValue, Method, StatusCode, Uri, header::ALLOW};
use hyper::body::Incoming;
use platform::{input::quoted, telemetry::trace};
use tower::ServiceExt;
use tracing::Instrument;

use super::{access::Access, answer_body, lobby::Lobby, proxies::Proxies, request_body};
use crate::{
    Gateway, Problem, Session, Settings,
    api::{Call, Handler},
    auth::header::Presented,
    endpoints::Endpoint,
    places::Place,
};

const TRACE_ID: HeaderName = HeaderName::from_static("x-trace-id");

/// An endpoint, and the value of its path parameter.
type Route<'a> = (&'a Endpoint, Option<String>);
/// A response, and the place in flight that its request got, if it had a key.
type Answer = (Response, Option<Arc<Place>>);

pub(super) struct Dispatcher {
    gateway: Arc<Gateway>,
    pages: Router,
    lobby: Lobby,
    proxies: Proxies,
    /// How long a client may stop sending or reading a body.
    stall_timeout: Duration,
}

impl Dispatcher {
    pub fn new(pages: Router, gateway: Arc<Gateway>, settings: &Settings) -> anyhow::Result<Self> {
        let pages = pages
            .method_not_allowed_fallback(async |method: Method| wrong_method(&method))
            .fallback(async |uri: Uri| {
                let detail = format!("nothing is published at {}; see /docs", quoted(uri.path()));
                Problem::new(StatusCode::NOT_FOUND, "unknown_endpoint", detail)
            });
        Ok(Self {
            gateway,
            pages,
            lobby: Lobby::new(settings.max_in_flight as usize),
            proxies: Proxies::parse(settings.trusted_proxies.as_deref().unwrap_or_default())?,
            stall_timeout: Duration::from_secs(settings.stall_seconds),
        })
    }

    pub async fn serve(
        self: Arc<Self>,
        request: http::Request<Incoming>,
        mut client: SocketAddr,
    ) -> Response {
        client.set_ip(self.proxies.client(client.ip(), request.headers()));
        let route = self.gateway.endpoints.find(request.method(), request.uri().path());
        let endpoint = route.as_ref().map(|(endpoint, _)| *endpoint);
        let span = trace::serve(endpoint.map_or("page", |it| &it.title), request.headers());
        let serve = async {
            let mut access = Access::begin(&request, endpoint, client.ip());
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
        let (response, place) = match route {
            Some(route) => self.call(request, route, access).await?,
            None => {
                let visit =
                    self.lobby.until_signed_in(request, |request| self.page(request, client));
                visit.boxed().await?
            }
        };
        Ok(answer_body::watch(response, place, self.stall_timeout))
    }

    async fn call(
        &self,
        request: Request,
        (endpoint, parameter): Route<'_>,
        access: &mut Access<'_>,
    ) -> Result<Answer, Problem> {
        let operation = endpoint.operation;
        if let Handler::Open(handler) = &operation.handler {
            let answer = operation.finish(handler(self.gateway.clone()));
            // A busy gateway is still a healthy one.
            let response = if operation.is_probe {
                answer.await
            } else {
                self.lobby.wait(pin!(answer)).await?
            };
            return Ok((response?, None));
        }
        let (head, body) = request.into_parts();
        let presented = Presented::read(&head.headers)?;
        let session = {
            let open = pin!(Session::open(&self.gateway, presented.credential, access.client));
            self.lobby.wait(open).await??
        };
        let identity = access.identity.insert(session.identity.clone());
        presented.confirm(&identity.subject, identity.from_token)?;
        if !endpoint.roles.contains(&identity.role) {
            return Err(session.forbidden());
        }
        let place = session.place.clone();
        let call = Call::new(session, endpoint, parameter, &head, body)?;
        Ok((operation.finish(call.answer().boxed()).await?, Some(place)))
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
