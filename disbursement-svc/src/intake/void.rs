//! Takes a wrong file's orders out again.

use platform::{Result, input};
use sqlx::PgConnection;

use super::{Kind, MAX_IMPORT_ID_CHARS};
use crate::{
    app::App,
    lock::{self, Lock},
    lot::lines,
    order::rules::Id,
    rejection::Rejection,
};

const LOTS_AT_ONCE: usize = 200;

pub async fn orders(app: &App, import_id: &str) -> Result<()> {
    let unknown = || Rejection::UnknownImport(import_id.to_owned());
    input::id("id", import_id, MAX_IMPORT_ID_CHARS).map_err(|_| unknown())?;
    let mut transaction = app.begin_by_index().await?;
    lock::exclusive(&mut transaction, Lock::Files).await?;
    lock::exclusive(&mut transaction, Lock::Refunds).await?;
    let found: Option<(i64, Kind)> =
        sqlx::query_as("select id, kind from intakes where import_id = $1")
            .bind(import_id)
            .fetch_optional(&mut *transaction)
            .await?;
    let (intake_id, kind) = found.ok_or_else(unknown)?;
    if kind != Kind::Orders {
        return Err(Rejection::NotOrders(kind.as_str().to_owned()).into());
    }
    for lot_ids in claim_lots(&mut transaction, intake_id).await?.chunks(LOTS_AT_ONCE) {
        remove(&mut transaction, lot_ids).await?;
    }
    // Forgetting the file, and its repeats that added nothing, lets `append` take it anew.
    sqlx::query(
        "update intakes
         set fingerprint = null, voided_at = coalesce(voided_at, case when id = $1 then now() end)
         where id = $1
            or accepted = 0 and fingerprint = (select fingerprint from intakes where id = $1)",
    )
    .bind(intake_id)
    .execute(&mut *transaction)
    .await?;
    transaction.commit().await?;
    tracing::info!(import = import_id, "orders voided");
    Ok(())
}

/// The intake's lots, once no run can pay them.
async fn claim_lots(transaction: &mut PgConnection, intake_id: i64) -> Result<Vec<i64>> {
    // A run holds a merchant's row while it pays. Whatever it paid, the next statement sees.
    sqlx::query(
        "select from merchants where id in (select merchant_id from lots where intake_id = $1)
         order by id for no key update",
    )
    .bind(intake_id)
    .execute(&mut *transaction)
    .await?;
    let (lot_ids, paid): (Vec<i64>, bool) = sqlx::query_as(
        "select array(select id from lots where intake_id = $1),
                exists (select from lots join paid_lots on lot_id = id where intake_id = $1)",
    )
    .bind(intake_id)
    .fetch_one(transaction)
    .await?;
    if paid { Err(Rejection::OrdersPaid.into()) } else { Ok(lot_ids) }
}

async fn remove(transaction: &mut PgConnection, lot_ids: &[i64]) -> Result<()> {
    let stored: Vec<Vec<u8>> = sqlx::query_scalar(
        "with gone as (delete from lots where id = any($1) returning id, merchant_id),
         unqueued as (delete from unpaid_lots u using gone
                      where (u.merchant_id, u.lot_id) = (gone.merchant_id, gone.id))
         delete from lot_lines where lot_id = any($1) returning lines",
    )
    .bind(lot_ids)
    .fetch_all(&mut *transaction)
    .await?;
    let mut keys = Vec::new();
    for lot in &stored {
        keys.extend(lines::decode(lot)?.iter().map(|line| Id::stored(line.id).key));
    }
    let refunded = "select exists (select from refunds where order_key = any($1))";
    if sqlx::query_scalar(refunded).bind(&keys).fetch_one(&mut *transaction).await? {
        return Err(Rejection::OrdersRefunded.into());
    }
    sqlx::query("delete from orders where key = any($1)").bind(&keys).execute(transaction).await?;
    Ok(())
}
