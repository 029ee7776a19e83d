//! Four eyes, through a whole stack.

mod bank;
mod deciding;
mod files;
mod keys;
mod kinds;
mod merchants;

use std::ops::Deref;

use serde_json::{Value, json};
use testkit::{Client, Reply, Stack};

use crate::REMIT;

const EVERY_KIND: &str =
    "bank_files,bank_details,adjustments,external_payments,plans,releases,journal,keys";
const IBAN: &str = "DE89370400440532013000";
const NEW_IBAN: &str = "NL91ABNA0417164300";
const THIRD_IBAN: &str = "FR1420041010050500013M02606";
const SHOP: &str = "/v1/merchants/ada";

/// Two admins and two operators, each a person of their own. The shop `ada` is owed 89.05 for an
/// order of 4 March 2024, and has 10.00 in reserve.
struct Team {
    stack: Stack,
    alice: Client,
    bob: Client,
    olga: Client,
    otto: Client,
}

impl Deref for Team {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.stack
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

async fn patch(client: &Client, path: &str, body: Value) -> Reply {
    client.request("PATCH", path).json(&body).send().await
}

/// The id of the request that a 202 says is waiting.
#[track_caller]
fn waiting(reply: &Reply) -> String {
    let id = text(&reply.expect(202)["approval_id"]).to_owned();
    assert_eq!(reply.header("location").unwrap(), format!("/v1/approvals/{id}"));
    id
}

#[track_caller]
fn code(reply: &Reply, status: u16) -> String {
    text(&reply.expect(status)["code"]).to_owned()
}

async fn approve(client: &Client, id: &str) -> Reply {
    client.request("POST", &format!("/v1/approvals/{id}/approve")).send().await
}

async fn reject(client: &Client, id: &str) -> Reply {
    client.post(&format!("/v1/approvals/{id}/reject"), json!({"note": "not ours"})).await
}

fn shop(reference: &str, iban: Option<&str>) -> Value {
    json!({
        "reference": reference, "live_on": "2024-03-01", "disbursement_frequency": "DAILY",
        "minimum_monthly_fee": "0", "reserve_rate": "0.1", "reserve_days": 90, "iban": iban,
    })
}

fn goodwill(id: &str) -> Value {
    json!({
        "id": id, "merchant_reference": "ada", "kind": "goodwill", "amount": "5.00",
        "reason": "sorry",
    })
}

fn opening_balance() -> Value {
    json!({
        "date": "2024-03-01", "currency": "EUR", "reason": "Opening balance",
        "legs": [
            {"account": "system:bank", "debit": "500.00"},
            {"account": "system:opening", "credit": "500.00"},
        ],
    })
}

impl Team {
    async fn with(required: &str) -> Self {
        Self::on(Stack::start(REMIT, &[], &[("REMIT_APPROVALS", required)]).await).await
    }

    async fn on(stack: Stack) -> Self {
        let hire = async |role, name| stack.with_key(&stack.new_key(role, name).await);
        let (alice, bob) = (hire("admin", "alice").await, hire("admin", "bob").await);
        let (olga, otto) = (hire("operator", "olga").await, hire("operator", "otto").await);
        let team = Self { stack, alice, bob, olga, otto };
        team.get_done(team.alice.post("/v1/merchants", shop("ada", Some(IBAN))).await).await;
        team.sell("a1", "2024-03-04", "2024-03-05").await;
        team
    }

    /// An order of 100.00, and the run that pays it.
    async fn sell(&self, id: &str, day: &str, payout_day: &str) {
        let order =
            json!({"id": id, "merchant_reference": "ada", "amount": "100.00", "created_at": day});
        self.olga.post("/v1/orders", order).await.expect(201);
        let run = json!({"through": payout_day, "backfill": true});
        self.olga.post("/v1/runs", run).await.expect(200);
    }

    /// Has Bob approve the request, if it waits.
    async fn get_done(&self, reply: Reply) {
        match reply.status {
            202 => drop(approve(&self.bob, &waiting(&reply)).await.expect(200)),
            status => assert!(status < 300, "{}", reply.text()),
        }
    }

    async fn read(&self, path: &str) -> Value {
        self.admin.get(path).await.expect(200)
    }

    async fn approval(&self, id: &str) -> Value {
        self.read(&format!("/v1/approvals/{id}")).await
    }

    /// Each as `field: before > after`.
    async fn changes(&self, id: &str) -> Vec<String> {
        let line = |change: &Value| {
            let [before, after] = ["before", "after"].map(|it| change[it].as_str().unwrap_or("-"));
            format!("{}: {before} > {after}", text(&change["field"]))
        };
        self.approval(id).await["changes"].as_array().unwrap().iter().map(line).collect()
    }

    async fn pending(&self) -> Vec<Value> {
        self.admin.list("/v1/approvals?status=pending").await
    }

    async fn payout_status(&self) -> Value {
        self.admin.list("/v1/disbursements").await.remove(0)["status"].take()
    }

    /// The details of verify's checks that fail.
    async fn complaints(&self) -> String {
        let verification = self.admin.settled_verify().await;
        let failed = verification["checks"].as_array().unwrap().iter().filter(|c| c["ok"] != true);
        failed.map(|check| text(&check["detail"])).collect::<Vec<_>>().join("\n")
    }
}
