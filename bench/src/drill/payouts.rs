//! A file of orders for each day and the runs that pay them, with the proof that each is paid once.

use std::{cell::Cell, fmt::Write};

use anyhow::{Result, ensure};
use jiff::{Span, civil::Date};
use serde::Deserialize;
use serde_json::json;

use crate::{
    api::{Api, cents, euros},
    bank::IBAN,
};

pub const LIVE_ON: Date = Date::constant(2015, 1, 1);
const MERCHANTS: i64 = 5;
const ORDERS_PER_DAY: i64 = 200;

#[derive(Deserialize)]
struct Import {
    status: String,
    accepted: i64,
    duplicates: i64,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Disbursement {
    reference: String,
    pub merchant_reference: String,
    pub date: String,
    pub status: String,
    order_count: i64,
    gross: String,
    pub fees: String,
    pub amount: String,
}

#[derive(Default)]
pub struct Payouts {
    /// How many days' files have been imported.
    pub days: Cell<i64>,
    runs: Cell<usize>,
}

fn merchant(number: i64) -> String {
    format!("shop_{}", number % MERCHANTS)
}

pub fn merchants() -> impl Iterator<Item = String> {
    (0..MERCHANTS).map(merchant)
}

fn date(day: i64) -> Result<Date> {
    Ok(LIVE_ON.checked_add(Span::new().try_days(day)?)?)
}

/// In cents, spread over all three tiers of commission.
fn order_amount(order: i64) -> i64 {
    100 + order * 7919 % 50_000
}

/// A file sent again after an outage may find its rows already there.
async fn import(api: &Api, kind: &str, csv: &str, rows: i64) -> Result<()> {
    let Import { status, accepted, duplicates } = api.upload(kind, csv).await?;
    ensure!(
        status == "completed" && accepted + duplicates == rows,
        "an import of {rows} {kind} is {status}: {accepted} accepted, {duplicates} duplicates"
    );
    Ok(())
}

impl Payouts {
    pub async fn add_merchants(api: &Api) -> Result<Self> {
        let mut csv =
            "reference,email,live_on,disbursement_frequency,minimum_monthly_fee,iban\n".to_owned();
        for reference in merchants() {
            writeln!(csv, "{reference},shop@example.com,{LIVE_ON},DAILY,0,{IBAN}")?;
        }
        import(api, "merchants", &csv, MERCHANTS).await?;
        Ok(Self::default())
    }

    /// The first day whose orders are not imported yet.
    pub fn next_day(&self) -> Result<Date> {
        date(self.days.get())
    }

    pub async fn import_next_day(&self, api: &Api) -> Result<()> {
        let day = self.days.get();
        let mut csv = "id,merchant_reference,amount,created_at\n".to_owned();
        for order in day * ORDERS_PER_DAY..(day + 1) * ORDERS_PER_DAY {
            let amount = euros(order_amount(order));
            writeln!(csv, "order-{order},{},{amount},{}", merchant(order), date(day)?)?;
        }
        import(api, "orders", &csv, ORDERS_PER_DAY).await?;
        self.days.set(day + 1);
        Ok(())
    }

    /// Runs through `days_ahead` past the payout day of the latest file.
    pub async fn run(&self, api: &Api, days_ahead: i64) -> Result<serde_json::Value> {
        let through = date(self.days.get() + days_ahead)?;
        let run = api.post("/v1/runs", &json!({"through": through, "backfill": true})).await?;
        self.runs.set(self.runs.get() + 1);
        Ok(run)
    }

    /// The disbursements hold every order once, and each merchant's account holds those pending.
    pub async fn check(&self, api: &Api) -> Result<Vec<Disbursement>> {
        let verification = api.verify().await?;
        ensure!(verification.ok, "verify failed: {:?}", verification.failed_checks());
        let mut all: Vec<Disbursement> = api.list("/v1/disbursements").await?;
        let orders = self.days.get() * ORDERS_PER_DAY;
        for reference in merchants() {
            let sent = (0..orders).filter(|&order| merchant(order) == reference);
            let sent = sent.fold((0, 0), |(count, sum), o| (count + 1, sum + order_amount(o)));
            let (mut paid, mut owed) = ((0, 0), 0);
            for disbursement in all.iter().filter(|d| d.merchant_reference == reference) {
                paid = (paid.0 + disbursement.order_count, paid.1 + cents(&disbursement.gross)?);
                if disbursement.status == "pending" {
                    owed += cents(&disbursement.amount)?;
                }
            }
            ensure!(paid == sent, "{reference}: (orders, cents) sent {sent:?}, paid {paid:?}");
            let credited = api.balance(&format!("merchant:{reference}")).await?;
            ensure!(credited == owed, "{reference} is owed {owed} cents and holds {credited}");
        }
        println!(
            "{orders} orders from {} files, after {} runs: each paid once, in {} disbursements; \
             verify is ok",
            self.days.get(),
            self.runs.get(),
            all.len()
        );
        all.sort();
        Ok(all)
    }
}
