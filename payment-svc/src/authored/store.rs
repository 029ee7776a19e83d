//! The SQL that finds transactions by their authors.

use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{
    Result,
    audit::Filter,
    db::Sql,
    input::{FIRST_DATE, LAST_DATE},
    page::Page,
};
use sqlx::{AssertSqlSafe, PgPool};
use uuid::Uuid;

use super::Position;

#[derive(sqlx::FromRow)]
pub struct Row {
    pub id: Uuid,
    pub effective_date: Sql<Date>,
    pub created_at: Sql<Timestamp>,
    pub actor: String,
    pub kind: String,
    pub request_id: String,
    pub sender_id: String,
    pub recipient_id: String,
    pub amount: i64,
    pub currency: Sql<Currency>,
    pub message: String,
    pub settles: Option<Uuid>,
}

/// With an `id`, that transaction and the one that settles it.
pub async fn page(
    pool: &PgPool,
    filter: &Filter,
    kinds: &[&str],
    id: Option<Uuid>,
    page: &Page<Position>,
) -> Result<Vec<Row>> {
    let (beyond, order) = if filter.newest_first { ("<", "desc") } else { (">", "asc") };
    let select = format!(
        "select id, effective_date, created_at, actor, kind, request_id, sender_id, recipient_id,
             amount, currency, message, settles
         from transactions
         where actor <> '' and kind = any($1) and ($2::uuid is null or id = $2 or settles = $2)
           and created_at between $3 and $4
           and ($5::text is null or lower(actor) = lower($5))
           and ($6::date is null or (effective_date, created_at, id) {beyond} ($6, $7, $8))
         order by effective_date {order}, created_at {order}, id {order} limit $9"
    );
    Ok(sqlx::query_as(AssertSqlSafe(select))
        // Planned anew, since the best plan depends on which filters are given.
        .persistent(false)
        .bind(kinds)
        .bind(id)
        .bind(Sql(filter.times.from))
        .bind(Sql(filter.times.to))
        .bind(&filter.actor)
        .bind(page.after.map(|(date, ..)| Sql(date.clamp(FIRST_DATE, LAST_DATE))))
        .bind(page.after.map(|(_, time, _)| Sql(time.max(Timestamp::UNIX_EPOCH))))
        .bind(page.after.map(|(.., id)| id))
        .bind(page.fetch())
        .fetch_all(pool)
        .await?)
}
