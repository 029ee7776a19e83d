//! The backfill with a fixed fee, a delay, a reserve and VAT on every merchant.

use anyhow::{Context, ensure};
use money::{Currency, Money};
use serde_json::{Value, json};
use testkit::Client;

use super::Input;

const DELAY_DAYS: i64 = 3;
/// After the delay, a weekly merchant waits up to seven days.
pub const DAYS_UNTIL_ALL_PAID: i64 = DELAY_DAYS + 7;

/// Comes before the orders, which are priced as they are imported.
pub async fn give_to_every_merchant(admin: &Client) -> anyhow::Result<()> {
    let terms = json!({
        "payout_delay_days": DELAY_DAYS,
        "reserve_rate": "0.1",
        "reserve_days": 30,
        "vat_rate": "0.21",
    });
    for merchant in admin.list("/v1/merchants").await {
        let reference = merchant["reference"].as_str().context("a merchant has no reference")?;
        let path = format!("/v1/merchants/{reference}");
        admin.request("PATCH", &path).json(&terms).send().await.expect(200);
        let plan = json!({
            "merchant_reference": reference,
            "effective_from": merchant["live_on"],
            "tiers": [{"from": "0", "rate": "0.0249", "fixed": "0.35"}],
        });
        admin.post("/v1/plans", plan).await.expect(201);
    }
    Ok(())
}

/// Every cent of the orders must be paid out, charged or still held, and each term must have bitten.
pub async fn check(admin: &Client, input: &Input) -> anyhow::Result<()> {
    let payouts = admin.list("/v1/disbursements").await;
    let total = |field: &str| -> anyhow::Result<i64> {
        let minor = |payout: &Value| {
            Ok(Money::parse(payout[field].as_str().unwrap_or_default(), Currency::EUR)?.minor())
        };
        payouts.iter().map(minor).sum()
    };
    let (fees, vat, released) = (total("fees")?, total("vat")?, total("reserve_released")?);
    let held = total("reserve_held")? - released;
    let ordered = input.orders.written.sum;
    let accounted_for = total("amount")? + fees + vat + held;
    ensure!(accounted_for == ordered, "orders of {ordered} cents were paid as {accounted_for}");

    // 2.49% and 35 cents on each order, which is rounded by at most half a cent.
    let orders = input.orders.written.rows.cast_signed();
    let unrounded = ordered * 249 / 10_000 + orders * 35;
    ensure!((fees - unrounded).abs() <= orders / 2, "fees are {fees}, not about {unrounded}");
    ensure!(vat > 0 && held > 0 && released > 0, "VAT is {vat}, held {held}, released {released}");
    Ok(())
}
