//! Stores a file of orders, and then whatever it says was taken back of them.
//!
//! They go in by COPY, in key order, which Postgres indexes several times faster than any other.
//! That order also puts an id's repeats side by side, and makes known ids cheap to find.

mod candidate;
mod columns;
mod decide;
mod known;
mod receive;
mod store;

use platform::{Error, Result, error::Refusal};
pub use receive::{Received, receive};
use sqlx::PgConnection;
use tokio::task::{block_in_place, spawn_blocking};

use self::{
    candidate::Batches,
    decide::{Decided, Decider, Numbering},
    known::Finder,
};
use super::{
    Header,
    corrections::Corrections,
    store::overlaps::{self, Duplicates},
    tally::{Tally, Verdict},
};
use crate::{
    plans,
    sales::{
        lots::{self, packer::Packer},
        payout_limit::PayoutLimits,
    },
};

/// Without an intake it only counts. With one, the caller holds `Lock::Files`, so no plan changes
/// and no other file stores an order meanwhile.
pub async fn store(
    transaction: &mut PgConnection,
    header: &Header,
    received: &Received,
    intake_id: Option<i64>,
) -> Result<Verdict> {
    let decider = store_orders(transaction, header, received, intake_id).await?;
    let (verdict, running_totals) = block_in_place(|| decider.finish())?;
    let Some(intake_id) = intake_id else { return Ok(verdict) };

    // A file whose every row was rejected has not been seen: its next try is its first.
    let was_seen = verdict.counts.accepted + verdict.counts.duplicates > 0;
    if let Some(fingerprint) = received.fingerprint.filter(|_| was_seen) {
        store::set_fingerprint(transaction, intake_id, fingerprint).await?;
    }
    if !received.takes_money_back() {
        return Ok(verdict);
    }
    let mut file =
        Corrections::start(transaction, header, intake_id, Tally::after(verdict)).await?;
    file.take_refunds(&received.refunds).await?;
    file.take_adjustments(&received.chargebacks).await?;
    file.take_running_totals(&running_totals).await?;
    file.finish().await
}

async fn store_orders(
    transaction: &mut PgConnection,
    header: &Header,
    received: &Received,
    intake_id: Option<i64>,
) -> Result<Decider> {
    let merchant_ids: Vec<i32> = received.shops.keys().copied().collect();
    check_currencies(transaction, &merchant_ids, received).await?;
    let numbering = numbering(transaction, header, received).await?;
    let prices = plans::store::price_list(&mut *transaction, &merchant_ids).await?;
    let packer = Packer::new(transaction, prices, received.count).await?;
    let tally = Tally::after(received.rejected.clone());
    let limits = PayoutLimits::for_file(transaction, &received.sums).await?;
    let mut decider = Decider::new(packer, limits, numbering, received.shops.clone(), tally);
    let mut finder = Finder::new(numbering, header.append, intake_id);
    let mut batches = Batches::new(received.candidates.read()?);
    let mut batch = block_in_place(|| batches.read())?;
    let mut decided = None;
    while !batch.rows.is_empty() {
        let known = finder.find(transaction, &batch).await?;
        // This batch is decided, and the next one read, while Postgres takes the one before.
        let deciding = spawn_blocking(move || {
            let mut decided = decider.decide(&batch, &known)?;
            let next = batches.read()?;
            decided.lots = decider.close_lots(next.rows.is_empty());
            Ok::<_, Error>((decider, batches, next, Some(decided)))
        });
        insert(transaction, intake_id, decided).await?;
        (decider, batches, batch, decided) = deciding.await??;
    }
    insert(transaction, intake_id, decided).await?;
    Ok(decider)
}

/// Whether `store` failed because an id was taken between looking for it and inserting it.
pub fn lost_an_id(error: &Error) -> bool {
    let Error::Database(sqlx::Error::Database(error)) = error else { return false };
    error.constraint() == Some("orders_pkey")
}

async fn insert(
    transaction: &mut PgConnection,
    intake_id: Option<i64>,
    decided: Option<Decided>,
) -> Result<()> {
    let Some((intake_id, decided)) = intake_id.zip(decided) else { return Ok(()) };
    decided.orders.insert(transaction).await?;
    lots::store::insert(transaction, intake_id, decided.lots).await?;
    let lot_ids = Vec::from_iter(decided.lots_of_duplicates);
    overlaps::record(transaction, intake_id, Duplicates::OrdersInLots(&lot_ids)).await
}

/// Amounts were read before the lock was taken, when a merchant's currency could still change.
async fn check_currencies(
    transaction: &mut PgConnection,
    merchant_ids: &[i32],
    received: &Received,
) -> Result<()> {
    let current = store::currencies(transaction, merchant_ids).await?;
    if current.iter().any(|(id, currency)| received.shops[id].currency != **currency) {
        let detail = "a merchant's currency changed while the file was read; send it again";
        return Err(Refusal::unavailable("unavailable", detail).into());
    }
    Ok(())
}

async fn numbering(
    transaction: &mut PgConnection,
    header: &Header,
    received: &Received,
) -> Result<Numbering> {
    let Some(fingerprint) = received.fingerprint else { return Ok(Numbering::ByPlace) };
    let history = store::history(transaction, fingerprint).await?;
    Ok(match (header.append, history.was_seen, history.any_voided) {
        (false, _, false) => Numbering::ByPlace,
        (true, false, _) => Numbering::AfterStored,
        (true, true, _) | (false, _, true) => Numbering::BeyondStored,
    })
}
