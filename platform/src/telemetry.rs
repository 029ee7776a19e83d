//! JSON logs, OpenTelemetry traces and Prometheus metrics.

mod log;
pub mod metrics;
pub mod trace;

use std::env;

use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::{
    Resource,
    trace::{Sampler, SdkTracerProvider},
};
use tracing::{Level, Metadata};
use tracing_subscriber::{filter::filter_fn, layer::SubscriberExt};

use crate::process::ProcessSettings;

const OUR_CRATES: [&str; 6] =
    ["platform", "gateway", "auth_svc", "payment_svc", "disbursement_svc", "import_svc"];

/// Writes out what is buffered when it is dropped.
pub(crate) struct Telemetry(SdkTracerProvider);

pub(crate) fn start(name: &'static str, settings: &ProcessSettings) -> anyhow::Result<Telemetry> {
    let provider = provider(name, traces_url(settings))?;
    let traces = tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("remit"))
        .with_location(false)
        .with_threads(false)
        .with_target(false)
        .with_tracked_inactivity(false);
    let level = settings.log;
    let wanted = filter_fn(move |what| is_wanted(what, level));
    let registry = tracing_subscriber::registry().with(traces).with(log::JsonLog::start(name));
    tracing::subscriber::set_global_default(registry.with(wanted))?;
    Ok(Telemetry(provider))
}

/// Libraries are heard only when they warn: below that they print headers and queries.
fn is_wanted(what: &Metadata<'_>, level: Level) -> bool {
    let target = what.target();
    let is_ours = OUR_CRATES.contains(&target.split("::").next().unwrap_or(target));
    if what.is_span() {
        is_ours
    } else if is_ours {
        *what.level() <= level
    } else {
        *what.level() <= level.min(Level::WARN) && target != "sqlx::query"
    }
}

/// An OpenTelemetry variable. As its specification says, an empty one counts as not set.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn traces_url(settings: &ProcessSettings) -> Option<String> {
    if variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return None;
    }
    if let Some(url) = settings.otlp_traces_endpoint.as_ref().filter(|url| !url.is_empty()) {
        return Some(url.clone());
    }
    let collector = settings.otlp_endpoint.as_ref().filter(|url| !url.is_empty())?;
    Some(format!("{}/v1/traces", collector.trim_end_matches('/')))
}

/// Without a collector, spans still get the ids that logs and responses carry.
fn provider(name: &'static str, traces_url: Option<String>) -> anyhow::Result<SdkTracerProvider> {
    let service_name = variable("OTEL_SERVICE_NAME").unwrap_or_else(|| name.to_owned());
    let mut builder = SdkTracerProvider::builder()
        .with_resource(Resource::builder().with_service_name(service_name).build());
    if let Some(url) = traces_url {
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
