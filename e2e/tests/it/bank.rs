//! Bank files and verify, through a whole stack.

mod accounts;
mod changes;
mod files;
mod reconciliation;
mod restores;
mod returns;
pub mod simple_bank;
mod statements;
mod tampering;
mod walk;

use std::ops::Deref;

use serde_json::{Value, json};
use testkit::{Reply, Stack};

const IBAN: &str = "DE89370400440532013000";

/// The back office of a few shops, whose orders of 4 March 2024 are disbursed on the 5th.
struct Office(Stack);

impl Deref for Office {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.0
    }
}

/// A request for a file of March 2024, with `changes` to its fields.
fn march(changes: Value) -> Value {
    let request = json!({
        "from": "2024-03-01", "to": "2024-03-31", "debtor_name": "Remit & Co", "debtor_iban": IBAN,
    });
    merged(request, changes)
}

fn merged(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn codes(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| text(&item["code"])).collect()
}

/// The text of each element with this name.
fn elements<'a>(xml: &'a str, name: &str) -> Vec<&'a str> {
    let end = format!("</{name}>");
    xml.match_indices(&end).map(|(at, _)| xml[..at].rsplit_once('>').unwrap().1).collect()
}

impl Office {
    /// Shops `ada` and `bo` are owed 19.99 and 99.05.
    async fn with_two_shops(args: &[&str]) -> Self {
        Self::open(crate::stack(args).await).await
    }

    async fn open(stack: Stack) -> Self {
        let office = Self(stack);
        office.shop("ada", json!({"name": "Müller & Søn <Ç>", "bic": "COBADEFFXXX"})).await;
        office.shop("bo", json!({"name": "Long ".repeat(17) + "Names"})).await;
        office.order("a1", "ada", "20.19", "2024-03-04").await;
        office.order("b1", "bo", "100.00", "2024-03-04").await;
        office.run("2024-03-05").await;
        office
    }

    async fn shop(&self, reference: &str, changes: Value) {
        let shop = json!({
            "reference": reference, "live_on": "2024-03-01", "disbursement_frequency": "DAILY",
            "minimum_monthly_fee": "0", "iban": IBAN,
        });
        self.admin.post("/v1/merchants", merged(shop, changes)).await.expect(201);
    }

    async fn change_shop(&self, reference: &str, changes: Value) -> Value {
        let path = format!("/v1/merchants/{reference}");
        self.admin.request("PATCH", &path).json(&changes).send().await.expect(200)
    }

    async fn order(&self, id: &str, shop: &str, amount: &str, day: &str) {
        let order =
            json!({"id": id, "merchant_reference": shop, "amount": amount, "created_at": day});
        self.admin.post("/v1/orders", order).await.expect(201);
    }

    async fn run(&self, through: &str) {
        let run = self.admin.post("/v1/runs", json!({"through": through, "backfill": true})).await;
        assert_eq!(run.expect(200)["failures"], json!([]));
    }

    /// The shop's first.
    async fn disbursement(&self, shop: &str) -> Value {
        self.admin.list(&format!("/v1/disbursements?merchant_reference={shop}")).await.remove(0)
    }

    async fn create(&self, key: &str, changes: Value) -> Reply {
        self.admin.post_once("/v1/bank-files", key, march(changes)).await
    }

    async fn file(&self, key: &str) -> Value {
        self.create(key, json!({})).await.expect(201)
    }

    async fn preview(&self, changes: Value) -> Value {
        let preview = self.create("k", merged(changes, json!({"dry_run": true}))).await;
        preview.expect(preview.status)
    }

    async fn paying_account(&self, changes: Value) -> Value {
        let account = json!({"name": "Remit", "currency": "EUR", "scheme": "sepa", "iban": IBAN});
        self.admin.post("/v1/paying-accounts", merged(account, changes)).await.expect(201)
    }

    async fn file_from(&self, account: &Value, changes: Value) -> Value {
        let id = text(&account["id"]);
        let debtor = json!({"paying_account_id": id, "debtor_name": null, "debtor_iban": null});
        self.create(id, merged(debtor, changes)).await.expect(201)
    }

    async fn file_now(&self, file: &Value) -> Value {
        self.admin.get(&format!("/v1/bank-files/{}", text(&file["id"]))).await.expect(200)
    }

    /// Imports a file from the bank.
    async fn hear(&self, file: &str) -> Value {
        let import = self.admin.import("bank-statements", "", file).await.expect(200);
        assert_eq!(import["status"], "completed", "{import}");
        import
    }

    /// Its difference must be made wholly of named items.
    async fn reconciliation(&self, account: &Value) -> Value {
        let path = format!("/v1/reports/reconciliation?paying_account_id={}", text(&account["id"]));
        let report = self.admin.get(&path).await.expect(200);
        assert_eq!(text(&report["unexplained"]).trim_matches(['0', '.']), "", "{report}");
        assert!(!report.to_string().contains("statement_gap"), "{report}");
        report
    }

    async fn resolve_alerts(&self) {
        for alert in self.admin.list("/v1/bank-alerts?resolved=false").await {
            let path = format!("/v1/bank-alerts/{}/resolve", text(&alert["id"]));
            self.admin.post(&path, json!({"note": "asked the bank"})).await.expect(200);
        }
    }

    /// Of the first disbursements of `ada` and `bo`.
    async fn statuses(&self) -> [Value; 2] {
        [
            self.disbursement("ada").await["status"].take(),
            self.disbursement("bo").await["status"].take(),
        ]
    }

    async fn balance(&self, account: &str) -> Value {
        self.admin.get(&format!("/v1/accounts/{account}")).await.expect(200)["balance"].take()
    }

    async fn download(&self, file: &Value) -> Reply {
        self.admin.get(&format!("/v1/bank-files/{}/xml", text(&file["id"]))).await
    }

    /// `step` is `paid`, `unpaid` or `cancel`.
    async fn settle(&self, file: &Value, step: &str, body: Value) -> Reply {
        self.admin.post(&format!("/v1/bank-files/{}/{step}", text(&file["id"])), body).await
    }

    /// Reports the return of the payment that a disbursement had when it was read.
    async fn send_back(&self, disbursement: &Value) -> Reply {
        let path = format!("/v1/disbursements/{}/return", text(&disbursement["reference"]));
        let body = json!({"end_to_end_id": disbursement["end_to_end_id"], "reason": "AC04"});
        self.admin.post(&path, body).await
    }

    /// Verify must pass, and the ledger must hold these balances for `ada` and `bo`.
    async fn expect_owed(&self, owed: [&str; 2]) {
        assert_eq!(self.complaints().await, "");
        for (shop, owed) in ["ada", "bo"].into_iter().zip(owed) {
            let account = self.admin.get(&format!("/v1/accounts/merchant:{shop}")).await;
            assert_eq!(account.expect(200)["balance"], owed, "{shop}");
        }
    }

    /// The details of the checks that fail, once no posting is on its way.
    async fn complaints(&self) -> String {
        let verification = self.admin.settled_verify().await;
        let failed = verification["checks"].as_array().unwrap().iter().filter(|c| c["ok"] != true);
        let complaints: Vec<_> = failed.map(|check| text(&check["detail"])).collect();
        assert_eq!(verification["ok"], complaints.is_empty());
        complaints.join("\n")
    }
}
