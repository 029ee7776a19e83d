//! Refunds. One by API and a file of them take the same path.

pub mod store;

use foldhash::HashMap;
use jiff::civil::Date;
use platform::{Result, db::Sql, error::Refusal, identity::Caller, input, page::Page};
use proto::disbursement::{self as wire, RefundRow};
use sqlx::{PgConnection, PgPool};

use self::store::{Refund, Shown};
use super::{
    Outcome, checks,
    filter::Filter,
    named_orders::{self, NamedOrders},
};
use crate::{
    ids::{self, Id},
    locks::{self, Lock},
    merchants::{self, terms},
    rejection::Rejection,
};

/// Where a refund came from.
#[derive(Debug, Clone, Copy)]
pub enum Source<'a> {
    Intake(i64),
    /// Who sent it by API.
    Author(&'a str),
}

pub async fn create(
    pool: &PgPool,
    caller: &Caller,
    request: wire::CreateRefundRequest,
    today: Date,
) -> Result<wire::RefundReceipt> {
    let wire::CreateRefundRequest { id, order_id, amount, created_at } = request;
    let rows = [RefundRow { id, order_id, amount, created_at, ..RefundRow::default() }];
    let mut transaction = pool.begin().await?;
    locks::shared(&mut transaction, Lock::Corrections).await?;
    let source = Source::Author(&caller.subject);
    let orders = named_orders::lock(&mut transaction, &order_keys(&rows)).await?;
    let outcome = take(&mut transaction, &rows, orders, source, today).await?.remove(0)?;
    let refund = get(&mut transaction, caller, &rows[0].id).await?;
    transaction.commit().await?;
    Ok(wire::RefundReceipt { refund: Some(refund.into()), repeated: outcome == Outcome::Duplicate })
}

/// The refund, where the caller may know of it.
pub async fn get(connection: &mut PgConnection, caller: &Caller, id: &str) -> Result<Shown> {
    let unknown = || Rejection::UnknownRefund(id.to_owned());
    let found = store::find(connection, Id::parse("id", id).map_err(|_| unknown())?.key).await?;
    let visible = found.filter(|found| merchants::is_visible(caller, &found.merchant_reference));
    Ok(visible.ok_or_else(unknown)?)
}

pub async fn list(
    pool: &PgPool,
    filter: Filter,
    page: Page<(Date, String)>,
) -> Result<wire::RefundList> {
    let mut rows = store::page(pool, &filter, &page).await?;
    let next_cursor = page.finish(&mut rows, |row| (*row.refund.day, row.refund.key.clone()));
    Ok(wire::RefundList { data: rows.into_iter().map(Into::into).collect(), next_cursor })
}

pub fn order_keys(rows: &[RefundRow]) -> Vec<&str> {
    ids::keys(rows.iter().map(|row| row.order_id.as_str()))
}

/// Stores the rows that pass, and says what became of each. The caller holds `Lock::Corrections`.
pub async fn take(
    transaction: &mut PgConnection,
    rows: &[RefundRow],
    orders: NamedOrders,
    source: Source<'_>,
    today: Date,
) -> Result<Vec<Result<Outcome, Refusal>>> {
    let own_keys = ids::keys(rows.iter().map(|row| row.id.as_str()));
    let known = store::by_keys(transaction, &own_keys).await?;
    let mut batch = Batch { orders, known, new: Vec::new(), today };
    let outcomes = rows.iter().map(|row| batch.decide(row)).collect();
    match source {
        Source::Intake(id) => {
            // Postgres indexes them a third faster in this order.
            batch.new.sort_unstable_by(|one, other| one.order_key.cmp(&other.order_key));
            store::insert_from_file(transaction, &batch.new, id).await?;
        }
        Source::Author(author) => {
            for refund in &batch.new {
                // It can lose this race only to one that holds another order's lock.
                if !store::insert(transaction, refund, author).await? {
                    return Err(conflict(&refund.written_id, "another order".to_owned()).into());
                }
            }
        }
    }
    Ok(outcomes)
}

/// The orders and refunds that some rows name, each by its key. A row sees the rows before it.
struct Batch {
    orders: NamedOrders,
    known: HashMap<String, Refund>,
    new: Vec<Refund>,
    today: Date,
}

impl Batch {
    fn decide(&mut self, row: &RefundRow) -> Result<Outcome, Refusal> {
        let id = Id::parse("id", &row.id)?;
        let order_id = Id::parse("order_id", &row.order_id)?;
        let day = checks::created_on(&row.created_at, self.today)?;
        let known = self.known.get(id.key);
        if known.is_some_and(|known| known.order_key != order_id.key) {
            return Err(conflict(&row.id, "another order".to_owned()).into());
        }
        let Some(order) = self.orders.get_mut(order_id.key) else {
            return Err(Rejection::UnknownOrder(row.order_id.clone()).into());
        };
        if !row.merchant_reference.is_empty() && row.merchant_reference != order.merchant_reference
        {
            return Err(Rejection::OrderOfAnother(row.order_id.clone()).into());
        }
        let currency = order.standing.currency;
        terms::check_currency(&row.currencies, currency)?;
        let amount = input::positive_amount("amount", &row.amount, currency)?.minor();
        if let Some(known) = known {
            if known.amount == amount && *known.day == day {
                return Ok(Outcome::Duplicate);
            }
            let known_amount = currency.format(known.amount);
            let difference = format!("the amount {known_amount} {currency}, dated {}", known.day);
            return Err(conflict(&row.id, difference).into());
        }
        let refund = Refund {
            commission_returned: order.standing.refund(amount, day).map_err(Rejection::from)?,
            key: id.key.to_owned(),
            written_id: id.written.to_owned(),
            order_key: order.key.clone(),
            merchant_id: order.merchant_id,
            amount,
            day: Sql(day),
            line: checks::line_in_file(row.line),
            horizon: order.horizon,
        };
        self.known.insert(refund.key.clone(), refund.clone());
        self.new.push(refund);
        Ok(Outcome::Accepted)
    }
}

fn conflict(id: &str, difference: String) -> Rejection {
    Rejection::Conflict { kind: "refund", id: id.to_owned(), difference }
}

impl From<Shown> for wire::Refund {
    fn from(shown: Shown) -> Self {
        let Shown { refund, currency, reversal, .. } = shown;
        Self {
            id: refund.written_id,
            order_id: shown.order_id,
            merchant_reference: shown.merchant_reference,
            amount: currency.format(refund.amount),
            commission_returned: currency.format(refund.commission_returned),
            currency: currency.to_string(),
            created_at: refund.day.to_string(),
            disbursement_reference: shown.disbursement,
            import_id: shown.import_id,
            line: refund.line.map(i32::cast_unsigned),
            reversed: reversal.reversed_on.is_some(),
            reversed_on: reversal.reversed_on.map(|day| day.to_string()),
            reversal_reason: reversal.reversal_reason,
            reversed_by: reversal.reversed_by,
            reversal_disbursement_reference: reversal.reversal_disbursement,
        }
    }
}
