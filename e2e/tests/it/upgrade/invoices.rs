//! Invoicing the months that the release paid out.

use serde_json::json;

use super::stored_data::StoredData;
use crate::invoices::{Market, cents, company, identity, merged, text};

#[tokio::test]
async fn each_stored_payout_is_invoiced_in_its_own_month() {
    let data = StoredData::load().await;
    let market = Market(data.open(&[]).await);
    market.close_march().await;
    market.set_company(company()).await.expect(200);
    let unprepared = market.issue().await;
    assert!(unprepared["issued"] == 0 && unprepared["skipped_count"] != 0, "{unprepared}");

    for merchant in market.admin.list("/v1/merchants").await {
        let reference = text(&merchant["reference"]);
        let vat = match reference {
            "cedar" | "birch" => json!({"vat_rate": "0.21"}),
            _ => json!({"vat_category": "exempt"}),
        };
        market.change_shop(reference, merged(identity(), vat)).await;
    }
    let payouts = market.admin.list("/v1/disbursements").await;
    let (mut vat, mut due) = (0, 0);
    for month in ["2024-01", "2024-02", "2024-03"] {
        let issued = market.admin.post("/v1/invoices", json!({"month": month})).await.expect(200);
        assert_eq!(issued["skipped"], json!([]));
        let mut unbilled: Vec<_> =
            payouts.iter().filter(|it| text(&it["date"]).starts_with(month)).collect();
        assert!(!unbilled.is_empty());
        for invoice in market.admin.list(&format!("/v1/invoices?month={month}")).await {
            let own = unbilled
                .extract_if(.., |it| it["merchant_reference"] == invoice["merchant_reference"]);
            let charged: i64 = own.map(|it| cents(&it["fees"]) + cents(&it["minimum_fees"])).sum();
            assert_eq!(cents(&invoice["taken"]), charged, "{invoice}");
            vat += cents(&invoice["vat"]);
            due += cents(&invoice["due"]);
        }
        assert!(unbilled.iter().all(|it| cents(&it["fees"]) == 0), "{unbilled:?}");
    }
    assert!(vat > 0 && due > vat);
    assert_eq!(market.balance("system:vat").await, vat);
    assert_eq!(market.balance("system:receivable").await, -due);
}
