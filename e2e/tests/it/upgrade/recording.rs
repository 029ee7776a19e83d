//! Sends the recorded requests again, and compares the answers with the release's.

use serde_json::{Map, Value};
use testkit::{ADMIN_KEY, Reply, Stack, eventually};

use super::{assert_no_differences, recorded_text};

/// `log` is a file of requests, each with the answer that the release gave.
pub async fn assert_same_answers(stack: &Stack, log: &str) {
    let text = recorded_text(log);
    assert!(!text.is_empty());
    let mut differences = Vec::new();
    for line in text.lines() {
        let exchange: Value = serde_json::from_str(line).unwrap();
        let reply = send(stack, &exchange).await;
        compare_reply(&exchange, &reply, &mut differences);
        if leaves_background_work(&exchange) {
            finish_background_work(stack).await;
        }
    }
    assert_no_differences(&differences);
}

/// Waits for imports to end and for postings to reach the ledger. Verify must then be ok.
pub async fn finish_background_work(stack: &Stack) {
    eventually("the imports to end", async || {
        stack.admin.list("/v1/imports?status=running").await.is_empty().then_some(())
    })
    .await;
    let verification = stack.admin.settled_verify().await;
    assert_eq!(verification["ok"], true, "{verification:#}");
}

fn leaves_background_work(exchange: &Value) -> bool {
    let path = exchange["path"].as_str().unwrap();
    let is_new = exchange["method"] == "POST" && exchange["replayed"] != true;
    is_new && ["/confirm", "/runs", "/bank-files"].iter().any(|end| path.ends_with(end))
}

async fn send(stack: &Stack, exchange: &Value) -> Reply {
    let text = |name: &str| exchange[name].as_str();
    let client = stack.with_key(text("key").unwrap_or(ADMIN_KEY));
    let mut call = client.request(text("method").unwrap(), text("path").unwrap());
    if let Some(key) = text("idempotency_key") {
        call = call.header("idempotency-key", key);
    }
    if let Some(body) = text("body") {
        call = call.body(body);
    }
    call.send().await
}

fn compare_reply(exchange: &Value, reply: &Reply, differences: &mut Vec<String>) {
    let path = exchange["path"].as_str().unwrap();
    let place = format!("{} {path} ", exchange["method"].as_str().unwrap());
    if exchange["status"] != reply.status {
        let (then, now) = (&exchange["status"], reply.status);
        differences.push(format!("{place}was {then}, is {now}: {}", reply.text()));
        return;
    }
    if exchange["replayed"] == true && reply.header("idempotent-replayed") != Some("true") {
        differences.push(format!("{place}is not marked as replayed"));
    }
    let (then, now) = match exchange["answer"].as_str() {
        Some(text) if path.ends_with("format=csv") => (csv_rows(text), csv_rows(&reply.text())),
        Some(text) => (text.into(), reply.text().into()),
        None => (exchange["answer"].clone(), reply.expect(reply.status)),
    };
    if exchange["grows"] == true {
        find_rows(&place, &then["data"], &now["data"], differences);
    } else {
        compare(&place, &then, &now, differences);
    }
}

/// An object may have gained fields. Nothing else may differ.
fn compare(place: &str, then: &Value, now: &Value, differences: &mut Vec<String>) {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            for (name, value) in then {
                let place = format!("{place}.{name}");
                match now.get(name) {
                    Some(current) => compare(&place, value, current, differences),
                    None => differences.push(format!("{place} is gone")),
                }
            }
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            for (index, (then, now)) in then.iter().zip(now).enumerate() {
                compare(&format!("{place}[{index}]"), then, now, differences);
            }
        }
        // The recording has 5 for 5.00.
        (Value::Number(then), Value::Number(now)) if then.as_f64() == now.as_f64() => {}
        _ if then == now => {}
        _ => differences.push(format!("{place} was {then}, is {now}")),
    }
}

/// For a list to which starting up may add, as it may to the audit log.
fn find_rows(place: &str, then: &Value, now: &Value, differences: &mut Vec<String>) {
    for row in then.as_array().unwrap() {
        let is_same = |candidate: &Value| {
            let mut differences = Vec::new();
            compare("", row, candidate, &mut differences);
            differences.is_empty()
        };
        if !now.as_array().unwrap().iter().any(is_same) {
            differences.push(format!("{place}no longer has {row}"));
        }
    }
}

/// Each row as an object, so that columns too may be added.
fn csv_rows(text: &str) -> Value {
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(text.as_bytes());
    let names = reader.headers().unwrap().clone();
    let as_object = |row: csv::StringRecord| -> Map<String, Value> {
        names.iter().zip(&row).map(|(name, cell)| (name.to_owned(), cell.into())).collect()
    };
    reader.records().map(|row| as_object(row.unwrap())).collect()
}
