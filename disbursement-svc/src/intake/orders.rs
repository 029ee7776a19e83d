//! Stores a file of orders.
//!
//! They go in by COPY, in key order, which Postgres indexes several times faster than any other.
//! That order also puts an id's repeats side by side, and makes known ids cheap to find.

mod candidate;
mod decide;
mod known;
mod receive;

use money::Currency;
use platform::{Error, Result, copy::Rows, db::Sql, error::Refusal};
pub use receive::{Received, receive};
use sqlx::PgConnection;
use tokio::task::{block_in_place, spawn_blocking};

use self::{
    candidate::Batches,
    decide::{Decider, Numbering},
    known::Finder,
};
use super::{Header, tally::Verdict};
use crate::{
    lot::{self, Lot, Packer},
    plan,
};

/// Without an intake it only counts. With one, the caller holds `Lock::Files`, so no plan changes
/// and no other file stores an order meanwhile.
pub async fn store(
    transaction: &mut PgConnection,
    header: &Header,
    received: &Received,
    intake_id: Option<i64>,
) -> Result<Verdict> {
    let merchant_ids: Vec<i32> = received.currencies.keys().copied().collect();
    check_currencies(transaction, &merchant_ids, received).await?;
    let numbering = numbering(transaction, header, received).await?;
    let prices = plan::store::price_list(&mut *transaction, &merchant_ids).await?;
    let packer = Packer::new(transaction, prices, received.count).await?;
    let mut decider = Decider::new(packer, numbering, received.currencies.clone());
    let mut finder = Finder::new(numbering);
    let mut batches = Batches::new(received.candidates.read()?);
    let mut batch = block_in_place(|| batches.read())?;
    let mut decided = None;
    while !batch.rows.is_empty() {
        let known = finder.find(transaction, &batch).await?;
        // This batch is decided, and the next one read, while Postgres takes the one before.
        let deciding = spawn_blocking(move || {
            let orders = decider.decide(&batch, &known)?;
            let next = batches.read()?;
            let lots = decider.packer.take_closed(next.rows.is_empty());
            Ok::<_, Error>((decider, batches, next, Some((orders, lots))))
        });
        insert(transaction, intake_id, decided).await?;
        (decider, batches, batch, decided) = deciding.await??;
    }
    insert(transaction, intake_id, decided).await?;
    let verdict = block_in_place(|| decider.tally.finish())?;
    // A file whose every row was rejected has not been seen: its next try is its first.
    if received.fingerprint.is_some() && verdict.totals.accepted + verdict.totals.duplicates > 0 {
        let note = sqlx::query("update intakes set fingerprint = $1 where id = $2");
        note.bind(received.fingerprint).bind(intake_id).execute(transaction).await?;
    }
    Ok(verdict.and(received.rejected.clone()))
}

/// Whether `store` failed because an id was taken between looking for it and inserting it.
pub fn lost_an_id(error: &Error) -> bool {
    let Error::Database(sqlx::Error::Database(error)) = error else { return false };
    error.constraint() == Some("orders_pkey")
}

async fn insert(
    transaction: &mut PgConnection,
    intake_id: Option<i64>,
    decided: Option<(Rows, Vec<Lot>)>,
) -> Result<()> {
    let Some((intake_id, (orders, lots))) = intake_id.zip(decided) else { return Ok(()) };
    orders.insert(transaction).await?;
    lot::insert(transaction, intake_id, lots).await
}

/// Amounts were read before the lock was taken, when a merchant's currency could still change.
async fn check_currencies(
    transaction: &mut PgConnection,
    merchant_ids: &[i32],
    received: &Received,
) -> Result<()> {
    let current: Vec<(i32, Sql<Currency>)> =
        sqlx::query_as("select id, currency from merchants where id = any($1)")
            .bind(merchant_ids)
            .fetch_all(transaction)
            .await?;
    if current.iter().any(|(id, currency)| received.currencies[id] != **currency) {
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
    let (seen, any_voided) = sqlx::query_as(
        "select exists (select from intakes where fingerprint = $1),
                exists (select from intakes where voided_at is not null)",
    )
    .bind(fingerprint)
    .fetch_one(transaction)
    .await?;
    Ok(match (header.append, seen, any_voided) {
        (false, _, false) => Numbering::ByPlace,
        (true, false, _) => Numbering::AfterStored,
        (true, true, _) | (false, _, true) => Numbering::BeyondStored,
    })
}
