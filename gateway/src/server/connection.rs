//! One client's connection: its address's share of them, its write timeout, and how it ends.

use std::{
    convert::Infallible,
    future::{Ready, ready},
    io::{self, IoSlice},
    net::{IpAddr, SocketAddr},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll},
    time::Duration,
};

use axum::{body::HttpBody, response::Response};
use axum_server::accept::Accept;
use futures::future::BoxFuture;
use http::{Request, Version};
use hyper::body::Incoming;
use platform::shares::{AtMost, Share, Shares};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::{Sleep, sleep},
};

use super::dispatch::Dispatcher;
use crate::Settings;

/// Serves the requests of one connection.
#[derive(Clone)]
pub(super) struct Client {
    dispatcher: Arc<Dispatcher>,
    address: SocketAddr,
    /// HTTP/1.0 has no chunks, so only the end of the connection ends a streamed answer.
    closing_ends_answer: Arc<AtomicBool>,
}

impl Client {
    pub fn new(dispatcher: Arc<Dispatcher>, address: SocketAddr) -> Self {
        Self { dispatcher, address, closing_ends_answer: Arc::default() }
    }
}

impl tower::Service<Request<Incoming>> for Client {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Incoming>) -> Self::Future {
        let lacks_chunks = request.version() == Version::HTTP_10;
        let closing_ends_answer = lacks_chunks.then(|| self.closing_ends_answer.clone());
        let (dispatcher, address) = (self.dispatcher.clone(), self.address);
        Box::pin(async move {
            let response = dispatcher.serve(request, address).await;
            if let Some(closing_ends_answer) = closing_ends_answer {
                let is_streamed = response.body().size_hint().exact().is_none();
                closing_ends_answer.store(is_streamed, Ordering::Relaxed);
            }
            Ok(response)
        })
    }
}

#[derive(Clone)]
pub(super) struct Acceptor {
    connections: Shares<IpAddr>,
    stall_timeout: Duration,
}

impl Acceptor {
    pub fn new(settings: &Settings) -> Self {
        Self {
            connections: Shares::new(settings.max_connections as usize, AtMost::FourFifths),
            stall_timeout: Duration::from_secs(settings.stall_seconds),
        }
    }

    fn open(&self, socket: TcpStream, client: &Client) -> io::Result<Connection> {
        let address = client.address.ip().to_canonical();
        let Some(share) = self.connections.try_take(address) else {
            tracing::warn!(%address, "an address has its share of REMIT_MAX_CONNECTIONS");
            return Err(io::ErrorKind::ConnectionRefused.into());
        };
        socket.set_nodelay(true)?;
        Ok(Connection {
            socket,
            stall_timeout: self.stall_timeout,
            stall: None,
            closing_ends_answer: client.closing_ends_answer.clone(),
            resets_on_close: false,
            _share: share,
        })
    }
}

impl Accept<TcpStream, Client> for Acceptor {
    type Stream = Connection;
    type Service = Client;
    type Future = Ready<io::Result<(Connection, Client)>>;

    fn accept(&self, socket: TcpStream, client: Client) -> Self::Future {
        ready(self.open(socket, &client).map(|connection| (connection, client)))
    }
}

pub(super) struct Connection {
    socket: TcpStream,
    stall_timeout: Duration,
    /// Runs while the client has no room for more.
    stall: Option<Pin<Box<Sleep>>>,
    closing_ends_answer: Arc<AtomicBool>,
    resets_on_close: bool,
    _share: Share<IpAddr>,
}

impl Connection {
    fn write(
        &mut self,
        context: &mut Context<'_>,
        write: impl FnOnce(Pin<&mut TcpStream>, &mut Context<'_>) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<usize>> {
        // From here on, any end but an orderly one is a reset, also if this process is killed. So
        // an answer that is cut short cannot look complete.
        if !self.resets_on_close && self.closing_ends_answer.load(Ordering::Relaxed) {
            self.socket.set_zero_linger()?;
            self.resets_on_close = true;
        }
        if let Poll::Ready(written) = write(Pin::new(&mut self.socket), context) {
            self.stall = None;
            return Poll::Ready(written);
        }
        let stall = self.stall.get_or_insert_with(|| Box::pin(sleep(self.stall_timeout)));
        stall.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.write(context, |socket, context| socket.poll_write(context, bytes))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.write(context, |socket, context| socket.poll_write_vectored(context, slices))
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.resets_on_close {
            #[expect(
                deprecated,
                reason = "only a linger above zero blocks, and this turns it off"
            )]
            self.socket.set_linger(None)?;
        }
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
