//! The listener: TLS, connection timeouts and draining.

mod access;
mod answer_body;
mod connection;
mod dispatch;
pub(crate) mod lobby;
mod proxies;
mod request_body;

use std::{convert::Infallible, future::ready, net::SocketAddr, sync::Arc, time::Duration};

use anyhow::Context;
use axum::Router;
use axum_server::{
    Handle,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use platform::process::DRAIN_TIMEOUT;
use tokio::net::TcpSocket;
use tokio_util::sync::CancellationToken;
use tower::service_fn;

use self::{
    connection::{Acceptor, Client},
    dispatch::Dispatcher,
};
use crate::{Gateway, Settings, console, docs};

const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// Also how long an idle connection is kept. Load balancers commonly give up on theirs after 60 s.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const PING_EVERY: Duration = Duration::from_secs(30);
const ACCEPT_BACKLOG: u32 = 4096;

/// What is served where the endpoints file publishes nothing.
fn pages(gateway: &Arc<Gateway>, tls: bool) -> Router {
    console::router(gateway.clone(), tls).merge(docs::router(gateway.clone()))
}

/// Serves until `stopping`, and then until the requests in flight are answered.
pub(crate) async fn serve(
    gateway: Arc<Gateway>,
    settings: &Settings,
    stopping: CancellationToken,
) -> anyhow::Result<()> {
    let tls = tls(settings).await?;
    let address = settings.listen;
    let handle = Handle::new();
    let listener = listen(address).with_context(|| format!("listen on {address}"))?;
    let mut server = axum_server::Server::<SocketAddr>::from_listener(listener)
        .handle(handle.clone())
        .first_request_timeout(FIRST_REQUEST_TIMEOUT);
    server.http_builder().http1().header_read_timeout(HEADER_TIMEOUT);
    server.http_builder().http2().keep_alive_interval(PING_EVERY).adaptive_window(true);
    tokio::spawn(async move {
        stopping.cancelled().await;
        handle.graceful_shutdown(Some(DRAIN_TIMEOUT));
    });

    let pages = pages(&gateway, tls.is_some());
    let dispatcher = Arc::new(Dispatcher::new(pages, gateway, settings)?);
    let clients = service_fn(move |address: SocketAddr| {
        ready(Ok::<_, Infallible>(Client::new(dispatcher.clone(), address)))
    });
    let acceptor = Acceptor::new(settings);
    tracing::info!(%address, tls = tls.is_some(), "serving");
    match tls {
        Some(tls) => {
            server.acceptor(RustlsAcceptor::new(tls).acceptor(acceptor)).serve(clients).await?;
        }
        None => server.acceptor(acceptor).serve(clients).await?,
    }
    tracing::info!("stopped");
    Ok(())
}

fn listen(address: SocketAddr) -> std::io::Result<tokio::net::TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(ACCEPT_BACKLOG)
}

async fn tls(settings: &Settings) -> anyhow::Result<Option<RustlsConfig>> {
    let Some((certificate, key)) = settings.tls_files()? else { return Ok(None) };
    let config = RustlsConfig::from_pem_file(&certificate, &key).await;
    let files = || format!("read {} and {} for TLS", certificate.display(), key.display());
    config.map(Some).with_context(files)
}
