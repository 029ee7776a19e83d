//! The SQL for cancellations.

use jiff::civil::Date;
use platform::{Result, db::Sql};
use sqlx::PgConnection;

use crate::sales::{checks::Undoing, orders::store::Order};

pub async fn insert(
    transaction: &mut PgConnection,
    order: &Order,
    before_payout: bool,
    day: Date,
    undoing: &Undoing<'_>,
) -> Result<()> {
    sqlx::query(
        "insert into cancellations (order_key, lot_id, amount, fee, before_payout, day, reason,
                                    author)
         values ($1, $2, $3, $4, $5, $6, $7, $8)",
    )
    .bind(&order.key)
    .bind(order.lot_id)
    .bind(order.standing.amount)
    .bind(order.standing.fee)
    .bind(before_payout)
    .bind(Sql(day))
    .bind(undoing.reason)
    .bind(undoing.author)
    .execute(transaction)
    .await?;
    Ok(())
}
