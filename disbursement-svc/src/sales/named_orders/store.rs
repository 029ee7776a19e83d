//! The SQL for the orders that corrections name.
//!
//! Each table is asked once for all the keys. A subquery hides how many there are, which spares the
//! planner a look at each.

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql};
use rules::pricing::OnRefund;
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};

use crate::database::Columns;

#[derive(FromRow)]
pub struct Order {
    pub key: String,
    pub lot_id: i64,
    pub day: Sql<Date>,
    pub amount: i64,
    pub fee: i64,
}

pub async fn orders(connection: &mut PgConnection, keys: &[&str]) -> Result<Vec<Order>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as(
        "select key, lot_id, day, amount, coalesce(fee, 0) fee from orders
         where key = any(array(select unnest($1)))",
    );
    Ok(query.bind(keys).fetch_all(connection).await?)
}

/// What the orders of a lot have in common.
pub struct Lot {
    pub merchant_id: i32,
    pub merchant_reference: String,
    pub currency: Currency,
    pub on_refund: OnRefund,
    pub horizon: i64,
}

/// By their ids.
pub async fn lots(connection: &mut PgConnection, ids: &[i64]) -> Result<HashMap<i64, Lot>> {
    let query = sqlx::query(
        "select id, merchant_id, coalesce(intake_id, 0) horizon, m.reference, m.currency,
                (select on_refund from plans where id = l.plan_id)
         from lots l,
              lateral (select reference, currency from merchants where id = l.merchant_id offset 0) m
         where id = any(array(select unnest($1)))",
    );
    let read = |row: PgRow| {
        let lot = Lot {
            merchant_id: row.try_get("merchant_id")?,
            merchant_reference: row.try_get("reference")?,
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            on_refund: row.word("on_refund")?,
            horizon: row.try_get("horizon")?,
        };
        Ok((row.try_get::<i64, _>("id")?, lot))
    };
    Ok(query.bind(ids).try_map(read).fetch_all(connection).await?.into_iter().collect())
}

/// What an order's corrections come to.
#[derive(FromRow)]
pub struct Corrected {
    pub order_key: String,
    pub refunded: i64,
    pub charged_back: i64,
    pub commission_returned: i64,
    pub cancelled: bool,
}

/// A reversal has the opposite sign of what it reverses, so each sum is of what is in force.
pub async fn corrections(connection: &mut PgConnection, keys: &[&str]) -> Result<Vec<Corrected>> {
    let query = sqlx::query_as(
        "select order_key, sum(refunded)::int8 refunded, sum(charged_back)::int8 charged_back,
                sum(commission_returned)::int8 commission_returned, bool_or(cancelled) cancelled
         from (select order_key, amount refunded, 0 charged_back, commission_returned, false cancelled
               from refunds where order_key = any(array(select unnest($1)))
               union all
               select order_key, case when origin = 'refund_reversal' then -amount else 0 end,
                      case when kind = 'chargeback' then -amount else 0 end, commission_returned, false
               from adjustments
               where order_key = any(array(select unnest($1))) and order_key is not null
               union all
               select order_key, 0, 0, 0, true
               from cancellations where order_key = any(array(select unnest($1)))) each_one
         group by order_key",
    );
    Ok(query.bind(keys).fetch_all(connection).await?)
}
