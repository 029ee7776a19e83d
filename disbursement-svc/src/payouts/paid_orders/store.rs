//! The SQL for a disbursement's lots.

use platform::{Result, input::FIRST_DATE};
use sqlx::PgPool;

use crate::{
    database::cursor_date,
    sales::lots::{Packed, Place},
};

/// Enough lots to hold the `count` orders that follow `after`.
pub async fn lots(
    pool: &PgPool,
    reference: &str,
    after: Option<Place>,
    count: i64,
) -> Result<Vec<Packed>> {
    let Place(day, lot_id, index) = after.unwrap_or(Place(FIRST_DATE, 0, 0));
    // The running count stops lines from being fetched for lots beyond the page.
    Ok(sqlx::query_as(
        "select id, day, plan_id, (select lines from lot_lines where lot_id = counted.id),
                array(select order_key from cancellations
                      where lot_id = counted.id and before_payout) left_out
         from (select p.lot_id id, p.day, l.plan_id,
                      sum(order_count) over (order by p.day, p.lot_id) - order_count as before
               from (select day, lot_id from paid_lots
                     where disbursement = $1 and (day, lot_id) >= ($2, $3)
                     order by day, lot_id limit $5 + 1) p,
                    lateral (select plan_id, order_count from payable_lots
                             where id = p.lot_id offset 0) l
              ) counted
         where before <= $4 + $5",
    )
    .bind(reference)
    .bind(cursor_date(day))
    .bind(lot_id)
    .bind(i64::from(index))
    .bind(count)
    .fetch_all(pool)
    .await?)
}
