//! Every page that each role can reach: what must not show, and text that must stay text.

use jiff::ToSpan;
use platform::input::today;
use serde_json::json;
use testkit::{ADMIN_KEY, Stack};

use super::{IBAN, MARKUP, Visitor, days_ago, viewer::explore};
use crate::invoices::{company, merged};

const NOTE: &str = "suspected-of-fraud";
/// In the reference, name and records of the other merchant.
const RIVAL: &str = "rival";

/// Two merchants with a sale, a refund, a fee, a returned payment, a hold and an invoice each, and
/// markup wherever a person can type.
async fn fill(stack: &Stack) {
    let admin = &stack.admin;
    let month = today().first_of_month() - 1.month();
    let company = merged(company(), json!({"name": MARKUP, "note": MARKUP}));
    admin.request("PUT", "/v1/company").json(&company).send().await.expect(200);
    for shop in ["own", RIVAL] {
        let text = format!("{MARKUP} {shop}");
        let merchant = json!({
            "reference": shop, "live_on": month, "disbursement_frequency": "DAILY", "iban": IBAN,
            "minimum_monthly_fee": "5", "vat_rate": "0.21", "name": text, "legal_name": text,
            "street": text, "city": text, "country": "ES",
        });
        admin.post("/v1/merchants", merchant).await.expect(201);
        let order =
            json!({"id": text, "merchant_reference": shop, "amount": 100, "created_at": month});
        admin.post("/v1/orders", order).await.expect(201);
        let refund = json!({"id": text, "order_id": text, "amount": 5, "created_at": month});
        admin.post("/v1/refunds", refund).await.expect(201);
        let fee = json!({
            "id": text, "merchant_reference": shop, "kind": "fee", "amount": -2, "reason": text,
            "date": month,
        });
        admin.post("/v1/adjustments", fee).await.expect(201);
    }
    admin
        .import(
            "orders",
            "",
            format!("id,merchant_reference,amount,created_at\n\"a\nb\",{MARKUP},1,x\n"),
        )
        .await
        .expect(200);
    admin.post("/v1/runs", json!({"through": today(), "backfill": true})).await.expect(200);
    let file = json!({"from": month, "to": days_ago(0), "debtor_name": "M", "debtor_iban": IBAN});
    let file = admin.post_once("/v1/bank-files", "file", file).await.expect(201);
    admin.get(&format!("/v1/bank-files/{}/xml", file["id"].as_str().unwrap())).await.expect(200);
    for payout in admin.list("/v1/disbursements?status=sent").await {
        let path = format!("/v1/disbursements/{}/return", payout["reference"].as_str().unwrap());
        let returned = json!({"end_to_end_id": payout["end_to_end_id"], "reason": MARKUP});
        admin.post(&path, returned).await.expect(200);
    }
    for shop in ["own", RIVAL] {
        let hold = json!({"on_hold": true, "hold_reason": MARKUP, "hold_note": NOTE});
        let path = format!("/v1/merchants/{shop}");
        admin.request("PATCH", &path).json(&hold).send().await.expect(200);
    }
    admin.settled_verify().await;
    let month = month.strftime("%Y-%m").to_string();
    admin.post(&format!("/v1/periods/{month}/close"), json!({})).await.expect(200);
    assert_eq!(admin.post("/v1/invoices", json!({"month": month})).await.expect(200)["issued"], 2);
}

#[tokio::test]
async fn no_page_shows_markup_or_what_is_not_for_its_reader() {
    let stack = crate::stack(&["--demo"]).await;
    fill(&stack).await;
    let mut keys = vec![("admin", ADMIN_KEY.to_owned())];
    for (role, subject) in
        [("operator", MARKUP), ("viewer", "v"), ("ingest", "i"), ("user", "1"), ("merchant", "own")]
    {
        keys.push((role, stack.new_key(role, subject).await));
    }
    for (role, key) in keys {
        let reached = explore(&Visitor::sign_in(&stack, &key).await).await;
        let where_shown = |text: &str| {
            let all = reached.pages.iter().chain(&reached.files);
            Vec::from_iter(all.filter(|(_, content)| content.contains(text)).map(|(path, _)| path))
        };
        for (path, page) in &reached.pages {
            assert!(!page.contains("<script"), "{role} {path}");
        }
        let is_staff = matches!(role, "admin" | "operator" | "viewer");
        for private in [NOTE, RIVAL] {
            let paths = where_shown(private);
            assert_eq!(!paths.is_empty(), is_staff, "{role} finds {private} at {paths:?}");
        }
        if is_staff || role == "merchant" {
            assert!(where_shown("script&#62;alert(1)").len() >= 8, "{role}: {:?}", reached.links);
            assert!(reached.links.iter().any(|link| link.ends_with("/pdf")), "{role}");
        }
    }
}
