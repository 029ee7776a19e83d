//! Runs as they are shown: what their tasks add up to, and who was skipped or failed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use money::Currency;
use platform::{Result, copy::column, page::Page};
use proto::disbursement as wire;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    settle::Totals,
    store::{
        self, Run,
        tasks::{self, Note},
    },
};
use crate::rejection::Rejection;

/// The most skipped merchants, and the most failed ones, in one answer. It must fit in a message.
pub const MAX_NOTES: usize = 2500;

/// A run's totals by currency. The amounts of many merchants may pass what one merchant's can.
#[derive(Default)]
pub(super) struct Sums(BTreeMap<Currency, Sum>);

#[derive(Default)]
pub struct Sum {
    pub disbursements: u64,
    pub orders: u64,
    pub gross: i128,
    pub fees: i128,
    pub refunds: i128,
    pub adjustments: i128,
    pub vat: i128,
    pub reserve_held: i128,
    pub reserve_released: i128,
    pub amount: i128,
    pub monthly_fees: u64,
    pub monthly_fees_amount: i128,
}

impl Sums {
    pub fn add(&mut self, currency: Currency, totals: Totals) {
        if totals == Totals::default() {
            return;
        }
        let sum = self.0.entry(currency).or_default();
        sum.disbursements += totals.disbursements.unsigned_abs();
        sum.orders += totals.orders.unsigned_abs();
        sum.gross += i128::from(totals.gross);
        sum.fees += i128::from(totals.fees);
        sum.refunds += i128::from(totals.refunds);
        sum.adjustments += i128::from(totals.adjustments);
        sum.vat += i128::from(totals.vat);
        sum.reserve_held += i128::from(totals.reserve_held);
        sum.reserve_released += i128::from(totals.reserve_released);
        sum.amount += i128::from(totals.amount);
        sum.monthly_fees += totals.monthly_fees.unsigned_abs();
        sum.monthly_fees_amount += i128::from(totals.monthly_fees_amount);
    }

    pub fn show_in(self, run: &mut wire::Run) {
        for (currency, sum) in self.0 {
            run.disbursements += sum.disbursements;
            run.monthly_fees += sum.monthly_fees;
            let added = sum.gross + sum.adjustments + sum.reserve_released;
            let taken = sum.fees + sum.refunds + sum.vat + sum.reserve_held;
            run.totals.push(wire::RunTotal {
                currency: currency.to_string(),
                disbursements: sum.disbursements,
                orders: sum.orders,
                gross: currency.format(sum.gross),
                fees: currency.format(sum.fees),
                refunds: currency.format(sum.refunds),
                adjustments: currency.format(sum.adjustments),
                vat: currency.format(sum.vat),
                reserve_held: currency.format(sum.reserve_held),
                reserve_released: currency.format(sum.reserve_released),
                minimum_fees_and_debt: currency.format(sum.amount - (added - taken)),
                amount: currency.format(sum.amount),
                monthly_fees_amount: currency.format(sum.monthly_fees_amount),
            });
        }
    }
}

pub fn set_times(run: &mut wire::Run, started_at: Timestamp, finished_at: Option<Timestamp>) {
    run.started_at = started_at.to_string();
    run.finished_at = finished_at.map(|at| at.to_string());
    run.duration_ms = finished_at.map(|at| at.duration_since(started_at).as_millis() as u64);
}

pub async fn get(connection: &mut PgConnection, id: Uuid) -> Result<wire::Run> {
    let stored = store::find(connection, id).await?.ok_or(Rejection::UnknownRun(id.to_string()))?;
    Ok(show(connection, vec![stored]).await?.remove(0))
}

pub async fn list(
    connection: &mut PgConnection,
    page: Page<i64>,
    newest_first: bool,
) -> Result<wire::RunList> {
    let mut stored = store::page(connection, &page, newest_first).await?;
    let next_cursor = page.finish(&mut stored, |run| run.sequence);
    Ok(wire::RunList { data: show(connection, stored).await?, next_cursor })
}

async fn show(connection: &mut PgConnection, stored: Vec<Run>) -> Result<Vec<wire::Run>> {
    let ids = column(&stored, |run| run.id);
    let mut sums = sums(connection, &ids).await?;
    let notes = tasks::notes(connection, &ids, (MAX_NOTES / ids.len().max(1)) as i64).await?;
    let mut runs = Vec::new();
    for stored in stored {
        let mut run = wire::Run {
            id: stored.id.to_string(),
            through: stored.through.to_string(),
            status: stored.status,
            trigger: if stored.attempt.is_some() { "schedule" } else { "manual" }.to_owned(),
            backfill: stored.backfill,
            merchant_reference: stored.merchant_reference,
            ..wire::Run::default()
        };
        for note in notes.iter().filter(|note| note.run_id == stored.id) {
            add_note(&mut run, note);
        }
        set_times(&mut run, *stored.started_at, stored.finished_at.map(Into::into));
        sums.remove(&stored.id).unwrap_or_default().show_in(&mut run);
        runs.push(run);
    }
    Ok(runs)
}

fn add_note(run: &mut wire::Run, note: &Note) {
    let list = if note.failed { &mut run.failures } else { &mut run.skipped };
    list.push(wire::MerchantNote {
        merchant_reference: note.merchant_reference.clone(),
        reason: note.reason.clone(),
    });
}

async fn sums(connection: &mut PgConnection, ids: &[Uuid]) -> Result<BTreeMap<Uuid, Sums>> {
    let mut sums = BTreeMap::<_, Sums>::new();
    for (run_id, currency, sum) in store::totals::sums(connection, ids).await? {
        sums.entry(run_id).or_default().0.insert(currency, sum);
    }
    Ok(sums)
}
