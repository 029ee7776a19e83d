//! Two shops whose contracts are not the default, and a few corrections to their orders.

use std::{fs, path::Path};

use jiff::{ToSpan, civil::Date};
use proto::disbursement::PlanList;
use reqwest::StatusCode;
use serde_json::json;

use crate::{
    api::{Api, Request, get, post},
    samples::{self, Merchant, Orders, Sample},
};

/// Pays 2.49% + 0.35 on each order.
const FIXED_FEE_SHOP: &str = "marigold_market";
/// Paid monthly, with a delay, a reserve and VAT.
const MONTHLY_SHOP: &str = "nettle_furniture";
const DISPUTED_ORDER: &str = "M-2001";
const DOUBLED_ORDER: &str = "M-2002";

/// Adds the shops with their terms, and writes the file of their orders in `folder`.
pub async fn add_shops(
    api: &Api,
    folder: &Path,
    first_day: Date,
    today: Date,
) -> anyhow::Result<Sample> {
    let shop = |reference: &str, name: &str, frequency, index, weight| Merchant {
        reference: reference.to_owned(),
        name: name.to_owned(),
        live_on: first_day,
        frequency,
        minimum_monthly_fee: 0,
        iban: Some(samples::iban(index)),
        weight,
    };
    let shops = [
        shop(FIXED_FEE_SHOP, "Marigold Market", "DAILY", 101, 2),
        shop(MONTHLY_SHOP, "Nettle Furniture", "MONTHLY", 102, 1),
    ];
    let monthly_terms = json!({
        "payout_day": 15,
        "payout_delay_days": 7,
        "reserve_rate": "0.1",
        "reserve_days": 60,
        "vat_rate": "0.21",
    });
    send_unless_done(api, create(&shops[0])).await?;
    send_unless_done(api, create(&shops[1]).with(monthly_terms)).await?;
    add_fixed_fee_plan(api, first_day).await?;

    // The other shops' orders have seed 0, so the two files share no id.
    let orders = Orders { days: first_day..=today.yesterday()?, per_day: 6, seed: 1 };
    let mut rows = Vec::new();
    let written = orders.write(&mut rows, &shops)?;
    let path = folder.join("more-orders.csv");
    fs::write(&path, rows)?;
    Ok(Sample { kind: "orders", path, written })
}

fn create(shop: &Merchant) -> Request {
    post(&["merchants"]).with(json!({
        "reference": shop.reference,
        "name": shop.name,
        "iban": shop.iban,
        "live_on": shop.live_on,
        "disbursement_frequency": shop.frequency,
        "minimum_monthly_fee": "0",
    }))
}

async fn add_fixed_fee_plan(api: &Api, first_day: Date) -> anyhow::Result<()> {
    let shop = json!({"merchant_reference": FIXED_FEE_SHOP});
    // The same plan would be taken a second time, since it changes no price.
    let plans: PlanList = api.call(get(&["plans"]).with(&shop)).await?;
    if plans.data.iter().any(|plan| plan.merchant_reference.is_some()) {
        return Ok(());
    }
    let prices = json!({
        "effective_from": first_day,
        "tiers": [{"from": "0", "rate": "0.0249", "fixed": "0.35"}],
        "on_refund": "return",
    });
    api.send(post(&["plans"]).with(shop).with(prices)).await?;
    Ok(())
}

/// Before the run, so that a statement shows the chargeback.
pub async fn dispute_an_order(api: &Api, first_day: Date) -> anyhow::Result<()> {
    // About a month before the demo was first started.
    let ordered_on = first_day.saturating_add((samples::HISTORY_MONTHS - 1).months());
    for (id, amount) in [(DISPUTED_ORDER, "100.00"), (DOUBLED_ORDER, "64.90")] {
        let order = json!({
            "id": id,
            "merchant_reference": FIXED_FEE_SHOP,
            "amount": amount,
            "created_at": ordered_on,
        });
        send_unless_done(api, post(&["orders"]).with(order)).await?;
    }
    let chargeback = json!({
        "id": "dispute-1",
        "merchant_reference": FIXED_FEE_SHOP,
        "kind": "chargeback",
        "order_id": DISPUTED_ORDER,
        "amount": "-100.00",
        "date": ordered_on.saturating_add(20.days()),
        "reason": "The parcel did not arrive",
    });
    send_unless_done(api, post(&["adjustments"]).with(chargeback)).await
}

/// After the run, so that the next payout has a paid order to take back.
pub async fn cancel_an_order(api: &Api) -> anyhow::Result<()> {
    let cancel = post(&["orders", DOUBLED_ORDER, "cancel"]);
    send_unless_done(api, cancel.with(json!({"reason": "Sent to us twice"}))).await
}

/// On a later start the step is done already, or the user's own changes stand in its way.
async fn send_unless_done(api: &Api, request: Request) -> anyhow::Result<()> {
    api.unless(&[StatusCode::CONFLICT, StatusCode::UNPROCESSABLE_ENTITY], request).await?;
    Ok(())
}
