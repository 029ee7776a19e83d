//! Prometheus metrics. Keep one in a `static LazyLock` beside the code that it measures.

use std::{net::SocketAddr, sync::LazyLock, time::Duration};

use anyhow::Context;
use axum::{Router, http::header::CONTENT_TYPE, routing::get};
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounterVec, IntGauge, Opts, TextEncoder,
    core::Collector,
};
use tokio::net::TcpListener;

static REQUESTS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    counter("remit_requests_total", "Requests answered", &["operation", "status"])
});
static ERRORS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    counter("remit_request_errors_total", "Requests that failed on our side", &["operation"])
});
static LATENCY: LazyLock<HistogramVec> = LazyLock::new(|| {
    let seconds =
        vec![0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];
    let options = HistogramOpts::new("remit_request_seconds", "Time until the answer starts");
    registered(HistogramVec::new(options.buckets(seconds), &["operation"]))
});

pub fn counter(name: &str, help: &str, labels: &[&str]) -> IntCounterVec {
    registered(IntCounterVec::new(Opts::new(name, help), labels))
}

pub fn gauge(name: &str, help: &str) -> IntGauge {
    registered(IntGauge::new(name, help))
}

pub fn histogram(name: &str, help: &str, buckets: &[f64]) -> Histogram {
    registered(Histogram::with_opts(HistogramOpts::new(name, help).buckets(buckets.to_vec())))
}

fn registered<M: Collector + Clone + 'static>(metric: prometheus::Result<M>) -> M {
    let metric = metric.expect("a metric's name and labels are valid constants");
    prometheus::register(Box::new(metric.clone())).expect("each metric is declared once");
    metric
}

/// `operation` must come from a fixed set. `failed` is our failure, not a caller's mistake.
pub fn observe_request(operation: &str, status: &str, failed: bool, took: Duration) {
    REQUESTS.with_label_values(&[operation, status]).inc();
    LATENCY.with_label_values(&[operation]).observe(took.as_secs_f64());
    if failed {
        ERRORS.with_label_values(&[operation]).inc();
    }
}

pub(crate) async fn serve(address: SocketAddr) -> anyhow::Result<()> {
    let listener = TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("listen for metrics on {address}"))?;
    let page = async || {
        let text = TextEncoder::new().encode_to_string(&prometheus::gather());
        ([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text.unwrap_or_default())
    };
    tokio::spawn(axum::serve(listener, Router::new().route("/metrics", get(page))).into_future());
    Ok(())
}
