//! The orders of a disbursement, read from its lots and not from among all orders.

use jiff::civil::Date;
use money::{Currency, Rate};
use platform::{Result, copy::column, db::Sql, input::FIRST_DATE, page::Page};
use proto::disbursement as wire;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::Disbursement;
use crate::{calendar, lot::lines, plan::store::Plans};

/// Where an order is: its day, its lot, and its index in that.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Place(pub Date, i64, u16);

pub struct PaidOrder {
    pub place: Place,
    pub id: String,
    pub amount: i64,
    /// The rate and the fee. None under a plan that charges on the whole payout.
    pub charge: Option<(Rate, i64)>,
}

/// Up to `count` orders that follow `after`, oldest first.
pub async fn read(
    pool: &PgPool,
    reference: &str,
    after: Option<Place>,
    count: usize,
) -> Result<Vec<PaidOrder>> {
    let (day, first_lot, skip) = after.map_or((FIRST_DATE, 0, 0), |Place(day, lot_id, index)| {
        (calendar::bounded(day), lot_id, usize::from(index) + 1)
    });
    // The running count stops lines from being fetched for lots beyond the page.
    let lots: Vec<(Sql<Date>, i64, i32, Vec<u8>)> = sqlx::query_as(
        "select day, lot_id, plan_id, (select lines from lot_lines where lot_id = counted.lot_id)
         from (select *, sum(order_count) over (order by day, lot_id) - order_count as before
               from (select day, lot_id from paid_lots
                     where disbursement = $1 and (day, lot_id) >= ($2, $3)
                     order by day, lot_id limit $4 + 1) p,
                    lateral (select plan_id, order_count from lots where id = p.lot_id offset 0) l
              ) counted
         where before < $4 + $5 order by day, lot_id",
    )
    .bind(reference)
    .bind(Sql(day))
    .bind(first_lot)
    .bind(count as i64)
    .bind(skip as i64)
    .fetch_all(pool)
    .await?;
    let plans = Plans::load(pool, column(&lots, |&(_, _, plan_id, _)| plan_id)).await?;
    let mut orders = Vec::new();
    for (Sql(day), lot_id, plan_id, stored) in lots {
        let plan = plans.get(plan_id)?;
        let lines = (0..).zip(lines::decode(&stored)?);
        let lines = lines.skip(if lot_id == first_lot { skip } else { 0 });
        orders.extend(lines.take(count - orders.len()).map(|(index, line)| PaidOrder {
            place: Place(day, lot_id, index),
            id: line.id.to_owned(),
            amount: line.amount,
            charge: plan.order_rate(line.amount).map(|rate| (rate, line.fee)),
        }));
    }
    Ok(orders)
}

pub async fn page(
    pool: &PgPool,
    disbursement: &Disbursement,
    page: Page<Place>,
) -> Result<wire::PaidOrderList> {
    let mut orders = read(pool, &disbursement.reference, page.after, page.limit + 1).await?;
    let next_cursor = page.finish(&mut orders, |order| order.place);
    let data = orders.into_iter().map(|order| order.show(disbursement.currency)).collect();
    Ok(wire::PaidOrderList { data, next_cursor })
}

impl PaidOrder {
    pub fn show(self, currency: Currency) -> wire::PaidOrder {
        wire::PaidOrder {
            id: self.id,
            amount: currency.format(self.amount),
            fee: self.charge.map(|(_, fee)| currency.format(fee)),
            rate: self.charge.map(|(rate, _)| rate.to_string()),
            created_at: self.place.0.to_string(),
        }
    }
}
