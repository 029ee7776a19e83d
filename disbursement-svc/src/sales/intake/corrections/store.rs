//! The SQL for what running totals are compared with.

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql};
use sqlx::{FromRow, PgConnection};

use super::FROM_TOTAL;

/// An order's refunds.
#[derive(FromRow)]
pub struct Refunded {
    pub currency: Sql<Currency>,
    /// Those in force. One that came from a total counts even once it is reversed, or the next
    /// export would bring it back.
    pub so_far: i64,
    /// Of those in force, the ones that came from totals.
    pub from_totals: i64,
    pub last_total_on: Option<Sql<Date>>,
}

impl Refunded {
    pub fn nothing(currency: Currency) -> Self {
        Self { currency: Sql(currency), so_far: 0, from_totals: 0, last_total_on: None }
    }
}

/// By the order's key. An order without refunds is left out.
pub async fn refunded(
    transaction: &mut PgConnection,
    order_keys: &[&str],
) -> Result<HashMap<String, Refunded>> {
    #[derive(FromRow)]
    struct OfOrder {
        order_key: String,
        #[sqlx(flatten)]
        refunded: Refunded,
    }
    let orders: Vec<OfOrder> = sqlx::query_as(
        "select order_key, (select currency from merchants where id = merchant_id),
                coalesce(sum(amount) filter (where is_from_total or in_force), 0)::int8 so_far,
                coalesce(sum(amount) filter (where is_from_total and in_force), 0)::int8 from_totals,
                max(day) filter (where is_from_total) last_total_on
         from (select order_key, merchant_id, amount, day,
                      starts_with(key, order_key || $2) is_from_total,
                      not exists (select from adjustments
                                  where origin = 'refund_reversal' and key = r.key) in_force
               from refunds r where order_key = any($1)) each_refund
         group by order_key, merchant_id",
    )
    .bind(order_keys)
    .bind(FROM_TOTAL)
    .fetch_all(transaction)
    .await?;
    Ok(orders.into_iter().map(|order| (order.order_key, order.refunded)).collect())
}
