//! JSON logs, OpenTelemetry traces and Prometheus metrics.

mod log;
pub mod metrics;
pub mod trace;

use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::{
    Resource,
    trace::{Sampler, SdkTracerProvider},
};
use tracing::Level;
use tracing_subscriber::{filter::filter_fn, layer::SubscriberExt};

use crate::process::ProcessSettings;

/// Writes out what is buffered when it is dropped.
pub(crate) struct Telemetry(SdkTracerProvider);

pub(crate) fn start(name: &'static str, settings: &ProcessSettings) -> anyhow::Result<Telemetry> {
    let provider = provider(name, settings.otlp_endpoint.as_deref())?;
    let traces = tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("remit"))
        .with_location(false)
        .with_threads(false)
        .with_target(false)
        .with_tracked_inactivity(false);
    let level = settings.log;
    // Libraries are heard only when they warn: below that they print headers and queries.
    let wanted = filter_fn(move |what| {
        let target = what.target();
        let ours =
            ["platform", "gateway", "auth_svc", "payment_svc", "disbursement_svc", "import_svc"]
                .contains(&target.split("::").next().unwrap_or(target));
        match what.is_span() {
            true => ours,
            false if ours => *what.level() <= level,
            false => *what.level() <= level.min(Level::WARN) && target != "sqlx::query",
        }
    });
    let registry = tracing_subscriber::registry().with(traces).with(log::JsonLog::start(name));
    tracing::subscriber::set_global_default(registry.with(wanted))?;
    Ok(Telemetry(provider))
}

/// Without a collector, spans still get the ids that logs and responses carry.
fn provider(name: &'static str, collector: Option<&str>) -> anyhow::Result<SdkTracerProvider> {
    let mut builder = SdkTracerProvider::builder()
        .with_resource(Resource::builder().with_service_name(name).build());
    if let Some(collector) = collector.filter(|collector| !collector.is_empty()) {
        let url = format!("{}/v1/traces", collector.trim_end_matches('/'));
        let exporter = SpanExporter::builder().with_http().with_endpoint(url).build()?;
        builder = builder.with_batch_exporter(exporter);
    } else {
        builder = builder.with_sampler(Sampler::AlwaysOff);
    }
    Ok(builder.build())
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown() {
            tracing::warn!(%error, "the last traces were not sent");
        }
        log::flush();
    }
}
