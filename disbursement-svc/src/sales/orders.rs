//! Single orders, as the API takes and shows them. Files of them are in `intake`.

pub mod store;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, copy::column, identity::Caller, input, page::Page};
use proto::disbursement as wire;
use rules::calendar;
use sqlx::{PgConnection, PgPool};

use self::store::Order;
use super::{
    checks::{self, Content},
    filter::Filter,
    lots::{self, Place},
    payout_limit::PayoutLimits,
};
use crate::{
    database,
    ids::Id,
    locks::{self, Lock},
    merchants::{self, terms::check_currency},
    plans::{self, Plans},
    rejection::Rejection,
};

pub async fn create(
    pool: &PgPool,
    caller: &Caller,
    request: wire::CreateOrderRequest,
    today: Date,
) -> Result<wire::OrderReceipt> {
    let id = Id::parse("id", &request.id)?;
    let day = checks::created_on(&request.created_at, today)?;
    let given = request.currency.map(|code| input::currency("currency", &code)).transpose()?;

    let mut transaction = pool.begin().await?;
    // The merchant's currency and plans stay as they are until the commit.
    locks::shared(&mut transaction, Lock::Contracts).await?;
    let merchant = merchants::get(&mut *transaction, &request.merchant_reference).await?;
    let currency = merchant.terms.currency;
    check_currency(given.map_or("", Currency::code), currency)?;
    let amount = input::positive_amount("amount", &request.amount, currency)?.minor();
    let prices = plans::store::price_list(&mut *transaction, &[merchant.id]).await?;
    let plan = plans::in_force(&prices, merchant.id, currency, day)?;

    let content = Content { merchant_id: merchant.id, unix_day: calendar::unix_day(day), amount };
    let mut limits = PayoutLimits::for_order(&mut transaction, merchant.id, amount).await?;
    // A file may be storing the same id.
    locks::give_way_soon(&mut transaction).await?;
    let is_new = store::insert(&mut transaction, id, content, plan, &caller.subject).await?;
    locks::wait_again(&mut transaction).await?;
    if is_new {
        checks::check_not_ended(day, merchant.terms.contract.ends_on)?;
        limits.take(merchant.id, day, amount)?;
    }
    let stored = find(&mut transaction, id).await?;
    content.check_same(stored.content(), id.written, currency)?;
    let order = show(&mut transaction, vec![stored]).await?.pop();
    transaction.commit().await?;
    Ok(wire::OrderReceipt { order, repeated: !is_new })
}

pub async fn get(connection: &mut PgConnection, caller: &Caller, id: &str) -> Result<wire::Order> {
    let unknown = || Rejection::UnknownOrder(id.to_owned());
    let stored = find(connection, Id::parse("id", id).map_err(|_| unknown())?).await?;
    if !merchants::is_visible(caller, &stored.merchant_reference) {
        return Err(unknown().into());
    }
    Ok(show(connection, vec![stored]).await?.remove(0))
}

pub async fn list(pool: &PgPool, filter: Filter, page: Page<Place>) -> Result<wire::OrderList> {
    let mut snapshot = database::begin_snapshot(pool).await?;
    if let Some(key) = &filter.order_key {
        let mut found = store::by_keys(&mut snapshot, &[key]).await?;
        found.retain(|order| passes(order, &filter));
        return Ok(wire::OrderList { data: show(&mut snapshot, found).await?, next_cursor: None });
    }
    let lots = lots::store::page(&mut snapshot, &filter, page.after, page.fetch()).await?;
    let mut listed = lots::unpack_all(&lots)?;
    if filter.newest_first {
        listed.reverse();
        listed.retain(|order| page.after.is_none_or(|after| order.place < after));
    } else {
        listed.retain(|order| page.after.is_none_or(|after| order.place > after));
    }
    let next_cursor = page.finish(&mut listed, |order| order.place);
    let keys = column(&listed, |order| Id::stored(order.line.id).key);
    let found = store::by_keys(&mut snapshot, &keys).await?;
    Ok(wire::OrderList { data: show(&mut snapshot, found).await?, next_cursor })
}

/// The keys of the orders that have one of these amounts, among about the latest `among`.
pub async fn latest_of_amounts(
    connection: &mut PgConnection,
    merchant_id: Option<i32>,
    amounts: &[i64],
    among: i64,
) -> Result<Vec<String>> {
    let dates = input::DateRange::parse(None, None)?;
    let latest = Filter { merchant_id, dates, unpaid: None, order_key: None, newest_first: true };
    let lots = lots::store::page(connection, &latest, None, among).await?;
    let mut orders = lots::unpack_all(&lots)?;
    orders.retain(|order| amounts.contains(&order.line.amount));
    Ok(column(&orders, |order| Id::stored(order.line.id).key.to_owned()))
}

fn passes(order: &Order, filter: &Filter) -> bool {
    let is_paid = order.disbursement.is_some();
    let is_waiting = !is_paid && !order.standing.cancelled;
    filter.merchant_id.is_none_or(|id| id == order.merchant_id)
        && (filter.dates.from..=filter.dates.to).contains(&order.standing.day)
        && filter.unpaid.is_none_or(|unpaid| if unpaid { is_waiting } else { is_paid })
}

async fn find(connection: &mut PgConnection, id: Id<'_>) -> Result<Order> {
    let found = store::by_keys(connection, &[id.key]).await?.pop();
    Ok(found.ok_or_else(|| Rejection::UnknownOrder(id.written.to_owned()))?)
}

async fn show(connection: &mut PgConnection, orders: Vec<Order>) -> Result<Vec<wire::Order>> {
    let plans = Plans::load(connection, column(&orders, |order| order.plan_id)).await?;
    orders.into_iter().map(|order| to_wire(order, &plans)).collect()
}

fn to_wire(order: Order, plans: &Plans) -> Result<wire::Order> {
    let standing = order.standing;
    let currency = standing.currency;
    let commission = plans.get(order.plan_id)?.prices.order_commission(standing.amount);
    Ok(wire::Order {
        id: order.written_id,
        merchant_reference: order.merchant_reference,
        amount: currency.format(standing.amount),
        currency: currency.to_string(),
        created_at: standing.day.to_string(),
        fee: commission.map(|_| currency.format(standing.fee)),
        rate: commission.map(|commission| commission.tier.rate.to_string()),
        refunded: currency.format(standing.refunded),
        charged_back: currency.format(standing.charged_back),
        commission_returned: currency.format(standing.commission_returned),
        disbursement_reference: order.disbursement,
        import_id: order.import_id,
        line: order.line.map(i32::cast_unsigned),
        cancelled: standing.cancelled,
        cancelled_on: order.cancelled_on.map(|day| day.to_string()),
        cancellation_reason: order.cancellation_reason,
        cancelled_by: order.cancelled_by,
    })
}
