//! Invoices, their documents and their payment, through a whole stack.

mod documents;
mod issuing;
mod payments;
mod races;

use std::ops::Deref;

use serde_json::{Value, json};
use testkit::{Reply, Stack};

pub const IBAN: &str = "ES9121000418450200051332";

/// A marketplace whose March 2024 is closed.
pub struct Market(pub Stack);

impl Deref for Market {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.0
    }
}

pub fn company() -> Value {
    json!({
        "name": "Harbour Market S.L.", "street": "Carrer de la Marina 16", "postcode": "08005",
        "city": "Barcelona", "country": "ES", "vat_id": "ESB12345674", "iban": IBAN,
    })
}

pub fn identity() -> Value {
    json!({"legal_name": "Shop S.L.", "street": "Calle Mayor 1", "city": "Madrid", "country": "ES"})
}

pub fn merged(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn cents(amount: &Value) -> i64 {
    text(amount).replace('.', "").parse().unwrap()
}

/// The named fields, with spaces between them.
pub fn fields(record: &Value, names: &str) -> String {
    let field =
        |name: &str| record[name].as_str().map_or_else(|| record[name].to_string(), str::to_owned);
    names.split(' ').map(field).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn code(reply: &Reply, status: u16) -> String {
    text(&reply.expect(status)["code"]).to_owned()
}

impl Market {
    /// `ada` paid 0.95 commission and 0.20 VAT in a payout, and owes February's minimum fee of
    /// 30.00 with its VAT. `others` adds shops, each with its terms and one order of 100.00.
    pub async fn with(others: &[(&str, Value)]) -> Self {
        let market = Self(crate::stack(&[]).await);
        market.set_company(company()).await.expect(200);
        let ada = json!({"vat_rate": "0.21", "minimum_monthly_fee": "30", "live_on": "2024-02-01"});
        for (reference, terms) in [&("ada", ada)].into_iter().chain(others) {
            market.add_shop(reference, terms.clone()).await;
        }
        market.close_march().await;
        market
    }

    /// In `terms`, `fee` is the amount of a fee adjustment.
    async fn add_shop(&self, reference: &str, mut terms: Value) {
        let fee = terms.as_object_mut().unwrap().remove("fee");
        let shop = json!({
            "reference": reference, "live_on": "2024-03-01", "disbursement_frequency": "DAILY",
            "minimum_monthly_fee": "0",
        });
        self.admin.post("/v1/merchants", merged(merged(shop, identity()), terms)).await.expect(201);
        let record = json!({"id": reference, "merchant_reference": reference});
        let order = json!({"amount": "100.00", "created_at": "2024-03-04"});
        self.admin.post("/v1/orders", merged(record.clone(), order)).await.expect(201);
        if let Some(amount) = fee {
            let fee =
                json!({"kind": "fee", "amount": amount, "reason": "Agreed", "date": "2024-03-10"});
            self.admin.post("/v1/adjustments", merged(record, fee)).await.expect(201);
        }
    }

    pub async fn close_march(&self) {
        let run = json!({"through": "2024-03-31", "backfill": true});
        assert_eq!(self.admin.post("/v1/runs", run).await.expect(200)["failures"], json!([]));
        self.assert_verified().await;
        self.admin.post("/v1/periods/2024-03/close", json!({})).await.expect(200);
    }

    pub async fn set_company(&self, company: Value) -> Reply {
        self.admin.request("PUT", "/v1/company").json(&company).send().await
    }

    pub async fn change_shop(&self, reference: &str, changes: Value) {
        let path = format!("/v1/merchants/{reference}");
        self.admin.request("PATCH", &path).json(&changes).send().await.expect(200);
    }

    pub async fn issue(&self) -> Value {
        self.admin.post("/v1/invoices", json!({"month": "2024-03"})).await.expect(200)
    }

    pub async fn invoice(&self, number: &str) -> Value {
        self.admin.get(&format!("/v1/invoices/{number}")).await.expect(200)
    }

    /// `step` is `paid`, `unpaid` or `cancel`.
    async fn step(&self, number: &str, step: &str, body: Value) -> Reply {
        self.admin.post(&format!("/v1/invoices/{number}/{step}"), body).await
    }

    pub async fn assert_verified(&self) {
        let verification = self.admin.settled_verify().await;
        assert_eq!(verification["ok"], true, "{verification:#}");
    }

    /// Once verify is ok. `account` may end in a query.
    pub async fn balance(&self, account: &str) -> i64 {
        self.assert_verified().await;
        cents(&self.admin.get(&format!("/v1/accounts/{account}")).await.expect(200)["balance"])
    }

    /// What the receivables report adds up to, which must be what the ledger holds.
    async fn receivable(&self) -> i64 {
        let rows = self.admin.list("/v1/reports/receivables").await;
        let owed = rows.iter().filter(|row| row["kind"] != "debt").map(|row| cents(&row["amount"]));
        let owed: i64 = owed.sum();
        assert_eq!(owed, -self.balance("system:receivable").await);
        owed
    }
}
