//! The SQL for single orders.

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql};
use rules::{calendar, correction::Standing, pricing::Plan};
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};

use crate::{
    database::Columns,
    ids::Id,
    sales::{checks::Content, lots::lines::Line},
};

/// An order, with all that has happened to it.
#[derive(Debug)]
pub struct Order {
    pub key: String,
    pub written_id: String,
    pub merchant_id: i32,
    pub merchant_reference: String,
    pub lot_id: i64,
    pub plan_id: i32,
    pub standing: Standing,
    pub disbursement: Option<String>,
    /// Its intake, or 0 where it came by API.
    pub horizon: i64,
    pub import_id: Option<String>,
    pub line: Option<i32>,
    pub cancelled_on: Option<Date>,
    pub cancellation_reason: Option<String>,
    pub cancelled_by: Option<String>,
}

impl Order {
    pub fn content(&self) -> Content {
        let unix_day = calendar::unix_day(self.standing.day);
        Content { merchant_id: self.merchant_id, unix_day, amount: self.standing.amount }
    }
}

impl FromRow<'_, PgRow> for Order {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let cancelled_on = row.optional_date("cancelled_on")?;
        Ok(Self {
            key: row.try_get("key")?,
            written_id: row.try_get("written_id")?,
            merchant_id: row.try_get("merchant_id")?,
            merchant_reference: row.try_get("merchant_reference")?,
            lot_id: row.try_get("lot_id")?,
            plan_id: row.try_get("plan_id")?,
            standing: Standing {
                day: row.date("day")?,
                currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
                amount: row.try_get("amount")?,
                fee: row.try_get("fee")?,
                on_refund: row.word("on_refund")?,
                refunded: row.try_get("refunded")?,
                charged_back: row.try_get("charged_back")?,
                commission_returned: row.try_get("commission_returned")?,
                cancelled: cancelled_on.is_some(),
            },
            disbursement: row.try_get("disbursement")?,
            horizon: row.try_get("horizon")?,
            import_id: row.try_get("import_id")?,
            line: row.try_get("line")?,
            cancelled_on,
            cancellation_reason: row.try_get("cancellation_reason")?,
            cancelled_by: row.try_get("cancelled_by")?,
        })
    }
}

/// Those that exist, in the order of `keys`.
pub async fn by_keys(connection: &mut PgConnection, keys: &[&str]) -> Result<Vec<Order>> {
    // A reversal has the opposite sign of what it reverses, so each sum is of what is in force.
    Ok(sqlx::query_as(
        "select o.key, coalesce(o.written_id, o.key) written_id, o.merchant_id, o.day, o.amount,
                coalesce(o.fee, 0) fee, o.line, o.lot_id, m.reference merchant_reference, m.currency,
                l.plan_id, (select on_refund from plans where id = l.plan_id),
                coalesce(l.intake_id, 0) horizon,
                (select import_id from intakes where id = l.intake_id),
                (select disbursement from paid_lots
                 where lot_id = l.id and c.before_payout is not true),
                (r.amount - a.refunds_reversed)::int8 refunded, a.charged_back::int8,
                (r.commission_returned + a.commission_returned)::int8 commission_returned,
                c.day cancelled_on, c.reason cancellation_reason, c.author cancelled_by
         from unnest($1) with ordinality wanted (key, position)
         join orders o on o.key = wanted.key
         join lots l on l.id = o.lot_id
         join merchants m on m.id = o.merchant_id
         left join cancellations c on c.order_key = o.key,
         lateral (select coalesce(sum(amount), 0) amount,
                         coalesce(sum(commission_returned), 0) commission_returned
                  from refunds where order_key = o.key) r,
         lateral (select coalesce(sum(amount) filter (where origin = 'refund_reversal'), 0)
                             refunds_reversed,
                         coalesce(-sum(amount) filter (where kind = 'chargeback'), 0) charged_back,
                         coalesce(sum(commission_returned), 0) commission_returned
                  from adjustments where order_key = o.key) a
         order by wanted.position",
    )
    .bind(keys)
    .fetch_all(connection)
    .await?)
}

/// Gives the keys of those that exist.
///
/// Corrections of one order take turns on its row. Its sums must be read by a later statement, whose
/// snapshot holds what the turn before committed.
pub async fn lock_rows(transaction: &mut PgConnection, keys: &[&str]) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(
        "select key from orders where key = any($1) order by key for no key update",
    )
    .bind(keys)
    .fetch_all(transaction)
    .await?)
}

/// The orders by their keys, as they stand once nothing else is correcting them.
pub async fn lock(transaction: &mut PgConnection, keys: &[&str]) -> Result<HashMap<String, Order>> {
    let locked = lock_rows(transaction, keys).await?;
    let locked: Vec<&str> = locked.iter().map(String::as_str).collect();
    let orders = by_keys(transaction, &locked).await?;
    Ok(orders.into_iter().map(|order| (order.key.clone(), order)).collect())
}

/// Stores the order in a lot of its own, unless its id is taken. An id that a file is storing just
/// now makes this wait for that file.
pub async fn insert(
    transaction: &mut PgConnection,
    id: Id<'_>,
    content: Content,
    plan: &Plan,
    author: &str,
) -> Result<bool> {
    let fee = plan.prices.order_commission(content.amount).map(|commission| commission.fee);
    let mut lines = Vec::new();
    Line { id: id.written, amount: content.amount, fee: fee.unwrap_or(0) }.append_to(&mut lines);
    let inserted = sqlx::query(
        "with new as (
             insert into orders (key, written_id, merchant_id, day, amount, fee, lot_id)
             values ($1, $2, $3, $4, $5, $6, nextval('lot_id_blocks'))
             on conflict do nothing returning lot_id, merchant_id, day, amount, fee
         ), lot as (
             insert into lots (id, merchant_id, day, plan_id, order_count, gross, fees, author,
                               entered_at)
             select lot_id, merchant_id, day, $7, 1, amount, coalesce(fee, 0), $9, clock_timestamp()
             from new
         ), lines as (
             insert into lot_lines (lot_id, lines) select lot_id, $8 from new
         )
         insert into unpaid_lots (merchant_id, lot_id) select merchant_id, lot_id from new",
    )
    .bind(id.key)
    .bind(id.unless_key())
    .bind(content.merchant_id)
    .bind(Sql(calendar::from_unix_day(content.unix_day)))
    .bind(content.amount)
    .bind(fee)
    .bind(plan.id)
    .bind(lines)
    .bind(author)
    .execute(transaction)
    .await?;
    Ok(inserted.rows_affected() == 1)
}

/// Whether a refund or an adjustment names any of these orders.
pub async fn any_corrected(transaction: &mut PgConnection, keys: &[&str]) -> Result<bool> {
    Ok(sqlx::query_scalar(
        "select exists (select from refunds where order_key = any($1))
             or exists (select from adjustments where order_key = any($1))",
    )
    .bind(keys)
    .fetch_one(transaction)
    .await?)
}

pub async fn delete(transaction: &mut PgConnection, keys: &[&str]) -> Result<()> {
    sqlx::query("delete from orders where key = any($1)").bind(keys).execute(transaction).await?;
    Ok(())
}
