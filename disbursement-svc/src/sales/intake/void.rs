//! Takes out again what a wrong file stored.

mod store;

use platform::{
    Result,
    approvals::{self, Approvals},
    audit::Entry,
    error::Refusal,
    identity::Caller,
    input,
};
use serde_json::json;
use sqlx::{PgConnection, PgPool};

use super::{Kind, MAX_IMPORT_ID_CHARS, store::overlaps};
use crate::{
    database,
    ids::Id,
    locks::{self, Lock},
    rejection::Rejection,
    sales::{
        lots::{self, lines},
        orders,
    },
};

const LOTS_AT_ONCE: usize = 200;

pub async fn void(
    pool: &PgPool,
    approvals: &Approvals,
    actor: &Caller,
    import_id: &str,
    confirm: bool,
) -> Result<()> {
    let unknown = || Rejection::UnknownImport(import_id.to_owned());
    input::id("id", import_id, MAX_IMPORT_ID_CHARS).map_err(|_| unknown())?;
    let mut transaction = database::begin_by_index(pool).await?;
    locks::exclusive(&mut transaction, Lock::Files).await?;
    locks::exclusive(&mut transaction, Lock::Corrections).await?;
    let intake = super::store::find(&mut transaction, import_id).await?.ok_or_else(unknown)?;
    if intake.kind == Kind::Merchants.to_string() {
        return Err(Rejection::NotOfSales(intake.kind).into());
    }
    if intake.is_voided {
        return Ok(());
    }

    // A run holds a merchant's row while it pays. Whatever it paid, the next statement sees.
    store::lock_merchants(&mut transaction, intake.id).await?;
    let contents = store::contents(&mut transaction, intake.id).await?;
    if contents.has_paid_orders {
        return Err(Rejection::OrdersPaid.into());
    }
    if contents.has_paid_corrections {
        return Err(Rejection::CorrectionsPaid.into());
    }
    if contents.has_reversals {
        return Err(Rejection::CorrectionsReversed.into());
    }
    if contents.has_adjustments && approvals.requires(approvals::Kind::Adjustments) {
        let detail = "this import has adjustments, and undoing one needs a second person; reverse \
                      each of them instead";
        return Err(Refusal::conflict("approval_needed", detail).into());
    }
    store::delete_corrections(&mut transaction, intake.id).await?;
    for lot_ids in contents.lot_ids.chunks(LOTS_AT_ONCE) {
        remove_orders(&mut transaction, lot_ids).await?;
    }
    // Last, since `confirm` is no way past the other refusals.
    if !confirm && let Some(later) = overlaps::first_dependent(&mut transaction, intake.id).await? {
        return Err(Rejection::CountedByLaterImport(later).into());
    }
    store::mark_voided(&mut transaction, intake.id).await?;
    let confirmed = if confirm { ", with confirm" } else { "" };
    Entry::new("import.voided", import_id)
        .detail(format!("{} {}{confirmed}", intake.counts().accepted, intake.kind))
        .before(&json!({"voided": false}))
        .after(&json!({"voided": true}))
        .record(&mut transaction, actor)
        .await?;
    transaction.commit().await?;
    tracing::info!(import = import_id, "import voided");
    Ok(())
}

/// A cancelled order stays, so that its id stays used.
async fn remove_orders(transaction: &mut PgConnection, lot_ids: &[i64]) -> Result<()> {
    let cancelled = store::cancelled_keys(transaction, lot_ids).await?;
    let stored = store::lines(transaction, lot_ids).await?;
    let mut keys = Vec::new();
    for lot in &stored {
        for line in lines::decode(lot)? {
            let key = Id::stored(line.id).key;
            if cancelled.contains(key) {
                lots::store::set_apart(transaction, key, line).await?;
            } else {
                keys.push(key);
            }
        }
    }
    if orders::store::any_corrected(transaction, &keys).await? {
        return Err(Rejection::OrdersRefunded.into());
    }
    orders::store::delete(transaction, &keys).await?;
    lots::store::delete(transaction, lot_ids).await
}
