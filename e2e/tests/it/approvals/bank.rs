//! A bank file waits for a second person, and nothing said of a statement gets round an approval.

use serde_json::{Value, json};

use super::*;
use crate::bank::simple_bank::Bank;

impl Team {
    /// Gives the file's path and its approval's id, which is empty if it has none.
    async fn make_file(&self, key: &str, debtor_iban: &str) -> (String, String) {
        let request = json!({
            "from": "2024-03-01", "to": "2024-03-31",
            "debtor_name": "Remit", "debtor_iban": debtor_iban,
        });
        let file = self.alice.post_once("/v1/bank-files", key, request).await.expect(201);
        let approval_id = file["approval_id"].as_str().unwrap_or_default().to_owned();
        (format!("/v1/bank-files/{}", text(&file["id"])), approval_id)
    }

    async fn expect_held_back(&self, file: &str) {
        for client in [&self.alice, &self.admin] {
            for form in ["xml", "csv", "xml?confirm=true"] {
                let download = client.get(&format!("{file}/{form}")).await;
                assert_eq!(code(&download, 409), "approval_needed");
            }
            client.post(&format!("{file}/paid"), json!({})).await.expect(409);
        }
        assert_eq!(self.read(file).await["downloaded_at"], Value::Null);
    }

    async fn add_paying_account(&self) {
        let account = json!({"name": "Remit", "currency": "EUR", "scheme": "sepa", "iban": IBAN});
        self.get_done(self.alice.post("/v1/paying-accounts", account).await).await;
    }

    /// Imports the bank's notice of one booking, and gives the entry's path.
    async fn hear(&self, notice: String) -> String {
        self.olga.import("bank-statements", "", notice).await.expect(200);
        let entry = self.admin.list("/v1/bank-entries").await.pop().unwrap();
        format!("/v1/bank-entries/{}", text(&entry["id"]))
    }
}

#[tokio::test]
async fn a_file_leaves_only_once_it_is_approved() {
    let team = Team::with("bank_files").await;

    let (file, id) = team.make_file("rejected", IBAN).await;
    assert_eq!(team.make_file("rejected", IBAN).await, (file.clone(), id.clone()));
    team.expect_held_back(&file).await;
    assert_eq!(code(&approve(&team.alice, &id).await, 403), "same_person");
    reject(&team.olga, &id).await.expect(200);
    team.expect_held_back(&file).await;
    assert_eq!(team.read(&file).await["status"], "cancelled");
    assert_eq!(team.payout_status().await, "pending");

    let (file, id) = team.make_file("cancelled", IBAN).await;
    team.alice.post(&format!("{file}/cancel"), json!({})).await.expect(200);
    assert!(team.pending().await.is_empty());
    assert_eq!(code(&approve(&team.olga, &id).await, 409), "approval_outdated");

    let (file, id) = team.make_file("outdated", IBAN).await;
    patch(&team.alice, SHOP, json!({"iban": NEW_IBAN})).await.expect(200);
    assert_eq!(code(&approve(&team.olga, &id).await, 409), "approval_outdated");
    team.expect_held_back(&file).await;
    reject(&team.alice, &id).await.expect(200);

    let (file, id) = team.make_file("approved", IBAN).await;
    let shown = team.changes(&id).await;
    assert_eq!(shown[0], "total: - > 89.05 EUR");
    assert!(shown.iter().any(|it| it.starts_with("warning") && it.ends_with("ada")), "{shown:?}");
    approve(&team.olga, &id).await.expect(200);
    assert_eq!(team.read(&file).await["approval_status"], "approved");
    assert!(team.alice.get(&format!("{file}/xml")).await.text().contains(NEW_IBAN));
    team.alice.post(&format!("{file}/paid"), json!({})).await.expect(200);
    assert_eq!(code(&reject(&team.olga, &id).await, 409), "approval_decided");
    assert_eq!(team.complaints().await, "");

    let database = team.database("disbursement-svc");
    for (edit, complaint) in [
        (
            "alter table approvals drop constraint approvals_need_two_people;
             update approvals set decided_by = 'alice', decider_names = '{alice}'
             where status = 'approved'",
            "was given by alice, who counts as its requester",
        ),
        (
            "update approvals set status = 'pending', decider_names = null where status = 'approved'",
            "was downloaded without approval",
        ),
        ("delete from approvals", "was deleted"),
    ] {
        assert!(!team.complaints().await.contains(complaint));
        sqlx::raw_sql(edit).execute(&database).await.unwrap();
        assert!(team.complaints().await.contains(complaint), "{edit}");
    }
}

#[tokio::test]
async fn a_debtor_that_is_no_paying_account_makes_its_file_wait() {
    let team = Team::with("bank_details").await;
    team.add_paying_account().await;
    let (file, id) = team.make_file("unknown", THIRD_IBAN).await;
    team.expect_held_back(&file).await;
    assert!(team.changes(&id).await.contains(&format!("paid_from: - > {THIRD_IBAN}")));
    reject(&team.bob, &id).await.expect(200);

    let (file, id) = team.make_file("known", IBAN).await;
    assert_eq!(id, "");
    team.alice.get(&format!("{file}/xml")).await.expect(200);
}

#[tokio::test]
async fn a_word_on_a_bank_entry_waits_where_it_adjusts_or_pays() {
    let team = Team::with("bank_files,adjustments,external_payments").await;
    let (olga, mut bank) = (&team.olga, Bank::new(IBAN, "EUR"));
    team.add_paying_account().await;

    let credit = team.hear(bank.book_other(700, "Ada")).await;
    let explain = format!("{credit}/explain");
    let as_rule = json!({"kind": "repayment", "merchant_reference": "ada", "rule_text": "Ada"});
    assert_eq!(code(&olga.post(&explain, as_rule).await, 409), "approval_needed");
    let repayment = json!({"kind": "repayment", "merchant_reference": "ada"});
    let id = waiting(&olga.post(&explain, repayment).await);
    assert_eq!(team.changes(&id).await[0], "repayment: - > +7.00 EUR");
    assert!(team.admin.list("/v1/adjustments").await.is_empty());
    approve(&team.otto, &id).await.expect(200);
    let id = waiting(&olga.post(&format!("{credit}/unexplain"), json!({})).await);
    assert_eq!(team.admin.list("/v1/adjustments").await[0]["reversed"], false);
    approve(&team.otto, &id).await.expect(200);
    assert_eq!(team.admin.list("/v1/adjustments").await[0]["reversed"], true);
    olga.post(&explain, json!({"kind": "settlement"})).await.expect(200);

    let matching = format!("{}/match", team.hear(bank.book_other(-8905, "by hand")).await);
    let (file, id) = team.make_file("unapproved", IBAN).await;
    let file = team.read(&file).await;
    for target in [
        json!({"bank_file_id": file["id"]}),
        json!({"end_to_end_id": file["payments"][0]["end_to_end_id"]}),
    ] {
        assert_eq!(code(&olga.post(&matching, target).await, 409), "approval_needed");
    }
    reject(olga, &id).await.expect(200);
    let payouts = json!({"references": file["payments"][0]["disbursements"]});
    let id = waiting(&olga.post(&matching, payouts).await);
    assert_eq!(team.payout_status().await, "pending");
    approve(&team.otto, &id).await.expect(200);
    assert_eq!(team.payout_status().await, "paid");
    assert_eq!(team.complaints().await, "");
}

#[tokio::test]
async fn what_was_set_up_before_approvals_makes_no_adjustment_alone() {
    let mut team = Team::with("").await;
    let mut bank = Bank::new(IBAN, "EUR");
    team.add_paying_account().await;
    let credit = team.hear(bank.book_other(700, "Ada")).await;
    let as_rule = json!({"kind": "repayment", "merchant_reference": "ada", "rule_text": "Ada"});
    team.olga.post(&format!("{credit}/explain"), as_rule).await.expect(200);
    let fee = "id,merchant_reference,kind,amount,reason\nf1,ada,fee,-9.00,setup\n";
    let import = team.olga.import("adjustments", "", fee).await.expect(200);

    team.stack.stop().await;
    team.stack.set("REMIT_APPROVALS", "adjustments");
    team.stack.start_again().await;
    team.until_ready().await;
    let credit = team.hear(bank.book_other(90_000, "Ada")).await;
    assert_eq!(team.read(&credit).await["status"], "unmatched");
    let void =
        team.alice.post(&format!("/v1/imports/{}/void", text(&import["id"])), json!({})).await;
    assert_eq!(code(&void, 409), "approval_needed");
    assert_eq!(team.admin.list("/v1/adjustments").await.len(), 2);
}
