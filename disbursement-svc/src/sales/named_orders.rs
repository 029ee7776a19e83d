//! The orders that refunds and adjustments name, with no more than it takes to judge those.

mod store;

use foldhash::{HashMap, HashMapExt, HashSet};
use platform::{Result, copy::column};
use rules::correction::Standing;
use sqlx::PgConnection;

use super::orders;

pub struct NamedOrder {
    pub key: String,
    pub merchant_id: i32,
    pub merchant_reference: String,
    pub standing: Standing,
    /// Its intake, or 0 where it came by API.
    pub horizon: i64,
}

/// By their keys.
pub type NamedOrders = HashMap<String, NamedOrder>;

/// For a caller that shares `Lock::Corrections`, and so takes turns on the orders' rows.
pub async fn lock(transaction: &mut PgConnection, keys: &[&str]) -> Result<NamedOrders> {
    let locked = orders::store::lock_rows(transaction, keys).await?;
    load(transaction, &column(&locked, String::as_str)).await
}

/// For a file, which holds `Lock::Corrections` alone. A lot is read once for all its orders.
pub async fn load(transaction: &mut PgConnection, keys: &[&str]) -> Result<NamedOrders> {
    let found = store::orders(transaction, keys).await?;
    if found.is_empty() {
        return Ok(NamedOrders::new());
    }
    let lot_ids: HashSet<i64> = found.iter().map(|order| order.lot_id).collect();
    let lots = store::lots(transaction, &Vec::from_iter(lot_ids)).await?;
    let mut named = NamedOrders::with_capacity(found.len());
    for order in found {
        let Some(lot) = lots.get(&order.lot_id) else { continue };
        let standing = Standing {
            day: *order.day,
            currency: lot.currency,
            amount: order.amount,
            fee: order.fee,
            on_refund: lot.on_refund,
            refunded: 0,
            charged_back: 0,
            commission_returned: 0,
            cancelled: false,
        };
        let one = NamedOrder {
            key: order.key.clone(),
            merchant_id: lot.merchant_id,
            merchant_reference: lot.merchant_reference.clone(),
            standing,
            horizon: lot.horizon,
        };
        named.insert(order.key, one);
    }
    for earlier in store::corrections(transaction, keys).await? {
        let Some(NamedOrder { standing, .. }) = named.get_mut(&earlier.order_key) else { continue };
        standing.refunded = earlier.refunded;
        standing.charged_back = earlier.charged_back;
        standing.commission_returned = earlier.commission_returned;
        standing.cancelled = earlier.cancelled;
    }
    Ok(named)
}
