//! Refunds, cancellations, adjustments and reversals, and the proof that each is paid once.

use std::cell::Cell;

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use serde_json::{Value, json};

use super::{approvers::Approvers, expect_events};
use crate::{
    api::{Api, cents, euros},
    bank::IBAN,
    payouts::{Disbursement, LIVE_ON},
};

const MERCHANT: &str = "corrected_shop";
/// In cents, as are the next three.
const ORDER: i64 = 10_000;
const COMMISSION: i64 = 95;
const REFUND: i64 = 1_234;
const GOODWILL: i64 = 301;

#[derive(Default)]
pub struct Corrections {
    rounds: Cell<usize>,
    /// What the merchant's payouts must come to, in cents.
    owed: Cell<i64>,
}

impl Corrections {
    pub async fn add_merchant(api: &Api) -> Result<Self> {
        let merchant = json!({
            "reference": MERCHANT, "live_on": LIVE_ON, "disbursement_frequency": "DAILY",
            "minimum_monthly_fee": "0", "iban": IBAN,
        });
        api.post::<Value>("/v1/merchants", &merchant).await?;
        Ok(Self::default())
    }

    /// Runs go on meanwhile, so an order is cancelled now before its payout and now after.
    pub async fn make_some(
        &self,
        api: &Api,
        approvers: &Approvers,
        round: usize,
        day: Date,
    ) -> Result<()> {
        let post = async |path: &str, body: Value| api.post::<Value>(path, &body).await;
        let [kept, cancelled, refund, goodwill] =
            ["kept", "cancelled", "refund", "goodwill"].map(|name| format!("{name}-{round}"));
        for id in [&cancelled, &kept] {
            let order = json!({
                "id": id, "merchant_reference": MERCHANT, "amount": euros(ORDER), "created_at": day,
            });
            post("/v1/orders", order).await?;
        }
        let refunding =
            json!({"id": refund, "order_id": kept, "amount": euros(REFUND), "created_at": day});
        post("/v1/refunds", refunding).await?;
        let adjustment = json!({
            "id": goodwill, "merchant_reference": MERCHANT, "kind": "goodwill",
            "amount": euros(GOODWILL), "reason": "Drill", "date": day,
        });
        approvers.approve(&post("/v1/adjustments", adjustment).await?).await?;

        let why = || json!({"reason": "Drill", "date": day});
        post(&format!("/v1/orders/{cancelled}/cancel"), why()).await?;
        // One of the two is reversed in each round.
        let (reversed, standing) = match round % 2 {
            0 => (format!("refunds/{refund}"), GOODWILL),
            _ => (format!("adjustments/{goodwill}"), -REFUND),
        };
        approvers.approve(&post(&format!("/v1/{reversed}/reversal"), why()).await?).await?;
        self.owed.set(self.owed.get() + ORDER - COMMISSION + standing);
        self.rounds.set(self.rounds.get() + 1);
        Ok(())
    }

    pub async fn check(&self, api: &Api) -> Result<()> {
        let (rounds, owed) = (self.rounds.get(), self.owed.get());
        let own: Vec<Disbursement> =
            api.list(&format!("/v1/disbursements?merchant_reference={MERCHANT}")).await?;
        let paid_out = own.iter().map(|one| cents(&one.amount)).sum::<Result<i64>>()?;
        let merchant: Value = api.get(&format!("/v1/merchants/{MERCHANT}")).await?;
        let debt = cents(merchant["debt"].as_str().context("a merchant without its debt")?)?;
        ensure!(
            paid_out - debt == owed,
            "{MERCHANT} is owed {owed} cents, and has payouts of {paid_out} and a debt of {debt}"
        );
        expect_events(api, "adjustment.created", rounds).await?;
        println!(
            "{rounds} each of refunds, cancellations, adjustments and reversals: the payouts come \
             to the drill's own sum"
        );
        Ok(())
    }
}
