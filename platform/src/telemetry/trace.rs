//! Carries one trace across calls and background hand-offs, as W3C `traceparent`.

use http::HeaderMap;
use opentelemetry::{
    Context, TraceId,
    propagation::{Extractor, TextMapPropagator},
    trace::TraceContextExt,
};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

const HEADER: &str = "traceparent";

/// The span of an incoming request, which continues the caller's trace or starts one.
pub fn serve(name: &str, headers: &HeaderMap) -> Span {
    let traceparent = headers.get(HEADER).and_then(|value| value.to_str().ok());
    let span = tracing::info_span!(parent: None, "request", otel.name = name, otel.kind = "server");
    under(span, traceparent.unwrap_or_default())
}

/// The span of background work, in the trace whose `traceparent` was stored with it. An empty one
/// starts a trace.
pub fn resume(name: &str, traceparent: &str) -> Span {
    under(tracing::info_span!(parent: None, "work", otel.name = name), traceparent)
}

/// The current span, to store with work that is handed off. Empty outside a span.
pub fn traceparent() -> String {
    Context::map_current(|context| {
        let span = context.span();
        let span = span.span_context();
        match span.is_valid() {
            true => format!("00-{}-{}-{:02x}", span.trace_id(), span.span_id(), span.trace_flags()),
            false => String::new(),
        }
    })
}

/// The current trace id, as 32 hex digits. Empty outside a span.
pub fn id() -> String {
    current_id().map(|id| id.to_string()).unwrap_or_default()
}

pub(super) fn current_id() -> Option<TraceId> {
    let id = Context::map_current(|context| context.span().span_context().trace_id());
    (id != TraceId::INVALID).then_some(id)
}

pub(crate) fn inject(headers: &mut HeaderMap) {
    if let Ok(value) = traceparent().try_into() {
        headers.insert(HEADER, value);
    }
}

fn under(span: Span, traceparent: &str) -> Span {
    let parent =
        TraceContextPropagator::new().extract_with_context(&Context::new(), &Parent(traceparent));
    // It fails only where no subscriber is set, as in a test of a library.
    let _ = span.set_parent(parent);
    span
}

struct Parent<'a>(&'a str);

impl Extractor for Parent<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        (key == HEADER).then_some(self.0)
    }

    fn keys(&self) -> Vec<&str> {
        vec![HEADER]
    }
}
