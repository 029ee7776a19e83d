//! Payouts through the whole stack.

mod faults;
mod outside_data;
mod webhooks;

use serde_json::{Value, json};
use testkit::Client;

const MERCHANT_COLUMNS: &str = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee";

async fn backfill(client: &Client, through: &str) -> Value {
    client.post("/v1/runs", json!({"through": through, "backfill": true})).await.expect(200)
}

/// Some of a record's fields, separated by spaces.
fn fields(record: &Value, names: &str) -> String {
    let text = |name| match &record[name] {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    names.split(' ').map(text).collect::<Vec<_>>().join(" ")
}
