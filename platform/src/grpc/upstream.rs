//! A gRPC channel to every replica of a service.
//!
//! tonic's own channel stays on one address, and fails a call that races with a replica's restart.
//! This one looks the name up again each second, takes the replicas in turn, and gives a call that
//! one of them never started on to the next. A call that gave way to long work is sent again too.

use std::{
    net::SocketAddr,
    sync::{
        Arc, Weak,
        atomic::{AtomicUsize, Ordering},
    },
    task::{Context, Poll},
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures::future::{BoxFuture, join_all};
use http::{HeaderValue, Request, Response, Uri, header::AUTHORIZATION, request::Parts};
use hyper::{
    body::Incoming,
    client::conn::http2::{Builder, SendRequest},
};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use jiff::Timestamp;
use parking_lot::RwLock;
use tokio::{net::TcpStream, time::timeout};
use tonic::{Status, body::Body};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use super::{CONNECTION_WINDOW, PING_EVERY, PING_TIMEOUT, STREAM_WINDOW, replay};
use crate::{
    error::{BUSY_HEADER, Refusal},
    identity::{Caller, Passes},
    telemetry::trace,
};

const REFRESH_EVERY: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// How many replicas one call is offered to.
const MAX_SENDS: usize = 8;
const HEALTH_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a call is sent again while the answer is "busy". Its pass lasts longer.
const BUSY_PATIENCE: Duration = Duration::from_secs(25);
const FIRST_BUSY_PAUSE: Duration = Duration::from_millis(20);
const MAX_BUSY_PAUSE: Duration = Duration::from_secs(2);

/// Give it to any generated client, as in `LedgerClient::new(upstream.clone())`.
#[derive(Clone)]
pub struct Upstream {
    replicas: Arc<Replicas>,
    identity: Identity,
}

#[derive(Clone)]
enum Identity {
    None,
    Forwarded(HeaderValue),
    Own(Caller, Passes),
}

struct Replicas {
    name: &'static str,
    target: String,
    open: RwLock<Vec<(SocketAddr, SendRequest<Body>)>>,
    turn: AtomicUsize,
    /// When the latest refresh started. Held during one, so that waiting calls share it.
    refreshed: tokio::sync::Mutex<Instant>,
}

impl Upstream {
    /// `target` is `host:port`, or several separated by commas. Nothing needs to listen there yet.
    pub fn new(name: &'static str, target: &str) -> Self {
        let replicas = Arc::new(Replicas {
            name,
            target: target.to_owned(),
            open: RwLock::default(),
            turn: AtomicUsize::new(0),
            refreshed: Instant::now().into(),
        });
        tokio::spawn(keep_fresh(Arc::downgrade(&replicas)));
        Self { replicas, identity: Identity::None }
    }

    /// The same connections, sending `authorization`, which is `Bearer` and a pass from auth-svc.
    pub fn forwarding(&self, authorization: HeaderValue) -> Self {
        Self { replicas: self.replicas.clone(), identity: Identity::Forwarded(authorization) }
    }

    /// The same connections, with a fresh pass for `caller` on each call.
    pub fn calling_as(&self, caller: Caller, passes: Passes) -> Self {
        Self { replicas: self.replicas.clone(), identity: Identity::Own(caller, passes) }
    }

    pub fn name(&self) -> &'static str {
        self.replicas.name
    }

    /// Whether a replica answers, and its database does too.
    pub fn is_healthy(&self) -> BoxFuture<'static, bool> {
        let mut client = HealthClient::new(self.clone());
        Box::pin(async move {
            let answer = timeout(HEALTH_TIMEOUT, client.check(HealthCheckRequest::default())).await;
            matches!(answer, Ok(Ok(health)) if health.get_ref().status() == ServingStatus::Serving)
        })
    }

    fn prepare(&self, request: &mut Request<Body>) -> Result<(), Status> {
        let mut uri = request.uri().clone().into_parts();
        uri.scheme = Some(http::uri::Scheme::HTTP);
        uri.authority = Some(http::uri::Authority::from_static(self.replicas.name));
        *request.uri_mut() = Uri::from_parts(uri).map_err(crate::Error::internal)?;
        trace::inject(request.headers_mut());
        let authorization = match &self.identity {
            Identity::None => return Ok(()),
            Identity::Forwarded(authorization) => authorization.clone(),
            Identity::Own(caller, passes) => {
                let pass = passes.issue(caller.clone(), Timestamp::now())?;
                format!("Bearer {pass}").try_into().map_err(crate::Error::internal)?
            }
        };
        request.headers_mut().insert(AUTHORIZATION, authorization);
        Ok(())
    }
}

impl tower::Service<Request<Body>> for Upstream {
    type Response = Response<Incoming>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Self::Response, Status>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let prepared = self.prepare(&mut request);
        let replicas = self.replicas.clone();
        Box::pin(async move {
            prepared?;
            replicas.send(request).await.ok_or_else(|| {
                let detail = format!("{} is not answering; try again shortly", replicas.name);
                Refusal::unavailable("unavailable", detail).into()
            })
        })
    }
}

impl Replicas {
    async fn send(&self, request: Request<Body>) -> Option<Response<Incoming>> {
        let (head, body) = request.into_parts();
        let (mut body, whole) = replay::split(body);
        let (started, mut pause) = (Instant::now(), FIRST_BUSY_PAUSE);
        loop {
            let response = self.offer(&head, body, whole.as_ref()).await?;
            let try_again =
                response.headers().contains_key(BUSY_HEADER) && started.elapsed() < BUSY_PATIENCE;
            let Some(whole) = whole.as_ref().filter(|_| try_again) else { return Some(response) };
            drop(response);
            // At random, so that calls which came together do not come back together.
            tokio::time::sleep(rand::random_range(pause / 2..=pause)).await;
            pause = (pause * 2).min(MAX_BUSY_PAUSE);
            body = replay::body(whole.clone());
        }
    }

    /// Offers a call to one replica after another, until one starts on it.
    async fn offer(
        &self,
        head: &Parts,
        mut body: Body,
        whole: Option<&Bytes>,
    ) -> Option<Response<Incoming>> {
        for _ in 0..MAX_SENDS {
            let mut replica = match self.next() {
                Some(replica) => replica,
                None => {
                    timeout(CONNECT_TIMEOUT, self.refresh()).await.ok();
                    self.next()?
                }
            };
            let sent = replica.try_send_request(Request::from_parts(head.clone(), body)).await;
            let mut failure = match sent {
                Ok(response) => return Some(response),
                Err(failure) => failure,
            };
            tracing::debug!(service = self.name, error = ?failure.error(), "call failed");
            body = match failure.take_message() {
                Some(unsent) => unsent.into_body(),
                None if replay::was_turned_away(failure.error()) => replay::body(whole?.clone()),
                None => return None,
            };
        }
        None
    }

    fn next(&self) -> Option<SendRequest<Body>> {
        let open = self.open.read();
        let live = || open.iter().map(|(_, replica)| replica).filter(|r| !r.is_closed());
        let turn = self.turn.fetch_add(1, Ordering::Relaxed).checked_rem(live().count())?;
        live().cycle().nth(turn).cloned()
    }

    async fn refresh(&self) {
        let asked = Instant::now();
        let mut refreshed = self.refreshed.lock().await;
        if *refreshed > asked {
            return;
        }
        *refreshed = Instant::now();
        let lookups = self.target.split(',').map(|target| tokio::net::lookup_host(target.trim()));
        // A name that does not resolve just now takes away no connection that works.
        let found = timeout(CONNECT_TIMEOUT, join_all(lookups)).await.unwrap_or_default();
        let mut found: Vec<SocketAddr> = found.into_iter().flatten().flatten().collect();
        {
            let mut open = self.open.write();
            open.retain(|(address, replica)| {
                !replica.is_closed() && (found.is_empty() || found.contains(address))
            });
            found.retain(|address| open.iter().all(|(known, _)| known != address));
        }
        join_all(found.into_iter().map(|address| async move {
            if let Ok(Some(replica)) = timeout(CONNECT_TIMEOUT, connect(address)).await {
                self.open.write().push((address, replica));
            }
        }))
        .await;
    }
}

async fn keep_fresh(replicas: Weak<Replicas>) {
    while let Some(replicas) = replicas.upgrade() {
        replicas.refresh().await;
        drop(replicas);
        tokio::time::sleep(REFRESH_EVERY).await;
    }
}

async fn connect(address: SocketAddr) -> Option<SendRequest<Body>> {
    let stream = TcpStream::connect(address).await.ok()?;
    stream.set_nodelay(true).ok()?;
    let (mut replica, connection) = Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .keep_alive_interval(PING_EVERY)
        .keep_alive_timeout(PING_TIMEOUT)
        .keep_alive_while_idle(true)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .handshake(TokioIo::new(stream))
        .await
        .ok()?;
    tokio::spawn(connection);
    // The kernel also completes connections for a replica that is draining or frozen.
    let probe = Request::post("http://replica/grpc.health.v1.Health/Check").body(Body::empty());
    replica.send_request(probe.ok()?).await.ok()?;
    Some(replica)
}
