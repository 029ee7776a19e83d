use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use local::free_address;
use platform::grpc::Upstream;
use testkit::eventually;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic::transport::{Server, server::TcpIncoming};
use tower::util::MapRequestLayer;

/// A gRPC server that counts its calls.
struct Replica {
    calls: Arc<AtomicUsize>,
    stop: CancellationToken,
    server: JoinHandle<()>,
}

impl Replica {
    fn start(address: SocketAddr) -> Self {
        let (calls, stop) = (Arc::new(AtomicUsize::new(0)), CancellationToken::new());
        let counter = calls.clone();
        let server = Server::builder()
            .layer(MapRequestLayer::new(move |request: http::Request<tonic::body::Body>| {
                counter.fetch_add(1, Relaxed);
                request
            }))
            .add_service(tonic_health::server::health_reporter().1)
            .serve_with_incoming_shutdown(
                TcpIncoming::bind(address).unwrap().with_nodelay(Some(true)),
                stop.clone().cancelled_owned(),
            );
        Self { calls, stop, server: tokio::spawn(async { server.await.unwrap() }) }
    }

    async fn until_called(&self) {
        eventually("calls", async || (self.calls.load(Relaxed) > 20).then_some(())).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_spread_over_replicas_and_none_fails_in_a_rolling_restart() {
    let addresses = [free_address().unwrap(), free_address().unwrap()];
    let upstream = Upstream::new("service", &format!("{},{}", addresses[0], addresses[1]));
    assert!(!upstream.is_healthy().await);
    let mut replicas = addresses.map(Replica::start);

    let done = CancellationToken::new();
    let caller = |_| {
        let (upstream, done) = (upstream.clone(), done.clone());
        tokio::spawn(async move {
            while !done.is_cancelled() {
                assert!(upstream.is_healthy().await);
            }
        })
    };
    let callers: Vec<_> = (0..4).map(caller).collect();
    for turn in [0, 1] {
        for replica in &replicas {
            replica.until_called().await;
        }
        replicas[turn].stop.cancel();
        (&mut replicas[turn].server).await.unwrap();
        replicas[turn] = Replica::start(addresses[turn]);
    }
    done.cancel();
    futures::future::try_join_all(callers).await.unwrap();
}
