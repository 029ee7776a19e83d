//! The HTTP API, in front of real services.

mod authentication;
mod contracts;
mod ingest;
mod ledger;
mod limits;
mod lists;
mod original;
mod pending;
mod roles;
mod slow_callers;
mod telemetry;
mod viewer;

use serde_json::{Value, json};
use testkit::{Client, Reply, Stack};

use crate::REMIT;

/// The key of demo user 1, who has 1000 SGD.
const DEMO_KEY: &str = "h56Zf2gRZBGTxi5iortR";

/// A stack whose gateway reads `endpoints` in place of the built-in file.
async fn stack_with_endpoints(endpoints: &str) -> Stack {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, endpoints).unwrap();
    Stack::start(REMIT, &["--demo"], &[("REMIT_ENDPOINTS", file.path().to_str().unwrap())]).await
}

/// The `code` of an answer that must be a whole problem document with this status.
#[track_caller]
fn problem_code(reply: &Reply, status: u16) -> String {
    let problem = reply.expect(status);
    assert_eq!(reply.header("content-type"), Some("application/problem+json"));
    assert_eq!(problem["trace_id"].as_str(), reply.header("x-trace-id"));
    assert!(problem["detail"].as_str().is_some_and(|detail| !detail.is_empty()), "{problem}");
    problem["code"].as_str().unwrap().to_owned()
}

async fn balance(client: &Client, account: &str) -> Value {
    client.get(&format!("/v1/accounts/{account}")).await.expect(200)["balance"].take()
}

/// A body for `/pay_user`, from demo user 1 to demo user 2.
fn payment(request_id: &str, amount: u32) -> Value {
    json!({"request_id": request_id, "sender_id": "1", "recipient_id": "2", "amount": amount,
           "currency": "SGD"})
}

fn with(mut body: Value, field: &str, value: impl Into<Value>) -> Value {
    body[field] = value.into();
    body
}
