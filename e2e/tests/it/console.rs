//! The console, over plain HTTP and in a browser.

mod access;
mod approvals;
mod bank;
mod books;
mod browser;
mod contracts;
mod control;
mod exports;
mod finding;
mod invoices;
mod keys;
mod month;
mod pending;
mod portal;
mod prices;
mod privacy;
mod runs;
mod single_sign_on;
mod verify;
mod viewer;
mod work;

use jiff::ToSpan;
use serde_json::json;
use testkit::{Client, Reply, Stack};

const MARKUP: &str = "<script>alert(1)</script>";
const IBAN: &str = "DE89370400440532013000";

/// Someone who has signed in, and sends what a browser would.
struct Visitor {
    client: Client,
    cookie: String,
}

impl Visitor {
    async fn sign_in(stack: &Stack, key: &str) -> Self {
        let mut visitor = Self { client: stack.anonymous(), cookie: String::new() };
        let reply = visitor.post("/console/sign-in", &[("key", key)]).await;
        visitor.cookie = reply.header("set-cookie").unwrap().split(';').next().unwrap().into();
        visitor
    }

    fn request(&self, method: &str, path: &str) -> testkit::Call {
        self.client.request(method, path).header("cookie", &self.cookie)
    }

    async fn get(&self, path: &str) -> Reply {
        self.request("GET", path).send().await
    }

    async fn page(&self, path: &str) -> String {
        let reply = self.get(path).await;
        assert_eq!(reply.status, 200, "{path}: {}", reply.text());
        reply.text()
    }

    async fn post(&self, path: &str, form: &[(&str, &str)]) -> Reply {
        let call = self.request("POST", path).header("sec-fetch-site", "same-origin");
        testkit::Call(call.0.form(form)).send().await
    }
}

#[track_caller]
fn location(reply: &Reply) -> String {
    reply.expect(303);
    reply.header("location").unwrap().to_owned()
}

fn days_ago(days: i64) -> String {
    platform::input::today().saturating_sub(days.days()).to_string()
}

/// A daily merchant, with one order of 100.00 that is paid out. Gives the disbursement's reference.
async fn paid_merchant(stack: &Stack, reference: &str) -> String {
    let merchant = json!({
        "reference": reference, "live_on": days_ago(5), "disbursement_frequency": "DAILY",
        "minimum_monthly_fee": "0", "name": "Tidy Shop", "iban": IBAN,
    });
    stack.admin.post("/v1/merchants", merchant).await.expect(201);
    let id = format!("{reference}-1");
    let order = json!({
        "id": id, "merchant_reference": reference, "amount": "100.00", "created_at": days_ago(3),
    });
    stack.admin.post("/v1/orders", order).await.expect(201);
    stack.admin.post("/v1/runs", json!({"through": days_ago(0)})).await.expect(200);
    let order = stack.admin.get(&format!("/v1/orders/{id}")).await.expect(200);
    order["disbursement_reference"].as_str().unwrap().to_owned()
}
