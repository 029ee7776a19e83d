//! A use of every route that changes something. For a new route, add a line such as
//!
//!     walk.call_on("cancel_order", "a1", json!({"reason": "x"})).records("order.cancelled").await;
//!
//! to the function that has set up what it needs, or to a new one. `walk.stack.admin` is there for
//! setting up. The test of events runs these cases too, so they count for the events they cause.

use serde_json::{Value, json};
use testkit::eventually;

use super::walk::Walk;
use crate::{
    bank::simple_bank::Bank,
    invoices::{company, identity, merged},
};

pub const IBAN: &str = "DE89370400440532013000";
/// The settings of a stack that can run these cases.
pub const SETTINGS: &[(&str, &str)] =
    &[("REMIT_APPROVALS", "plans"), ("REMIT_WEBHOOK_ALLOW_PRIVATE", "true")];
const NOTHING: Value = Value::Null;

pub async fn all(walk: &Walk<'_>) {
    keys(walk).await;
    ledger(walk).await;
    conversion(walk).await;
    books(walk).await;
    invoices(walk).await;
    merchants(walk).await;
    plans_and_approvals(walk).await;
    imports(walk).await;
    sales(walk).await;
    runs(walk).await;
    bank_files(walk).await;
    bank_statements(walk).await;
    restores(walk).await;
    repairs(walk).await;
    webhook_endpoints(walk).await;
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn id(record: &Value) -> &str {
    text(&record["id"])
}

async fn keys(walk: &Walk<'_>) {
    let key = json!({"role": "operator", "subject": "otto"});
    let key = walk.call("create_key", key).records("api_key.created").await;
    walk.call("create_key", json!({"role": "king", "subject": "otto"})).must_be_refused(400).await;
    walk.call("issue_token", NOTHING).records("token.issued").await;
    walk.call("rotate_signing_key", NOTHING).records("signing_key.rotated").await;

    let form = walk.stack.anonymous().request("POST", "/console/sign-in");
    let form = form.header("sec-fetch-site", "same-origin").0.form(&[("key", text(&key["key"]))]);
    testkit::Call(form).send().await.expect(303);
    let sign_in = walk.stack.admin.list("/v1/audit/log?actor=otto").await.remove(0);
    assert_eq!(sign_in["action"], "session.started");
    walk.call_on("end_session", text(&sign_in["subject"]), NOTHING).records("session.ended").await;
    walk.call_on("revoke_key", id(&key), NOTHING).records("api_key.revoked").await;
}

async fn ledger(walk: &Walk<'_>) {
    let account = |id| json!({"id": id, "currency": "EUR"});
    for id in ["alice", "bob"] {
        walk.call("create_account", account(id)).records("account.created").await;
    }
    walk.call("create_account", account("bob")).must_be_refused(409).await;
    walk.call_on("deposit", "alice", json!({"amount": 100})).records("deposit.created").await;
    walk.call_on("withdraw", "alice", json!({"amount": 1})).records("withdrawal.created").await;

    let payment = |amount: u32, more: Value| {
        let mut payment = more;
        payment["sender_id"] = "alice".into();
        payment["recipient_id"] = "bob".into();
        payment["amount"] = amount.into();
        payment["currency"] = "EUR".into();
        payment
    };
    let with_id = |amount, id| payment(amount, json!({"request_id": id}));
    let sent = walk.call("transfer", payment(1, json!({}))).records("transfer.created").await;
    walk.call("transfer", payment(500, json!({}))).must_be_refused(422).await;
    let sent = text(&sent["transaction_id"]);
    walk.call_on("reverse_transfer", sent, json!({})).records("transfer.reversed").await;
    walk.call_on("reverse_transfer", sent, json!({})).must_be_refused(409).await;
    walk.call("pay_user", with_id(1, "a")).records("transfer.created").await;
    let batch = json!({"transfers": [with_id(1, "b")]});
    walk.call("transfer_batch", batch).records("transfer.created").await;
    let batch = json!({"atomic": true, "transfers": [with_id(1, "c"), with_id(500, "d")]});
    walk.call("transfer_batch", batch).must_be_refused(422).await;

    for (ending, action) in [
        ("capture_transfer", "pending_transfer.captured"),
        ("release_transfer", "pending_transfer.released"),
    ] {
        let pending = payment(1, json!({"pending": true}));
        let pending = walk.call("transfer", pending).records("pending_transfer.created").await;
        walk.call_on(ending, text(&pending["transaction_id"]), json!({})).records(action).await;
    }
}

async fn conversion(walk: &Walk<'_>) {
    let account = json!({"id": "kenji", "currency": "JPY"});
    walk.stack.admin.post("/v1/accounts", account).await.expect(201);
    let quote = json!({"sender_id": "alice", "recipient_id": "kenji", "amount": "1.00"});
    walk.call("create_quote", quote.clone()).must_be_refused(422).await;
    let rates = json!({"base": "EUR", "rates": {"JPY": "162.40"}});
    walk.call("put_rates", rates).records("rates.changed").await;
    let quote = walk.call("create_quote", quote).records("quote.created").await;
    walk.call_on("pay_quote", id(&quote), json!({})).records("quote.paid").await;
}

pub fn merchant(reference: &str) -> Value {
    json!({
        "reference": reference, "live_on": "2024-03-01", "disbursement_frequency": "DAILY",
        "minimum_monthly_fee": "0", "iban": IBAN,
    })
}

/// Leaves the merchants `ada` and `bo`.
async fn books(walk: &Walk<'_>) {
    let codes = json!({"codes": [{"account": "system:bank", "code": "1000"}]});
    walk.call("put_account_codes", codes).records("account_codes.changed").await;
    let legs = json!([
        {"account": "system:bank", "debit": "5.00"}, {"account": "system:opening", "credit": "5.00"},
    ]);
    let entry = json!({"date": "2023-01-02", "currency": "SGD", "reason": "Opening", "legs": legs});
    walk.call("post_journal_entry", entry).records("journal_entry.posted").await;
    walk.call_on("reopen_period", "2023-01", NOTHING).must_be_refused(409).await;
    walk.call_on("close_period", "2999-01", NOTHING).must_be_refused(409).await;
    walk.call_on("close_period", "2023-01", NOTHING).records("period.closed").await;
    walk.call_on("reopen_period", "2023-01", NOTHING).records("period.reopened").await;
}

/// Of a shop with no orders, which owes February's minimum fee in March.
async fn invoices(walk: &Walk<'_>) {
    let admin = &walk.stack.admin;
    let terms = json!({"live_on": "2023-02-01", "minimum_monthly_fee": "30", "vat_rate": "0.21"});
    admin
        .post("/v1/merchants", merged(merchant("idle"), merged(identity(), terms)))
        .await
        .expect(201);
    admin.post("/v1/runs", json!({"through": "2024-03-01", "backfill": true})).await.expect(200);
    admin.settled_verify().await;
    admin.post("/v1/periods/2023-03/close", json!({})).await.expect(200);

    let march = || json!({"month": "2023-03"});
    walk.call("issue_invoices", march()).must_be_refused(409).await;
    walk.call("set_company", merged(company(), json!({"iban": IBAN})))
        .records("company.changed")
        .await;
    walk.call("issue_invoices", march()).records("invoices.issued").await;
    let on = |name, body| walk.call_on(name, "INV-000001", body);
    on("mark_invoice_paid", json!({})).records("invoice.marked_paid").await;
    on("mark_invoice_unpaid", NOTHING).records("invoice.marked_unpaid").await;
    on("cancel_invoice", json!({"reason": "Wrong name"})).records("invoice.cancelled").await;
}

async fn merchants(walk: &Walk<'_>) {
    for reference in ["ada", "bo"] {
        walk.call("create_merchant", merchant(reference)).records("merchant.created").await;
    }
    walk.call("create_merchant", merchant("bo")).must_be_refused(409).await;
    for (change, action) in [
        (json!({"reserve_rate": "0.1", "reserve_days": 90}), "terms.changed"),
        (json!({"bic": "COBADEFFXXX"}), "bank_details.changed"),
        (json!({"on_hold": true}), "hold.changed"),
        (json!({"on_hold": false}), "hold.changed"),
    ] {
        walk.call_on("update_merchant", "bo", change).records(action).await;
    }
    walk.call_on("create_sign_in_link", "bo", json!({})).records("sign_in_link.created").await;
    walk.call_on("create_sign_in_link", "bo", json!({"mail": true})).must_be_refused(422).await;
    // The new name is stored before the reason is found to lack its hold.
    let half_good = json!({"name": "Someone Else", "hold_reason": "none"});
    walk.call_on("update_merchant", "bo", half_good).must_be_refused(400).await;
}

async fn plans_and_approvals(walk: &Walk<'_>) {
    let plan = || json!({"effective_from": "2030-01-01", "tiers": [{"from": "0", "rate": "0.02"}]});
    let asked = walk.call("create_plan", plan()).records("approval.requested").await;
    let approval = text(&asked["approval_id"]);
    walk.call_on("reject", approval, json!({})).records("approval.rejected").await;
    walk.call_on("approve", approval, json!({})).must_be_refused(409).await;

    walk.call("create_plan", plan()).records_once_approved("plan.created").await;
    let plan = walk.stack.admin.list("/v1/plans").await.pop().unwrap();
    let plan = plan["id"].to_string().replace('"', "");
    walk.call_on("withdraw_plan", &plan, NOTHING).records_once_approved("plan.withdrawn").await;

    let account = json!({"name": "Bo", "iban": "FR1420041010050500013M02606"});
    let asked = walk.call_on("request_bank_details", "bo", account);
    let asked = asked.records("approval.requested").await;
    walk.call_on("reject", text(&asked["approval_id"]), NOTHING).records("approval.rejected").await;
}

async fn imports(walk: &Walk<'_>) {
    let profile = json!({"options": {"column.amount": "Total"}});
    walk.call_on("save_import_profile", "till", profile).records("import_profile.saved").await;
    walk.call_on("delete_import_profile", "till", NOTHING).records("import_profile.deleted").await;

    let file =
        |id| json!(format!("id,merchant_reference,amount,created_at\n{id},ada,5,2024-03-04"));
    let sent = walk.call_on("upload_import", "orders?wait=true", file("wrong"));
    let sent = sent.records("import.uploaded").await;
    walk.call_on("void_import", id(&sent), json!({})).records("import.voided").await;
    walk.call_on("upload_import", "orders", json!("no,such,columns\n1,2,3"))
        .must_be_refused(422)
        .await;
    let bad_row = "id,merchant_reference,amount,created_at\nbad,nobody,5,2024-03-04";
    let rejected = walk.stack.admin.import("orders", "", bad_row).await.expect(200);
    walk.call_on("dismiss_import", id(&rejected), NOTHING).records("import.dismissed").await;

    let dry_run = walk.call_on("upload_import", "orders?wait=true&dry_run=true", file("a0"));
    let dry_run = dry_run.records("import.previewed").await;
    walk.call_on("confirm_import", id(&dry_run), NOTHING).records("import.confirmed").await;
    let admin = &walk.stack.admin;
    eventually("the import", async || {
        (admin.get("/v1/orders/a0").await.status == 200).then_some(())
    })
    .await;
}

pub fn order(id: &str, merchant: &str, day: &str) -> Value {
    json!({"id": id, "merchant_reference": merchant, "amount": "100.00", "created_at": day})
}

async fn sales(walk: &Walk<'_>) {
    let why = || json!({"reason": "By mistake"});
    for (id, merchant) in [("a1", "ada"), ("b1", "bo"), ("b2", "bo")] {
        walk.call("create_order", order(id, merchant, "2024-03-04")).records("order.created").await;
    }
    walk.call("create_order", order("a1", "bo", "2024-03-04")).must_be_refused(409).await;
    walk.call_on("cancel_order", "b2", why()).records("order.cancelled").await;

    let refund = |amount| json!({"id": "r1", "order_id": "a1", "amount": amount, "created_at": "2024-03-04"});
    walk.call("create_refund", refund(500)).must_be_refused(422).await;
    walk.call("create_refund", refund(5)).records("refund.created").await;
    walk.call_on("reverse_refund", "r1", why()).records("refund.reversed").await;

    let goodwill = json!({
        "id": "g1", "merchant_reference": "ada", "kind": "goodwill", "amount": 5, "reason": "Late",
    });
    walk.call("create_adjustment", goodwill).records("adjustment.created").await;
    walk.call_on("reverse_adjustment", "g1", why()).records("adjustment.reversed").await;
}

/// Leaves `ada` and `bo` a disbursement each, on 5 March 2024.
async fn runs(walk: &Walk<'_>) {
    walk.call("start_run", json!({"through": "2999-01-01"})).must_be_refused(422).await;
    walk.call("start_run", json!({"through": "2024-03-05"})).records("run.started").await;
    walk.call_on("release_reserve", "bo", NOTHING).records("reserve.released").await;
}

pub fn march() -> Value {
    json!({"from": "2024-03-01", "to": "2024-03-31", "debtor_name": "Remit", "debtor_iban": IBAN})
}

/// Leaves both disbursements pending.
async fn bank_files(walk: &Walk<'_>) {
    let admin = &walk.stack.admin;
    let account = json!({"name": "Remit", "currency": "EUR", "scheme": "sepa", "iban": IBAN});
    let account = walk.call("create_paying_account", account);
    let account = account.records("paying_account.created").await;
    let change = walk.call_on("update_paying_account", id(&account), json!({"city": "Berlin"}));
    change.records("paying_account.changed").await;

    let external = json!({"method": "bank", "paid_on": "2024-03-06", "note": "By hand", "from": "2024-03-01", "to": "2024-03-31"});
    let external = walk.call("create_external_payment", external);
    let external = external.records("external_payment.created").await;
    let reversal = walk.call_on("reverse_external_payment", id(&external), NOTHING);
    reversal.records("external_payment.reversed").await;

    let file = walk.call("create_bank_file", march()).records("bank_file.created").await;
    walk.call("create_bank_file", march()).must_be_refused(422).await;
    let on_file = |name, body| walk.call_on(name, id(&file), body);
    on_file("download_bank_file", NOTHING).records("bank_file.downloaded").await;
    on_file("download_bank_csv", NOTHING).records("bank_file.downloaded").await;
    on_file("mark_bank_file_paid", NOTHING).records("bank_file.paid").await;
    on_file("mark_bank_file_unpaid", NOTHING).records("bank_file.unpaid").await;
    let payment = admin.list("/v1/disbursements").await.remove(0);
    on_file("cancel_bank_file", json!({})).must_be_refused(409).await;
    on_file("cancel_bank_file", json!({"confirm": true})).records("bank_file.cancelled").await;
    on_file("download_bank_file", NOTHING).must_be_refused(409).await;

    // The return of a cancelled payment shows that the bank had the file, and raises an alert.
    let path = format!("/v1/disbursements/{}/return", text(&payment["reference"]));
    let word = json!({"end_to_end_id": payment["end_to_end_id"], "reason": "AC04"});
    admin.post(&path, word).await.expect(409);
    let alert = admin.list("/v1/bank-alerts").await.remove(0);
    let resolution = walk.call_on("resolve_bank_alert", id(&alert), json!({"note": "Asked"}));
    resolution.records("bank_alert.resolved").await;
}

async fn bank_statements(walk: &Walk<'_>) {
    let admin = &walk.stack.admin;
    let mut bank = Bank::new(IBAN, "EUR");
    let file = admin.post_once("/v1/bank-files", "second", march()).await.expect(201);
    let sent = bank.read(&admin.get(&format!("/v1/bank-files/{}/xml", id(&file))).await.text());
    let (paid, returned) = (&sent.transfers[0], &sent.transfers[1]);
    bank.book_other(-paid.amount, "A transfer");
    bank.book_other(-250, "Account fee");
    let unbalanced = bank.statement().replace("1000.00", "1000.01");
    admin.import("bank-statements", "", unbalanced).await.expect(200);
    let statement = admin.list("/v1/bank-statements").await.remove(0);
    let acceptance = walk.call_on("accept_bank_statement", id(&statement), NOTHING);
    acceptance.records("bank_statement.accepted").await;

    let entries = admin.list("/v1/bank-entries").await;
    let on_entry = |name, index: usize, body| walk.call_on(name, id(&entries[index]), body);
    let payment = || json!({"end_to_end_id": paid.id});
    on_entry("match_bank_entry", 1, payment()).must_be_refused(422).await;
    on_entry("match_bank_entry", 0, payment()).records("bank_entry.matched").await;
    let charge = json!({"kind": "bank_charge", "rule_text": "Account fee"});
    on_entry("explain_bank_entry", 1, charge).records("bank_entry.explained").await;
    let rule = admin.list("/v1/bank-rules").await.remove(0);
    walk.call_on("delete_bank_rule", id(&rule), NOTHING).records("bank_rule.deleted").await;
    on_entry("unexplain_bank_entry", 1, NOTHING).records("bank_entry.unexplained").await;

    let reference = returned.id.split('-').next().unwrap();
    let word = json!({"end_to_end_id": returned.id, "reason": "AC04"});
    walk.call_on("return_disbursement", reference, word).records("disbursement.returned").await;
}

async fn restores(walk: &Walk<'_>) {
    walk.call("repost", NOTHING).records("postings.reposted").await;
    // This is how the manual says to tell Remit of a restored disk.
    let database = walk.stack.database("disbursement-svc");
    sqlx::query("delete from restore_guard").execute(&database).await.unwrap();
    walk.call("confirm_restore", NOTHING).records("restore.confirmed").await;
}

async fn repairs(walk: &Walk<'_>) {
    let repair = || json!({"database": "disbursement", "table": "merchants", "record": "ada", "reason": "Typo"});
    walk.call("accept_repair", repair()).must_be_refused(409).await;
    let by_hand = sqlx::query("update merchants set email = 'ada@shop.example' where key = 'ada'");
    by_hand.execute(&walk.stack.database("disbursement-svc")).await.unwrap();
    walk.call("accept_repair", repair()).records("repair.accepted").await;
}

async fn webhook_endpoints(walk: &Walk<'_>) {
    // Remit does not even look up a name under `.example`.
    let url = "https://shop.example/hooks?token=whsec_in_a_query";
    let endpoint = walk.call("create_webhook_endpoint", json!({"url": url}));
    let endpoint = endpoint.records("webhook_endpoint.created").await;
    let on = |name, body| walk.call_on(name, id(&endpoint), body);
    on("update_webhook_endpoint", json!({"types": ["no.such"]})).must_be_refused(400).await;
    let types = json!({"types": ["run.*"]});
    on("update_webhook_endpoint", types).records("webhook_endpoint.changed").await;
    on("rotate_webhook_secret", json!({})).records("webhook_endpoint.secret_rotated").await;
    let test = on("test_webhook_endpoint", NOTHING).records("webhook_endpoint.tested").await;
    let event = json!({"event_id": test["event_id"]});
    on("resend_events", event).records("webhook_endpoint.resent").await;
    on("delete_webhook_endpoint", NOTHING).records("webhook_endpoint.deleted").await;
}
