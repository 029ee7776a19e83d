//! The SQL for voiding an intake.

use foldhash::HashSet;
use platform::Result;
use sqlx::{FromRow, PgConnection};

#[derive(FromRow)]
pub struct Contents {
    pub lot_ids: Vec<i64>,
    pub has_paid_orders: bool,
    /// Refunds or adjustments.
    pub has_paid_corrections: bool,
    pub has_reversals: bool,
    pub has_adjustments: bool,
}

pub async fn lock_merchants(transaction: &mut PgConnection, intake_id: i64) -> Result<()> {
    sqlx::query(
        "select from merchants
         where id in (select merchant_id from lots where intake_id = $1
                      union select merchant_id from refunds where intake_id = $1
                      union select merchant_id from adjustments where intake_id = $1)
         order by id for no key update",
    )
    .bind(intake_id)
    .execute(transaction)
    .await?;
    Ok(())
}

pub async fn contents(transaction: &mut PgConnection, intake_id: i64) -> Result<Contents> {
    let query = sqlx::query_as(
        "select array(select id from lots where intake_id = $1) lot_ids,
                exists (select from lots join paid_lots on lot_id = id where intake_id = $1)
                    has_paid_orders,
                exists (select from refunds where intake_id = $1 and disbursement is not null)
                    or exists (select from adjustments
                               where intake_id = $1 and disbursement is not null)
                    has_paid_corrections,
                exists (select from refunds r join adjustments back
                            on back.origin = 'refund_reversal' and back.key = r.key
                        where r.intake_id = $1)
                    or exists (select from adjustments a join adjustments back
                                   on back.origin = 'reversal' and back.key = a.key
                               where a.intake_id = $1)
                    has_reversals,
                exists (select from adjustments where intake_id = $1) has_adjustments",
    );
    Ok(query.bind(intake_id).fetch_one(transaction).await?)
}

pub async fn delete_corrections(transaction: &mut PgConnection, intake_id: i64) -> Result<()> {
    let query = sqlx::query(
        "with gone as (delete from refunds where intake_id = $1)
         delete from adjustments where intake_id = $1",
    );
    query.bind(intake_id).execute(transaction).await?;
    Ok(())
}

pub async fn cancelled_keys(
    transaction: &mut PgConnection,
    lot_ids: &[i64],
) -> Result<HashSet<String>> {
    let query = sqlx::query_scalar(
        "select order_key from cancellations where lot_id = any($1) and before_payout",
    );
    Ok(query.bind(lot_ids).fetch_all(transaction).await?.into_iter().collect())
}

pub async fn lines(transaction: &mut PgConnection, lot_ids: &[i64]) -> Result<Vec<Vec<u8>>> {
    let query = sqlx::query_scalar("select lines from lot_lines where lot_id = any($1)");
    Ok(query.bind(lot_ids).fetch_all(transaction).await?)
}

/// Forgetting the file, and its repeats that added nothing, lets `append` take it anew.
pub async fn mark_voided(transaction: &mut PgConnection, intake_id: i64) -> Result<()> {
    sqlx::query(
        "update intakes
         set fingerprint = null, voided_at = coalesce(voided_at, case when id = $1 then now() end)
         where id = $1
            or accepted = 0 and fingerprint = (select fingerprint from intakes where id = $1)",
    )
    .bind(intake_id)
    .execute(transaction)
    .await?;
    Ok(())
}
