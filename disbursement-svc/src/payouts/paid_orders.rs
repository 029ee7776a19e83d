//! The orders of a disbursement, read from its lots and not from among all orders.

mod store;

use money::Currency;
use platform::{Result, copy::column, page::Page};
use proto::disbursement as wire;
use rules::pricing::Commission;
use sqlx::PgPool;

use super::disbursements::Disbursement;
use crate::{
    plans::Plans,
    sales::lots::{self, Place, Unpacked},
};

pub struct PaidOrder {
    pub place: Place,
    pub id: String,
    pub amount: i64,
    /// None under a plan that charges on the whole payout.
    pub commission: Option<Commission>,
}

/// Up to `count` orders that follow `after`, oldest first.
pub async fn read(
    pool: &PgPool,
    reference: &str,
    after: Option<Place>,
    count: usize,
) -> Result<Vec<PaidOrder>> {
    let lots = store::lots(pool, reference, after, count as i64).await?;
    let plans = Plans::load(pool, column(&lots, |lot| lot.plan_id)).await?;
    let later = lots::unpack_all(&lots)?.into_iter().filter(|order| Some(order.place) > after);
    let mut orders = Vec::new();
    for Unpacked { place, plan_id, line } in later.take(count) {
        let priced = plans.get(plan_id)?.prices.order_commission(line.amount);
        // The plan explains the fee, but the fee that was stored is the one that was paid.
        let commission = priced.map(|priced| Commission { fee: line.fee, ..priced });
        orders.push(PaidOrder { place, id: line.id.to_owned(), amount: line.amount, commission });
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
    let data = orders.into_iter().map(|order| to_wire(order, disbursement.currency)).collect();
    Ok(wire::PaidOrderList { data, next_cursor })
}

fn to_wire(order: PaidOrder, currency: Currency) -> wire::PaidOrder {
    wire::PaidOrder {
        id: order.id,
        amount: currency.format(order.amount),
        fee: order.commission.map(|commission| currency.format(commission.fee)),
        rate: order.commission.map(|commission| commission.tier.rate.to_string()),
        created_at: order.place.0.to_string(),
    }
}
