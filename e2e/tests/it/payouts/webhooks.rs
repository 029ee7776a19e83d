//! The events of payouts, as a receiver with an independent Standard Webhooks library sees them.

use std::time::Duration;

use axum::{Router, http::HeaderMap, routing::post};
use serde_json::{Value, json};
use standardwebhooks::Webhook;
use testkit::Stack;
use tokio::{net::TcpListener, sync::mpsc, time::timeout};

use super::{MERCHANT_COLUMNS, backfill, fields};
use crate::REMIT;

const SECRET: &str = "whsec_cGF5b3V0IGV2ZW50cyBhcmUgc2lnbmVkIHdpdGggdGhpcw==";

struct Inbox {
    arrivals: mpsc::UnboundedReceiver<(HeaderMap, String)>,
    events: Vec<Value>,
}

impl Inbox {
    /// The data of the first event of that type. Every event on the way must be well signed.
    async fn first(&mut self, kind: &str) -> Value {
        loop {
            if let Some(event) = self.events.iter().find(|event| event["type"] == kind) {
                return event["data"].clone();
            }
            let arrival = timeout(Duration::from_secs(120), self.arrivals.recv()).await;
            let (headers, body) = arrival.expect(kind).unwrap();
            let checker = Webhook::new(SECRET).unwrap();
            checker.verify(body.as_bytes(), &headers).unwrap();
            assert!(checker.verify(format!("{body} ").as_bytes(), &headers).is_err());
            self.events.push(serde_json::from_str(&body).unwrap());
        }
    }
}

#[tokio::test]
async fn imports_runs_skipped_merchants_and_holds_are_announced_and_signed() {
    let (sender, arrivals) = mpsc::unbounded_channel();
    let receive = async move |headers: HeaderMap, body: String| drop(sender.send((headers, body)));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());
    let mut inbox = Inbox { arrivals, events: Vec::new() };
    let env = [("REMIT_WEBHOOK_URL", url.as_str()), ("REMIT_WEBHOOK_SECRET", SECRET)];
    let stack = Stack::start(REMIT, &[], &env).await;
    let admin = &stack.admin;

    let merchants =
        format!("{MERCHANT_COLUMNS}\nold_mill,,2022-01-01,DAILY,0\nnew_leaf,,2023-03-01,DAILY,0\n");
    admin.import("merchants", "", merchants).await.expect(200);
    let orders = "id,merchant_reference,amount,created_at\n\
                  a,new_leaf,10.00,2023-03-01\n\
                  b,old_mill,10000000000000.00,2022-01-01\n\
                  c,old_mill,10000000000000.00,2022-01-02\n";
    admin.import("orders", "", orders).await.expect(200);
    // Both orders then fall into one payout, which is too large.
    let weekly = json!({"disbursement_frequency": "WEEKLY"});
    admin.request("PATCH", "/v1/merchants/old_mill").json(&weekly).send().await.expect(200);
    assert_eq!(inbox.first("import.completed").await["status"], "completed");

    let run = admin.post("/v1/runs", json!({"through": "2023-03-02"})).await.expect(200);
    let completed = inbox.first("run.completed").await;
    assert_eq!((&completed["id"], &completed["disbursements"]), (&run["id"], &json!(1)));
    assert_eq!(inbox.first("merchant.needs_run").await["merchant_reference"], "old_mill");

    backfill(admin, "2023-03-02").await;
    assert_eq!(inbox.first("run.failed").await["failures"][0]["merchant_reference"], "old_mill");

    let hold = json!({"on_hold": true, "hold_reason": "moving bank"});
    admin.request("PATCH", "/v1/merchants/new_leaf").json(&hold).send().await.expect(200);
    let held = inbox.first("merchant.hold_placed").await;
    assert_eq!(fields(&held, "merchant_reference reason"), "new_leaf moving bank");
}
