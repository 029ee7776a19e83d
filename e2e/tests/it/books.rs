//! The journal, the accountant's reports and closed months, through a whole stack.

mod closing;
mod histories;
mod journal;
mod late;
mod reports;

use std::{collections::BTreeMap, ops::Deref};

use serde_json::{Value, json};
use testkit::{Reply, Stack};

const IBAN: &str = "DE89370400440532013000";

struct Books(Stack);

impl Deref for Books {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.0
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

/// Every amount of the API has its currency's decimals.
fn minor(amount: &Value) -> i64 {
    text(amount).replace('.', "").parse().unwrap()
}

fn fields<'a>(row: &'a Value, names: &str) -> Vec<&'a str> {
    names.split(' ').map(|name| text(&row[name])).collect()
}

/// An MT940 of one day, with one debit of 2.00 that is no payment of ours.
fn statement_with_a_fee(day: &str) -> String {
    let day = day[2..].replace('-', "");
    format!(
        ":20:S\n:25:{IBAN}\n:60F:C{day}EUR500,\n:61:{day}D2,NTRFNONREF\n:86:Fee\n\
         :62F:C{day}EUR498,\n-\n"
    )
}

impl Books {
    async fn new() -> Self {
        Self(crate::stack(&[]).await)
    }

    /// It is paid daily and has no minimum fee, unless `terms` say otherwise.
    async fn shop(&self, reference: &str, live_on: &str, terms: Value) {
        let mut shop = json!({
            "reference": reference, "live_on": live_on, "disbursement_frequency": "DAILY",
            "minimum_monthly_fee": "0", "iban": IBAN,
        });
        shop.as_object_mut().unwrap().extend(terms.as_object().unwrap().clone());
        self.admin.post("/v1/merchants", shop).await.expect(201);
    }

    /// Its id is the shop and the day, with a dash between.
    async fn order(&self, shop: &str, amount: &str, day: &str) {
        let id = format!("{shop}-{day}");
        let order =
            json!({"id": id, "merchant_reference": shop, "amount": amount, "created_at": day});
        self.admin.post("/v1/orders", order).await.expect(201);
    }

    async fn adjust(&self, shop: &str, kind: &str, amount: &str, day: &str) {
        let adjustment = json!({
            "id": format!("{shop}-{kind}-{day}"), "merchant_reference": shop, "kind": kind,
            "amount": amount, "date": day, "reason": "agreed",
        });
        self.admin.post("/v1/adjustments", adjustment).await.expect(201);
    }

    async fn run(&self, through: &str) {
        let run = self.admin.post("/v1/runs", json!({"through": through, "backfill": true})).await;
        assert_eq!(run.expect(200)["failures"], json!([]));
    }

    async fn paying_account(&self) {
        let account = json!({"name": "Remit", "currency": "EUR", "scheme": "sepa", "iban": IBAN});
        self.admin.post("/v1/paying-accounts", account).await.expect(201);
    }

    /// `step` is `close` or `reopen`.
    async fn period(&self, month: &str, step: &str, body: Value) -> Reply {
        self.admin.post(&format!("/v1/periods/{month}/{step}"), body).await
    }

    async fn close(&self, month: &str) -> Value {
        let closed = self.period(month, "close", json!({})).await.expect(200);
        assert_eq!(closed["status"], "closed");
        closed
    }

    async fn rows(&self, path: &str) -> Vec<Value> {
        self.admin.get(path).await.expect(200)["data"].as_array().unwrap().clone()
    }

    /// The balances that are not zero, by account and currency.
    async fn trial_balance(&self, day: &str) -> BTreeMap<(String, String), i64> {
        let rows = self.rows(&format!("/v1/reports/trial-balance?as_of={day}")).await;
        let key = |row: &Value| (text(&row["account"]).into(), text(&row["currency"]).into());
        let balances = rows.iter().map(|row| (key(row), minor(&row["balance"])));
        balances.filter(|(_, balance)| *balance != 0).collect()
    }

    /// Of a `system:` account, in euro cents.
    async fn balance(&self, account: &str, day: &str) -> i64 {
        let key = (format!("system:{account}"), "EUR".to_owned());
        self.trial_balance(day).await.get(&key).copied().unwrap_or(0)
    }

    /// The month's journal in each form, and its trial balance, as they are sent.
    async fn everything_of(&self, month: &str) -> Vec<String> {
        let first: jiff::civil::Date = format!("{month}-01").parse().unwrap();
        let journal = format!("/v1/journal?from={first}&to={}", first.last_of_month());
        let mut answers = Vec::new();
        for path in [
            format!("{journal}&format=csv"),
            format!("{journal}&format=ledger"),
            format!("{journal}&summary=true"),
            format!("/v1/reports/trial-balance?as_of={}", first.last_of_month()),
        ] {
            let reply = self.admin.get(&path).await;
            reply.expect(200);
            answers.push(reply.text());
        }
        answers
    }

    async fn expect_verified(&self) {
        let verification = self.admin.settled_verify().await;
        assert_eq!(verification["ok"], true, "{verification:#}");
    }
}
