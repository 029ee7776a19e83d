//! Issuing, paying and cancelling invoices, and what a merchant sees of them.

use serde_json::json;
use testkit::ADMIN_KEY;

use super::{MARKUP, Visitor, location};
use crate::invoices::{Market, text};

const ADA: &str = "/console/invoices/INV-000001";

#[tokio::test]
async fn staff_invoice_a_month_and_a_merchant_sees_its_own() {
    let marked_up = json!({"vat_rate": "0.21", "legal_name": MARKUP});
    let market = Market::with(&[("bo", marked_up), ("undecided", json!({}))]).await;
    let admin = Visitor::sign_in(&market, ADMIN_KEY).await;
    let mut company = vec![
        ("name", "Quay Ltd"),
        ("street", "1 Quay"),
        ("city", "Cork"),
        ("country", "IE"),
        ("iban", ""),
    ];
    let refused = admin.post("/console/invoices/company", &company).await;
    assert!(refused.status == 400 && refused.text().contains("1 Quay"), "{}", refused.text());
    company.push(("vat_id", "IE1234567T"));
    let saved = location(&admin.post("/console/invoices/company", &company).await);
    assert!(admin.page(&saved).await.contains("IE1234567T"));

    let preview =
        admin.post("/console/invoices", &[("month", "2024-03"), ("preview", "true")]).await.text();
    assert!(
        preview.contains("This would issue 2 invoices") && preview.contains("vat_rate is 0"),
        "{preview}"
    );
    assert!(admin.post("/console/invoices", &[("month", "2024-03")]).await.text().contains(ADA));
    assert!(!admin.page("/console/invoices/INV-000002").await.contains(MARKUP));
    assert!(admin.page("/console/invoices/receivables").await.contains("€36.30"));
    assert!(admin.page("/console/invoices/vat?from=2024-01").await.contains("€6.70"));
    for list in ["invoices.csv", "invoices/receivables.csv", "invoices/vat.csv?from=2024-01"] {
        assert!(admin.page(&format!("/console/{list}")).await.contains("EUR"), "{list}");
    }

    let ada = Visitor::sign_in(&market, &market.new_key("merchant", "ada").await).await;
    let list = ada.page("/console/invoices").await;
    assert!(list.contains(ADA) && !list.contains("INV-000002") && !list.contains("Receivables"));
    assert!(!ada.page(ADA).await.contains("Mark as paid"));
    let payout = market.admin.list("/v1/disbursements").await.remove(0);
    let statement = format!("/console/disbursements/{}/statement.pdf", text(&payout["reference"]));
    for (path, start) in [
        (format!("{ADA}/pdf"), "%PDF"),
        (format!("{ADA}/xml"), "<?xml"),
        ("/console/invoices.zip?month=2024-03".to_owned(), "PK"),
        (statement, "%PDF"),
    ] {
        assert!(ada.page(&path).await.starts_with(start), "{path}");
    }
    assert_eq!(ada.get("/console/invoices/INV-000002").await.status, 404);
    assert_eq!(ada.get("/console/invoices/receivables").await.status, 403);
    assert_eq!(ada.post(&format!("{ADA}/paid"), &[]).await.status, 403);

    for (step, status) in [("paid", "paid"), ("unpaid", "open"), ("cancel", "cancelled")] {
        let next =
            location(&admin.post(&format!("{ADA}/{step}"), &[("reason", "Wrong name")]).await);
        admin.page(&next).await;
        assert_eq!(market.invoice("INV-000001").await["status"], status);
    }
}
