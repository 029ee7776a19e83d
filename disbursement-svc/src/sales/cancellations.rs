//! Cancelling an order. One that is in no disbursement is left out of all of them. One that was
//! paid is taken back by an adjustment, which also returns its commission.

mod store;

use jiff::civil::Date;
use platform::{Result, audit::Entry, identity::Caller};
use proto::disbursement::{self as wire, CorrectionRequest};
use rules::item::Kind;
use serde_json::json;
use sqlx::{PgConnection, PgPool};

use super::{
    Origin,
    adjustments::{self, store::Adjustment},
    checks::Undoing,
    lots,
    orders::{self, store::Order},
};
use crate::{
    ids::Id,
    locks::{self, Lock},
    merchants,
    rejection::Rejection,
};

pub async fn cancel(
    pool: &PgPool,
    caller: &Caller,
    request: &CorrectionRequest,
    today: Date,
) -> Result<wire::Order> {
    let unknown = || Rejection::UnknownOrder(request.id.clone());
    let id = Id::parse("id", &request.id).map_err(|_| unknown())?;
    let undoing = Undoing::parse(request, caller, today)?;

    let mut transaction = pool.begin().await?;
    locks::shared(&mut transaction, Lock::Corrections).await?;
    let mut locked = orders::store::lock(&mut transaction, &[id.key]).await?;
    let order = locked.remove(id.key).ok_or_else(unknown)?;
    if !order.standing.cancelled {
        let detail = record(&mut transaction, &order, &undoing).await?;
        let id = &order.written_id;
        Entry::new("order.cancelled", &order.merchant_reference)
            .detail(detail)
            .before(&json!({"order_id": id, "cancelled": false}))
            .after(&json!({"order_id": id, "cancelled": true, "reason": undoing.reason}))
            .record(&mut transaction, caller)
            .await?;
    }
    let cancelled = orders::get(&mut transaction, caller, &request.id).await?;
    transaction.commit().await?;
    Ok(cancelled)
}

/// Gives the detail for the audit log.
async fn record(
    transaction: &mut PgConnection,
    order: &Order,
    undoing: &Undoing<'_>,
) -> Result<String> {
    let standing = order.standing;
    let day = undoing.date(standing.day);
    standing.check_cancellation(day).map_err(Rejection::from)?;

    // A run holds the merchant's row while it pays. So the lot is either paid by now, or the run
    // that pays it will see this cancellation.
    merchants::store::lock_one(transaction, order.merchant_id).await?;
    let was_paid = lots::store::is_paid(transaction, order.lot_id).await?;
    store::insert(transaction, order, !was_paid, day, undoing).await?;
    if was_paid {
        adjustments::store::insert(transaction, &[taking_back(order, day, undoing)]).await?;
    } else {
        lots::store::dequeue_if_empty(transaction, order.lot_id).await?;
    }

    let amount = format!("{} {}", standing.currency.format(standing.amount), standing.currency);
    let when = if was_paid { "after" } else { "before" };
    Ok(format!("order {} of {amount}, {when} its payout: {}", order.written_id, undoing.reason))
}

fn taking_back(order: &Order, day: Date, undoing: &Undoing) -> Adjustment {
    Adjustment {
        origin: Origin::Cancellation,
        key: order.key.clone(),
        written_id: order.written_id.clone(),
        kind: Kind::Cancellation,
        merchant_id: order.merchant_id,
        order_key: Some(order.key.clone()),
        amount: -order.standing.amount,
        commission_returned: order.standing.fee,
        day,
        reason: undoing.reason.to_owned(),
        author: undoing.author.to_owned(),
        line: None,
        horizon: order.horizon,
    }
}
