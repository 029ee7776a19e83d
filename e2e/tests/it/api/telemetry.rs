use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use axum::{Router, body::Bytes, extract::State, routing::post};
use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::any_value::Value::StringValue,
    trace::v1::{ResourceSpans, Span},
};
use prost::Message;
use serde_json::Value;
use testkit::{ADMIN_KEY, Stack, eventually};
use tokio::net::TcpListener;

use super::{DEMO_KEY, payment};
use crate::REMIT;

const TRACE_ID: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const CALLERS_SPAN: &str = "00f067aa0ba902b7";
const PROGRAMS: [&str; 3] = ["auth-svc", "gateway", "payment-svc"];

/// Each span, with the name of the program that sent it.
type Received = Arc<Mutex<Vec<(String, Span)>>>;

async fn collect(State(received): State<Received>, body: Bytes) {
    for batch in ExportTraceServiceRequest::decode(body).unwrap().resource_spans {
        let ResourceSpans { resource, scope_spans, .. } = batch;
        let name = resource.unwrap().attributes.into_iter().find(|it| it.key == "service.name");
        let Some(StringValue(name)) = name.unwrap().value.unwrap().value else { panic!() };
        let spans = scope_spans.into_iter().flat_map(|scope| scope.spans);
        received.lock().unwrap().extend(spans.map(|span| (name.clone(), span)));
    }
}

#[tokio::test]
async fn one_trace_follows_a_payment_and_no_secret_is_logged() {
    let (received, listener) =
        (Received::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let collector = format!("http://{}", listener.local_addr().unwrap());
    let routes = Router::new().route("/v1/traces", post(collect)).with_state(received.clone());
    tokio::spawn(axum::serve(listener, routes).into_future());
    let env = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &*collector),
        ("OTEL_BSP_SCHEDULE_DELAY", "100"),
        ("REMIT_LOG", "debug"),
    ];
    let mut stack = Stack::start(REMIT, &["--demo"], &env).await;

    let request = stack.with_key(DEMO_KEY).request("POST", "/pay_user").json(&payment("a", 1));
    let paid =
        request.header("traceparent", &format!("00-{TRACE_ID}-{CALLERS_SPAN}-01")).send().await;
    assert_eq!((paid.status, paid.header("x-trace-id")), (200, Some(TRACE_ID)));
    let trace = eventually("spans from three programs", async || {
        let mut trace = received.lock().unwrap().clone();
        trace.retain(|(_, span)| hex::encode(&span.trace_id) == TRACE_ID);
        let all_in = PROGRAMS.iter().all(|program| trace.iter().any(|(name, _)| name == program));
        all_in.then_some(trace)
    })
    .await;
    let (_, root) = trace.iter().find(|(program, _)| program == "gateway").unwrap();
    assert_eq!(
        (&*root.name, &*hex::encode(&root.parent_span_id)),
        ("POST /pay_user", CALLERS_SPAN)
    );
    let children = trace.iter().filter(|(_, span)| span.parent_span_id == root.span_id);
    let called = BTreeSet::from_iter(children.map(|(program, _)| program.as_str()));
    assert_eq!(called, ["auth-svc", "payment-svc"].into());

    let key = stack.new_key("operator", "otto").await;
    let token = stack.with_key(&key).request("POST", "/v1/tokens").send().await.expect(200);
    let token = token["access_token"].as_str().unwrap();
    stack.with_key(token).get(&format!("/v1/me?key={key}")).await.expect(200);
    stack.with_key("a-mistyped-key").get("/v1/me").await.expect(401);
    stack.admin.request("DELETE", &format!("/v1/api-keys/{key}")).send().await.expect(404);
    stack.stop().await;

    let logs = stack.logs();
    let lines = logs.lines().filter_map(|line| line.parse::<Value>().ok());
    let in_trace = Vec::from_iter(lines.filter(|line| line["trace_id"] == TRACE_ID));
    let logged = BTreeSet::from_iter(in_trace.iter().map(|line| line["service"].as_str().unwrap()));
    assert_eq!(logged, PROGRAMS.into());
    let everything = format!("{logs}{:?}", received.lock().unwrap());
    // Every JWT starts with `eyJ`, the passes between services too.
    for secret in [ADMIN_KEY, DEMO_KEY, &key, token, "a-mistyped-key", "eyJ"] {
        assert!(!everything.contains(secret), "{secret} is in a log or a span");
    }
}
