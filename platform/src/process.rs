//! The frame around each of the five programs: runtime, telemetry and signals.

use std::{net::SocketAddr, num::NonZeroUsize, time::Duration};

use futures::future::LocalBoxFuture;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::telemetry;

/// How long requests in flight get to finish after SIGTERM.
pub const DRAIN_TIMEOUT: Duration = Duration::from_secs(20);
const RELEASE_EVERY: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, clap::Args)]
pub struct ProcessSettings {
    /// The least severe log level that is written: error, warn, info or debug
    #[arg(long, env = "REMIT_LOG", default_value = "info")]
    pub log: tracing::Level,
    /// Serves Prometheus metrics at /metrics on this address. Keep it private
    #[arg(long, env = "REMIT_METRICS_LISTEN")]
    pub metrics_listen: Option<SocketAddr>,
    /// Sends traces to this OTLP/HTTP collector, such as http://jaeger:4318
    #[arg(long, env = "OTEL_EXPORTER_OTLP_ENDPOINT", hide_env_values = true)]
    pub otlp_endpoint: Option<String>,
    /// The full URL for traces, where it is not the collector's /v1/traces
    #[arg(long, env = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", hide_env_values = true)]
    pub otlp_traces_endpoint: Option<String>,
    /// Threads that serve requests [default: half the cores]
    #[arg(long, env = "REMIT_THREADS")]
    pub threads: Option<NonZeroUsize>,
}

/// Runs `main`, whose argument is cancelled on SIGINT or SIGTERM.
pub fn run<Main: Future<Output = anyhow::Result<()>>>(
    name: &'static str,
    settings: &ProcessSettings,
    main: impl FnOnce(CancellationToken) -> Main,
) -> anyhow::Result<()> {
    run_boxed(name, settings, Box::pin(async { main(stop_signal()?).await }))
}

fn run_boxed(
    name: &'static str,
    settings: &ProcessSettings,
    main: LocalBoxFuture<'_, anyhow::Result<()>>,
) -> anyhow::Result<()> {
    use_ring_for_tls();
    let _telemetry = telemetry::start(name, settings)?;
    // Five programs and Postgres often share a machine, where more threads only add wake-ups.
    let half = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(settings.threads.map_or(half, NonZeroUsize::get))
        .enable_all()
        .build()?;
    std::thread::spawn(release_freed_memory);
    let outcome = runtime.block_on(async {
        if let Some(address) = settings.metrics_listen {
            telemetry::metrics::serve(address).await?;
        }
        main.await
    });
    runtime.shutdown_timeout(Duration::from_secs(1));
    outcome
}

/// The allocator returns freed memory to the system only while it is busy, and after an import or a
/// burst of requests it is not.
fn release_freed_memory() {
    loop {
        std::thread::sleep(RELEASE_EVERY);
        mimalloc::Heap::new().collect(true);
    }
}

/// A token that is cancelled on SIGINT or SIGTERM.
pub fn stop_signal() -> std::io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let mut signals = signal(kind)?;
        let stop = stop.clone();
        tokio::spawn(async move {
            signals.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}

/// rustls needs this once, before the first HTTP client or TLS listener is built.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far quicker")]
pub fn use_ring_for_tls() {
    // It fails only where a provider is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
