//! The SQL that finds single orders and refunds by their authors.

use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{Result, audit::Filter, db::Sql, page::Page};
use sqlx::{AssertSqlSafe, PgPool};

use super::{ORDER_CREATED, Position, REFUND_CREATED};
use crate::{database::direction, ids::Id};

#[derive(sqlx::FromRow)]
pub struct Sale {
    pub entered_at: Sql<Timestamp>,
    pub tiebreak: String,
    pub author: String,
    pub merchant_reference: String,
    pub currency: Sql<Currency>,
    pub amount: i64,
    pub day: Sql<Date>,
    /// For an order: its lot's lines, which hold its id.
    pub lines: Option<Vec<u8>>,
    /// For a refund.
    pub refund_id: Option<String>,
    pub order_id: Option<String>,
}

pub async fn page(pool: &PgPool, filter: &Filter, page: &Page<Position>) -> Result<Vec<Sale>> {
    let (beyond, order) = direction(filter.newest_first);
    // The same conditions pick the next rows of each table.
    let next = |tiebreak: &str| {
        format!(
            "author is not null and ($1::text is null or lower(author) = lower($1))
             and entered_at between $3 and $4
             and ($5::timestamptz is null or entered_at {beyond}= $5
                  and (entered_at, {tiebreak} collate \"C\") {beyond} ($5, $6))
             order by entered_at {order}, tiebreak {order} limit $7"
        )
    };
    let (next_lots, next_refunds) = (next("('lot ' || id)"), next("('refund ' || key)"));
    let select = format!(
        "select s.entered_at, s.tiebreak, s.author, s.amount, s.day, s.refund_id,
                m.reference merchant_reference, m.currency,
                (select lines from lot_lines where lot_id = s.lot_id) lines,
                (select coalesce(written_id, key) from orders where key = s.order_key) order_id
         from ((select entered_at, ('lot ' || id) collate \"C\" tiebreak, author, merchant_id,
                       gross amount, day, id lot_id, null::text refund_id, null::text order_key
                from lots
                where $8 and ($2::text is null or id = (select lot_id from orders where key = $2))
                  and {next_lots})
               union all
               (select entered_at, ('refund ' || key) collate \"C\" tiebreak, author, merchant_id,
                       amount, day, null, written_id, order_key
                from refunds where $9 and ($2 is null or key = $2) and {next_refunds})) s
         join merchants m on m.id = s.merchant_id
         order by s.entered_at {order}, s.tiebreak {order} limit $7"
    );
    let (time, tiebreak) = page.after.clone().unzip();
    Ok(sqlx::query_as(AssertSqlSafe(select))
        .bind(&filter.actor)
        .bind(filter.subject.as_deref().map(|id| Id::stored(id).key))
        .bind(Sql(filter.times.from))
        .bind(Sql(filter.times.to))
        .bind(time.map(|time| Sql(time.max(Timestamp::UNIX_EPOCH))))
        .bind(tiebreak)
        .bind(page.fetch())
        .bind(filter.admits_action(ORDER_CREATED))
        .bind(filter.admits_action(REFUND_CREATED))
        .fetch_all(pool)
        .await?)
}
