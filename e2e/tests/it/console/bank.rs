//! From a preview to the reconciliation, as finance staff go through it.

use serde_json::{Value, json};
use testkit::{ADMIN_KEY, Stack};

use super::{MARKUP, Visitor, days_ago, location, paid_merchant};
use crate::bank::simple_bank::Bank;

const OUR_IBAN: &str = "NL91ABNA0417164300";

/// The value of the first input with that name.
fn input(page: &str, name: &str) -> String {
    let (_, rest) = page.split_once(&format!(r#"name="{name}" value=""#)).unwrap();
    rest.split('"').next().unwrap().to_owned()
}

async fn first(stack: &Stack, list: &str) -> Value {
    stack.admin.get(list).await.expect(200)["data"][0].clone()
}

#[tokio::test]
async fn a_file_is_only_ever_the_one_that_was_previewed() {
    let stack = crate::stack(&[]).await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    paid_merchant(&stack, "tidy").await;
    let (from, to) = (days_ago(5), days_ago(0));
    let send = async |path: &str, iban: &str, shown: &str| {
        let (request_id, digest) = (input(shown, "request_id"), input(shown, "digest"));
        let form = [
            ("request_id", request_id.as_str()),
            ("digest", &digest),
            ("from", &from),
            ("to", &to),
            ("debtor_name", "Our Firm"),
            ("debtor_iban", iban),
        ];
        admin.post(path, &form).await
    };
    let empty = admin.page("/console/bank-files").await;
    let preview = send("/console/bank-files/preview", super::IBAN, &empty).await.text();
    assert!(preview.contains("99.05") && preview.contains(r#"form="file""#), "{preview}");

    let edited = send("/console/bank-files", OUR_IBAN, &preview).await;
    assert_eq!(edited.status, 409);
    paid_merchant(&stack, "later").await;
    let grown = send("/console/bank-files", OUR_IBAN, &edited.text()).await;
    assert!(grown.status == 409 && grown.text().contains("198.10"), "{}", grown.text());
    assert_eq!(first(&stack, "/v1/bank-files").await, Value::Null);

    let file = location(&send("/console/bank-files", OUR_IBAN, &grown.text()).await);
    let held = location(&admin.post("/console/merchants/tidy/hold", &[("on_hold", "true")]).await);
    assert!(admin.page(&held).await.contains("an unpaid bank file still pays"));
    assert!(admin.page(&file).await.contains("Download it all the same"));
    assert_eq!(admin.get(&format!("{file}/xml")).await.status, 409);
    assert!(admin.page(&format!("{file}/xml?confirm=true")).await.contains(OUR_IBAN));
}

#[tokio::test]
async fn a_statement_settles_a_file_and_what_is_left_is_explained() {
    let stack = crate::stack(&[]).await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let payout = paid_merchant(&stack, "tidy").await;
    let account =
        [("name", "Our Firm"), ("currency", "EUR"), ("scheme", "sepa"), ("iban", OUR_IBAN)];
    let accounts = location(&admin.post("/console/bank-files/accounts", &account).await);
    assert!(admin.page(&accounts).await.contains(OUR_IBAN));
    let account = first(&stack, "/v1/paying-accounts").await["id"].as_str().unwrap().to_owned();
    let change = [("name", "Our Firm"), ("city", "Utrecht"), ("country", "NL"), ("bic", "")];
    location(&admin.post(&format!("/console/bank-files/accounts/{account}"), &change).await);

    let (from, to) = (days_ago(5), days_ago(0));
    let form = [("request_id", "k"), ("from", &from), ("to", &to), ("paying_account_id", &account)];
    let file = location(&admin.post("/console/bank-files", &form).await);
    assert!(admin.page(&format!("{file}/csv")).await.contains(super::IBAN));
    let mut bank = Bank::new(OUR_IBAN, "EUR");
    let order = bank.read(&admin.page(&format!("{file}/xml")).await);
    bank.debit(&order.transfers[0]);
    bank.book_other(-750, &MARKUP.replace('<', "&lt;"));
    stack.admin.import("bank-statements", "", bank.statement()).await.expect(200);

    assert!(admin.page(&format!("/console/disbursements/{payout}")).await.contains("Paid on"));
    assert!(admin.page("/console").await.contains("1 bank booking not yet matched"));
    assert!(admin.page("/console/bank-statements").await.contains("Balanced"));
    assert!(admin.page("/console/reconciliation").await.contains("Unmatched entry"));
    let entry = first(&stack, "/v1/bank-entries?status=unmatched").await;
    let entry = format!("/console/bank-statements/entries/{}", entry["id"].as_str().unwrap());
    for path in [&entry, "/console/bank-statements/entries?status=unmatched"] {
        let page = admin.page(path).await;
        assert!(page.contains("alert(1)") && !page.contains(MARKUP), "{page}");
    }

    let unknown = admin.post(&format!("{entry}/match"), &[("end_to_end_id", "nothing")]).await;
    assert!(unknown.text().contains(r#"role="alert""#));
    let explanation = [("kind", "bank_charge"), ("rule_text", "script"), ("fee", "")];
    location(&admin.post(&format!("{entry}/explain"), &explanation).await);
    assert!(!admin.page("/console/reconciliation").await.contains("Unmatched entry"));
    location(&admin.post(&format!("{entry}/unexplain"), &[]).await);
    assert!(admin.page("/console/reconciliation.csv").await.contains("unmatched_entry"));
    let rule = first(&stack, "/v1/bank-rules").await["id"].as_str().unwrap().to_owned();
    location(&admin.post(&format!("/console/bank-statements/rules/{rule}/delete"), &[]).await);
    assert_eq!(first(&stack, "/v1/bank-rules").await, Value::Null);
}

#[tokio::test]
async fn history_that_another_system_paid_is_previewed_recorded_and_reversed() {
    let stack = crate::stack(&[]).await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let payout = format!("/v1/disbursements/{}", paid_merchant(&stack, "tidy").await);
    let status = async || stack.admin.get(&payout).await.expect(200)["status"].take();
    let page = "/console/bank-files/external";
    let (id, from, to) = (input(&admin.page(page).await, "request_id"), days_ago(5), days_ago(0));
    let form = [
        ("request_id", id.as_str()),
        ("method", "processor"),
        ("from", &from),
        ("to", &to),
        ("paid_on", &to),
        ("note", "The old system"),
    ];
    let preview = admin.post(page, &[&form[..], &[("preview", "true")]].concat()).await.text();
    assert!(preview.contains("This would mark 1 payout"), "{preview}");
    assert_eq!(status().await, json!("pending"));
    assert!(admin.page(&location(&admin.post(page, &form).await)).await.contains("The old system"));
    assert_eq!(status().await, json!("paid"));
    let id = first(&stack, "/v1/external-payments").await["id"].as_str().unwrap().to_owned();
    location(&admin.post(&format!("{page}/{id}/reverse"), &[]).await);
    assert_eq!(status().await, json!("pending"));
}
