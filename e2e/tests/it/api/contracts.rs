//! A contract with every term, and corrections, through their routes.

use serde_json::{Value, json};
use testkit::{Client, Stack};

use super::{problem_code, with};
use crate::stack;

/// Paid on the 15th, 3 days late, at 2.49% + 0.35 with 21% VAT, and with 10% held for 30 days.
async fn add_shop(admin: &Client, reference: &str) {
    let merchant = json!({
        "reference": reference, "live_on": "2023-01-01", "disbursement_frequency": "MONTHLY",
        "minimum_monthly_fee": "0", "payout_day": 15, "payout_delay_days": 3,
        "reserve_rate": 0.1, "reserve_days": 30, "vat_rate": "0.21",
    });
    admin.post("/v1/merchants", merchant).await.expect(201);
    let plan = json!({
        "merchant_reference": reference, "effective_from": "2023-01-01", "on_refund": "return",
        "tiers": [{"from": 0, "rate": "0.0249", "fixed": 0.35}],
    });
    admin.post("/v1/plans", plan).await.expect(201);
}

async fn add_order(admin: &Client, id: &str, merchant: &str, amount: &str, day: &str) {
    let order =
        json!({"id": id, "merchant_reference": merchant, "amount": amount, "created_at": day});
    admin.post("/v1/orders", order).await.expect(201);
}

/// Runs through `day`, and gives the statement of that day's only payout.
async fn pay(stack: &Stack, day: &str) -> Value {
    let admin = &stack.admin;
    admin.post("/v1/runs", json!({"through": day, "backfill": true})).await.expect(200);
    assert_eq!(admin.settled_verify().await["ok"], true);
    let payouts = admin.list(&format!("/v1/disbursements?from={day}")).await;
    let [payout] = payouts.as_slice() else { panic!("not one payout: {payouts:?}") };
    let path = format!("/v1/disbursements/{}/statement", payout["reference"].as_str().unwrap());
    let statement = admin.get(&path).await.expect(200);
    let cents = |row: &Value| row["amount"].as_str().unwrap().replace('.', "").parse::<i64>();
    let lines = statement["lines"].as_array().unwrap();
    assert_eq!(lines.iter().map(|line| cents(line).unwrap()).sum::<i64>(), cents(payout).unwrap());
    statement
}

/// The named fields, between spaces.
fn figures(record: &Value, fields: &str) -> String {
    let values: Vec<_> = fields.split(' ').map(|field| record[field].as_str().unwrap()).collect();
    values.join(" ")
}

async fn ids(client: &Client, path: &str) -> Vec<String> {
    client.list(path).await.iter().map(|row| figures(row, "id")).collect()
}

#[tokio::test]
async fn a_contract_is_paid_and_its_mistakes_are_corrected() {
    const FIGURES: &str = "gross fees refunds adjustments vat reserve_held reserve_released amount";
    let stack = stack(&[]).await;
    let admin = &stack.admin;
    add_shop(admin, "shop").await;
    add_order(admin, "a", "shop", "100.00", "2023-01-05").await;
    add_order(admin, "b", "shop", "100.00", "2023-01-11").await;
    add_order(admin, "delayed", "shop", "1000.00", "2023-01-12").await;
    let january = pay(&stack, "2023-01-15").await;
    assert_eq!(figures(&january, FIGURES), "200.00 5.68 0.00 0.00 1.19 20.00 0.00 173.13");
    assert_eq!(ids(admin, "/v1/orders?unpaid=true").await, ["delayed"]);
    let balance = admin.get("/v1/merchants/shop/balance").await.expect(200);
    assert_eq!(
        figures(&balance, "upcoming in_reserve pending in_transit debt next_payout_date"),
        "974.75 20.00 173.13 0.00 0.00 2023-02-15"
    );

    let chargeback = json!({
        "id": "dispute", "merchant_reference": "shop", "kind": "chargeback", "amount": "-60.00",
        "order_id": "a", "reason": "Not received", "date": "2023-01-20",
    });
    admin.post("/v1/adjustments", chargeback.clone()).await.expect(201);
    admin.post("/v1/adjustments", chargeback.clone()).await.expect(200);
    problem_code(&admin.post("/v1/adjustments", with(chargeback, "amount", -61)).await, 409);
    let refund = json!({"id": "r", "order_id": "a", "amount": "33.33", "created_at": "2023-01-21"});
    admin.post("/v1/refunds", refund).await.expect(201);
    for _ in 0..2 {
        let cancel = json!({"reason": "Sent twice", "date": "2023-01-22"});
        assert_eq!(admin.post("/v1/orders/b/cancel", cancel).await.expect(200)["cancelled"], true);
    }
    // Adjustments are -60.00 - 100.00 + 2.84 + 0.95, and VAT is on 25.25 - 2.84 - 0.95.
    let february = pay(&stack, "2023-02-15").await;
    assert_eq!(figures(&february, FIGURES), "1000.00 25.25 33.33 -156.21 4.51 100.00 20.00 700.70");

    for path in ["/v1/adjustments/dispute/reversal", "/v1/refunds/r/reversal"] {
        let reversal = json!({"reason": "Settled", "date": "2023-02-20"});
        assert_eq!(admin.post(path, reversal).await.expect(200)["reversed"], true);
    }
    // The reserve of 15 February is not due before 15 April.
    admin.post("/v1/merchants/shop/reserve/release", json!({})).await.expect(200);
    let march = pay(&stack, "2023-03-15").await;
    assert_eq!(figures(&march, FIGURES), "0.00 0.00 0.00 92.38 0.20 0.00 100.00 192.18");
    let csv = admin.get("/v1/disbursements?format=csv&from=2023-03-15").await.text();
    assert!(csv.contains(",adjustments,vat,reserve_held,reserve_released,"), "{csv}");
    assert!(csv.contains(",92.38,0.20,0.00,100.00,"), "{csv}");
}

#[tokio::test]
async fn a_merchant_reads_its_own_sales_and_no_others() {
    let stack = stack(&[]).await;
    let admin = &stack.admin;
    for name in ["ours", "theirs"] {
        add_shop(admin, name).await;
        add_order(admin, name, name, "50.00", "2023-01-05").await;
        let refund = json!({"id": name, "order_id": name, "amount": 1, "created_at": "2023-01-06"});
        admin.post("/v1/refunds", refund).await.expect(201);
        let fee = json!({
            "id": name, "merchant_reference": name, "kind": "fee", "amount": -2, "reason": "Set-up",
        });
        admin.post("/v1/adjustments", fee).await.expect(201);
    }
    let merchant = stack.with_key(&stack.new_key("merchant", "ours").await);
    for list in ["/v1/orders", "/v1/refunds", "/v1/adjustments"] {
        assert_eq!(ids(admin, list).await.len(), 2, "{list}");
        assert_eq!(ids(&merchant, list).await, ["ours"], "{list}");
        assert!(ids(&merchant, &format!("{list}?order_id=theirs")).await.is_empty(), "{list}");
        merchant.get(&format!("{list}/ours")).await.expect(200);
        problem_code(&merchant.get(&format!("{list}/theirs")).await, 404);
        problem_code(&merchant.get(&format!("{list}?merchant_reference=theirs")).await, 404);
    }
    merchant.get("/v1/merchants/ours/balance").await.expect(200);
    problem_code(&merchant.get("/v1/merchants/theirs/balance").await, 404);
}
