//! Decides refunds against the orders and refunds that are already known.

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::{db::Sql, error::Refusal, input};
use proto::disbursement::RefundRow;

use crate::{
    order::rules::{Id, check_currency, created_on},
    rejection::Rejection,
};

#[derive(Debug, sqlx::FromRow)]
pub struct Refundable {
    pub key: String,
    pub merchant_id: i32,
    pub currency: Sql<Currency>,
    pub day: Sql<Date>,
    /// The order's amount, less its refunds so far.
    pub remaining: i64,
    /// The order's intake, or 0.
    pub horizon: i64,
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Refund {
    pub key: String,
    pub written_id: String,
    pub order_key: String,
    pub merchant_id: i32,
    pub amount: i64,
    pub day: Sql<Date>,
    pub line: Option<i32>,
    pub horizon: i64,
}

/// The orders and refunds that a batch of rows names, each by its key.
#[derive(Debug)]
pub struct Known {
    pub orders: HashMap<String, Refundable>,
    pub refunds: HashMap<String, Refund>,
}

impl Known {
    /// The refund to store, which later rows then know of. None for a duplicate.
    pub fn decide(&mut self, row: &RefundRow, today: Date) -> Result<Option<Refund>, Refusal> {
        let id = Id::parse("id", &row.id)?;
        let order_id = Id::parse("order_id", &row.order_id)?;
        let day = created_on(&row.created_at, today)?;
        let conflict =
            |difference| Rejection::Conflict { kind: "refund", id: row.id.clone(), difference };
        let known = self.refunds.get(id.key);
        if known.is_some_and(|known| known.order_key != order_id.key) {
            return Err(conflict("another order".to_owned()).into());
        }
        let order = self.orders.get_mut(order_id.key);
        let order = order.ok_or_else(|| Rejection::UnknownOrder(row.order_id.clone()))?;
        let currency = *order.currency;
        check_currency(&row.currencies, currency)?;
        let amount = input::positive_amount("amount", &row.amount, currency)?;
        if let Some(known) = known {
            if (known.amount, *known.day) == (amount.minor(), day) {
                return Ok(None);
            }
            let (amount, day) = (currency.format(known.amount), known.day);
            return Err(conflict(format!("the amount {amount} {currency}, dated {day}")).into());
        }
        if day < *order.day {
            return Err(Rejection::RefundBeforeOrder { refund: day, order: *order.day }.into());
        }
        if amount.minor() > order.remaining {
            let left = currency.format(order.remaining);
            return Err(Rejection::RefundExceedsOrder { refund: amount, left }.into());
        }
        order.remaining -= amount.minor();
        let refund = Refund {
            key: id.key.to_owned(),
            written_id: id.written.to_owned(),
            order_key: order.key.clone(),
            merchant_id: order.merchant_id,
            amount: amount.minor(),
            day: Sql(day),
            line: (row.line > 0).then_some(row.line.cast_signed()),
            horizon: order.horizon,
        };
        self.refunds.insert(refund.key.clone(), refund.clone());
        Ok(Some(refund))
    }
}
