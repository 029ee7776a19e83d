use jiff::Timestamp;
use platform::{Result, db::Sql, page::Page};
use sqlx::{FromRow, PgPool, Row, postgres::PgRow};
use uuid::Uuid;

use super::{End, PendingTransfer, Status};
use crate::{
    account::AccountId,
    ledger::{Transaction, store::transaction_columns},
};

/// Where a pending transfer stands in a list.
pub type Position = (Timestamp, Uuid);

/// Reads a `PendingTransfer` for each `id` and `status` of `$rows`.
macro_rules! select_from {
    ($rows:literal, $rest:literal) => {
        concat!(
            "select p.status, e.id as end_id, e.created_at as ended_at, e.actor as ended_by,
                 e.amount as ended_amount, ",
            transaction_columns!(),
            " from ",
            $rows,
            " p join transactions t on t.id = p.id left join transactions e on e.settles = p.id ",
            $rest
        )
    };
}

/// By an id that has not been checked.
pub async fn find(pool: &PgPool, id: &str) -> Result<Option<PendingTransfer>> {
    let Ok(id) = id.parse::<Uuid>() else {
        return Ok(None);
    };
    let select = sqlx::query_as(select_from!("pending_transfers", "where p.id = $1"));
    Ok(select.bind(id).fetch_optional(pool).await?)
}

/// Oldest first. Sent and received ones are each read in the order of their own index.
pub async fn list(
    pool: &PgPool,
    account: Option<&AccountId>,
    status: Option<Status>,
    page: &Page<Position>,
) -> Result<Vec<PendingTransfer>> {
    let (after_time, after_id) = page.after.unwrap_or_default();
    let select = sqlx::query_as(select_from!(
        "(
             with later as not materialized (
                 select id, created_at, status, sender_id, recipient_id from pending_transfers
                 where (created_at, id) > ($3, $4) and status = coalesce($2, status)
             )
             (select id, status from later where $1::text is null order by created_at, id limit $5)
             union all
             (select id, status from later where sender_id = $1 order by created_at, id limit $5)
             union all
             (select id, status from later where recipient_id = $1 order by created_at, id limit $5)
         )",
        "order by t.created_at, t.id limit $5"
    ));
    Ok(select
        .bind(account.map(AccountId::as_str))
        .bind(status.map(Status::as_str))
        .bind(Sql(after_time.max(Timestamp::UNIX_EPOCH)))
        .bind(after_id)
        .bind(page.fetch())
        .persistent(false)
        .fetch_all(pool)
        .await?)
}

/// Open pending transfers whose time is up, the longest overdue first.
pub async fn due(pool: &PgPool, now: Timestamp, limit: usize) -> Result<Vec<Transaction>> {
    let select = sqlx::query_as(concat!(
        "select ",
        transaction_columns!(),
        " from pending_transfers p join transactions t on t.id = p.id
         where p.status = 'pending' and p.expires_at <= $1 order by p.expires_at limit $2"
    ));
    // Planned afresh, since a plan made while the tables were empty would scan them.
    Ok(select.bind(Sql(now)).bind(limit as i64).persistent(false).fetch_all(pool).await?)
}

impl FromRow<'_, PgRow> for PendingTransfer {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let end = match row.try_get("end_id")? {
            Some(id) => Some(End {
                id,
                at: row.try_get::<Sql<Timestamp>, _>("ended_at")?.0,
                actor: row.try_get("ended_by")?,
                amount: row.try_get("ended_amount")?,
            }),
            None => None,
        };
        let status = row.try_get::<&str, _>("status")?.parse().map_err(sqlx::Error::decode)?;
        Ok(Self { transaction: Transaction::from_row(row)?, status, end })
    }
}
