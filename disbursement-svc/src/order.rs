//! Single orders, as the API takes and shows them. Files of them are in `intake`.

pub mod rules;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, identity::Caller, input};
use proto::disbursement as wire;
use sqlx::PgConnection;

use self::rules::{Content, Id};
use crate::{
    app::App,
    calendar,
    lock::{self, Lock},
    lot::lines::Line,
    merchant,
    plan::{self, pricing::Plan, store::Plans},
    rejection::Rejection,
};

#[derive(sqlx::FromRow)]
struct Stored {
    id: String,
    #[sqlx(flatten)]
    content: Content,
    merchant_reference: String,
    currency: Sql<Currency>,
    fee: Option<i64>,
    plan_id: i32,
    refunded: i64,
    disbursement: Option<String>,
    import_id: Option<String>,
    line: Option<i32>,
}

pub async fn create(
    app: &App,
    request: wire::CreateOrderRequest,
    today: Date,
) -> Result<wire::OrderReceipt> {
    let id = Id::parse("id", &request.id)?;
    let day = rules::created_on(&request.created_at, today)?;
    let given = request.currency.map(|code| input::currency("currency", &code)).transpose()?;

    let mut transaction = app.pool.begin().await?;
    // The merchant's currency and plans stay as they are until the commit.
    lock::shared(&mut transaction, Lock::Terms).await?;
    let merchant = merchant::get(&mut *transaction, &request.merchant_reference).await?;
    let currency = merchant.terms.currency;
    rules::check_currency(given.map_or("", Currency::code), currency)?;
    let amount = input::positive_amount("amount", &request.amount, currency)?.minor();
    let prices = plan::store::price_list(&mut *transaction, &[merchant.id]).await?;
    let plan = prices.in_force(merchant.id, currency, day)?;

    let content = Content { merchant_id: merchant.id, unix_day: calendar::unix_day(day), amount };
    let inserted = insert(&mut transaction, id, content, plan).await?;
    let stored = find(&mut transaction, id).await?;
    content.check_same(stored.content, id.written, currency)?;
    let order = show(&mut transaction, stored).await?;
    transaction.commit().await?;
    Ok(wire::OrderReceipt { order: Some(order), repeated: !inserted })
}

pub async fn get(app: &App, caller: &Caller, id: &str) -> Result<wire::Order> {
    let unknown = || Rejection::UnknownOrder(id.to_owned());
    let id = Id::parse("id", id).map_err(|_| unknown())?;
    let mut connection = app.pool.acquire().await?;
    let stored = find(&mut connection, id).await?;
    if !merchant::is_visible(caller, &stored.merchant_reference) {
        return Err(unknown().into());
    }
    show(&mut connection, stored).await
}

/// Stores the order in a lot of its own, unless its id is taken. An id that a file is storing just
/// now makes this wait for that file.
async fn insert(
    transaction: &mut PgConnection,
    id: Id<'_>,
    content: Content,
    plan: &Plan,
) -> Result<bool> {
    let fee = plan.order_fee(content.amount);
    let mut lines = Vec::new();
    Line { id: id.written, amount: content.amount, fee: fee.unwrap_or(0) }.append_to(&mut lines);
    let inserted = sqlx::query(
        "with new as (
             insert into orders (key, written_id, merchant_id, day, amount, fee, lot_id)
             values ($1, $2, $3, $4, $5, $6, nextval('lot_id_blocks'))
             on conflict do nothing returning *
         ), lot as (
             insert into lots (id, merchant_id, day, plan_id, order_count, gross, fees)
             select lot_id, merchant_id, day, $7, 1, amount, coalesce(fee, 0) from new
         ), lines as (
             insert into lot_lines (lot_id, lines) select lot_id, $8 from new
         )
         insert into unpaid_lots (merchant_id, lot_id) select merchant_id, lot_id from new",
    )
    .bind(id.key)
    .bind(id.unless_key())
    .bind(content.merchant_id)
    .bind(Sql(calendar::from_unix_day(content.unix_day)))
    .bind(content.amount)
    .bind(fee)
    .bind(plan.id)
    .bind(lines)
    .execute(transaction)
    .await?;
    Ok(inserted.rows_affected() == 1)
}

async fn find(connection: &mut PgConnection, id: Id<'_>) -> Result<Stored> {
    let found = sqlx::query_as(
        "select coalesce(o.written_id, o.key) id, o.merchant_id, o.day - '1970-01-01'::date unix_day,
                o.amount, o.fee, o.line, m.reference merchant_reference, m.currency, l.plan_id,
                (select coalesce(sum(amount), 0)::int8 from refunds where order_key = o.key) refunded,
                (select disbursement from paid_lots where lot_id = l.id),
                (select import_id from intakes where id = l.intake_id)
         from orders o join lots l on l.id = o.lot_id join merchants m on m.id = o.merchant_id
         where o.key = $1",
    )
    .bind(id.key)
    .fetch_optional(connection)
    .await?;
    Ok(found.ok_or_else(|| Rejection::UnknownOrder(id.written.to_owned()))?)
}

async fn show(connection: &mut PgConnection, stored: Stored) -> Result<wire::Order> {
    let Stored { content, currency, plan_id, .. } = stored;
    let rate = Plans::load(connection, [plan_id]).await?.get(plan_id)?.order_rate(content.amount);
    Ok(wire::Order {
        id: stored.id,
        merchant_reference: stored.merchant_reference,
        amount: currency.format(content.amount),
        currency: currency.to_string(),
        created_at: calendar::from_unix_day(content.unix_day).to_string(),
        fee: stored.fee.map(|fee| currency.format(fee)),
        rate: rate.map(|rate| rate.to_string()),
        refunded: currency.format(stored.refunded),
        disbursement_reference: stored.disbursement,
        import_id: stored.import_id,
        line: stored.line.map(i32::cast_unsigned),
    })
}
