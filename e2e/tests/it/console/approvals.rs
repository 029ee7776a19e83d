//! The inbox, and forms whose requests wait.

use serde_json::json;
use testkit::Stack;

use super::{IBAN, MARKUP, Visitor, days_ago, location, paid_merchant};
use crate::REMIT;

const NEW_IBAN: &str = "NL91ABNA0417164300";

#[tokio::test]
async fn a_form_waits_and_a_colleague_approves_what_is_shown() {
    let env = [("REMIT_APPROVALS", "bank_files,adjustments,releases")];
    let stack = Stack::start(REMIT, &[], &env).await;
    paid_merchant(&stack, "shop").await;
    let alice = Visitor::sign_in(&stack, &stack.new_key("admin", "alice").await).await;
    let olga = Visitor::sign_in(&stack, &stack.new_key("operator", "olga").await).await;
    let vera = Visitor::sign_in(&stack, &stack.new_key("viewer", "vera").await).await;
    assert!(olga.page("/console/approvals").await.contains("Nothing is waiting"));

    let form = [("id", "g1"), ("kind", "goodwill"), ("amount", "5.00"), ("reason", MARKUP)];
    let sent_to = location(&alice.post("/console/merchants/shop/adjustments", &form).await);
    let (request, _) = sent_to.split_once('?').unwrap();
    let approve = format!("{request}/approve");
    let page = alice.page(&sent_to).await;
    assert!(page.contains("waits for a second person") && !page.contains(&approve), "{page}");
    alice.post(&approve, &[]).await.expect(403);
    assert!(stack.admin.list("/v1/adjustments").await.is_empty());
    assert!(!vera.page(request).await.contains(&format!("{request}/")));
    vera.post(&approve, &[]).await.expect(403);

    assert!(olga.page("/console").await.contains("1 request waiting for approval"));
    assert!(olga.page("/console/approvals").await.contains(request));
    let page = olga.page(request).await;
    assert!(page.contains("+5.00 EUR") && page.contains(&approve) && !page.contains(MARKUP));
    let done = location(&olga.post(&approve, &[("note", "as agreed")]).await);
    assert!(olga.page(&done).await.contains("as agreed"));
    assert_eq!(stack.admin.list("/v1/adjustments").await.len(), 1);
    assert!(olga.post(&approve, &[]).await.text().contains("already approved by olga"));
    assert!(olga.page("/console/approvals?status=approved").await.contains(request));

    let file = json!({
        "from": days_ago(5), "to": days_ago(0), "debtor_name": "Remit", "debtor_iban": IBAN,
    });
    let file = stack.admin.post_once("/v1/bank-files", "k", file).await.expect(201);
    let path = format!("/console/bank-files/{}", file["id"].as_str().unwrap());
    let request = format!("/console/approvals/{}", file["approval_id"].as_str().unwrap());
    let page = alice.page(&path).await;
    assert!(page.contains(&request) && !page.contains("Download XML"), "{page}");
    for form in ["xml", "csv"] {
        alice.get(&format!("{path}/{form}")).await.expect(409);
    }
    let page = olga.page(&request).await;
    assert!(page.contains("/console/merchants/shop") && page.contains("DE89…3000"), "{page}");
    location(&olga.post(&format!("{request}/approve"), &[]).await);
    assert!(alice.page(&path).await.contains("Download XML"));
    alice.get(&format!("{path}/xml")).await.expect(200);
}

#[tokio::test]
async fn the_form_for_bank_details_waits() {
    let stack = Stack::start(REMIT, &[], &[("REMIT_APPROVALS", "bank_details")]).await;
    let shop = json!({
        "reference": "shop", "live_on": days_ago(5), "disbursement_frequency": "DAILY",
        "minimum_monthly_fee": "0",
    });
    stack.admin.post("/v1/merchants", shop).await.expect(201);
    let alice = Visitor::sign_in(&stack, &stack.new_key("admin", "alice").await).await;
    let sent = alice.post("/console/merchants/shop/bank-details", &[("iban", NEW_IBAN)]).await;
    assert!(alice.page(&location(&sent)).await.contains(NEW_IBAN));
    assert!(stack.admin.get("/v1/merchants/shop").await.expect(200)["iban"].is_null());

    let page = "/console/merchants/shop/new-bank-details";
    let shop = Visitor::sign_in(&stack, &stack.new_key("merchant", "shop").await).await;
    assert!(shop.page("/console/merchants/shop").await.contains(page));
    let typo = shop.post(page, &[("name", "Shop"), ("iban", "DE00")]).await;
    assert!(typo.status == 400 && typo.text().contains("not a valid IBAN"));
    let sent = shop.post(page, &[("name", MARKUP), ("iban", IBAN)]).await;
    let shown = shop.page(&location(&sent)).await;
    assert!(shown.contains(IBAN) && !shown.contains(MARKUP), "{shown}");
    assert!(!shown.contains("/console/approvals"), "{shown}");
    assert!(alice.page("/console/approvals").await.contains("Pay shop to new bank details"));
}

#[tokio::test]
async fn a_paying_accounts_choices_are_shown_in_words() {
    let stack = Stack::start(REMIT, &[], &[("REMIT_APPROVALS", "bank_details")]).await;
    let account = json!({"name": "Remit", "currency": "EUR", "scheme": "sepa", "iban": IBAN});
    let asked = stack.admin.post("/v1/paying-accounts", account).await.expect(202);
    let bob = Visitor::sign_in(&stack, &stack.new_key("admin", "bob").await).await;
    let page =
        bob.page(&format!("/console/approvals/{}", asked["approval_id"].as_str().unwrap())).await;
    assert!(page.contains("As the service level says") && page.contains("One for each payment"));
}
