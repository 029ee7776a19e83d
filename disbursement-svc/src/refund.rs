//! Refunds. One by API and a file of them take the same path.

pub mod rules;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, copy::column, db::Sql, error::Refusal};
use proto::disbursement::{self as wire, RefundRow};
use sqlx::PgConnection;

use self::rules::{Known, Refund, Refundable};
use crate::{
    app::App,
    intake::Outcome,
    lock::{self, Lock},
    order::rules::Id,
    rejection::Rejection,
};

pub async fn create(
    app: &App,
    request: wire::CreateRefundRequest,
    today: Date,
) -> Result<wire::RefundReceipt> {
    let wire::CreateRefundRequest { id, order_id, amount, created_at } = request;
    let rows = [RefundRow { id, order_id, amount, created_at, ..RefundRow::default() }];
    let mut transaction = app.pool.begin().await?;
    lock::shared(&mut transaction, Lock::Refunds).await?;
    let outcome = take(&mut transaction, &rows, None, today).await?.remove(0)?;
    let refund = show(&mut transaction, Id::parse("id", &rows[0].id)?).await?;
    transaction.commit().await?;
    Ok(wire::RefundReceipt { refund: Some(refund), repeated: outcome == Outcome::Duplicate })
}

/// Stores the rows that pass, and says what became of each. The caller holds `Lock::Refunds`.
pub async fn take(
    transaction: &mut PgConnection,
    rows: &[RefundRow],
    intake_id: Option<i64>,
    today: Date,
) -> Result<Vec<Result<Outcome, Refusal>>> {
    let mut known = load(transaction, rows).await?;
    let mut new = Vec::new();
    let decide = |row| {
        let Some(refund) = known.decide(row, today)? else { return Ok(Outcome::Duplicate) };
        new.push(refund);
        Ok(Outcome::Accepted)
    };
    let outcomes = rows.iter().map(decide).collect();
    insert(transaction, &new, intake_id).await?;
    Ok(outcomes)
}

async fn load(transaction: &mut PgConnection, rows: &[RefundRow]) -> Result<Known> {
    let keys = |id: fn(&RefundRow) -> &str| -> Vec<&str> {
        rows.iter().filter_map(|row| Some(Id::parse("id", id(row)).ok()?.key)).collect()
    };
    // Refunds of one order take turns on its row. The sums are read by a later statement, whose
    // snapshot holds what the turn before committed.
    let locked: Vec<String> = sqlx::query_scalar(
        "select key from orders where key = any($1) order by key for no key update",
    )
    .bind(keys(|row| &row.order_id))
    .fetch_all(&mut *transaction)
    .await?;
    let orders: Vec<Refundable> = sqlx::query_as(
        "select key, merchant_id, day, (select currency from merchants where id = o.merchant_id),
                amount - (select coalesce(sum(amount), 0)::int8 from refunds where order_key = o.key)
                    remaining,
                (select coalesce(intake_id, 0) from lots where id = o.lot_id) horizon
         from orders o where key = any($1)",
    )
    .bind(locked)
    .fetch_all(&mut *transaction)
    .await?;
    let refunds: Vec<Refund> = sqlx::query_as("select * from refunds where key = any($1)")
        .bind(keys(|row| &row.id))
        .fetch_all(transaction)
        .await?;
    Ok(Known {
        orders: orders.into_iter().map(|order| (order.key.clone(), order)).collect(),
        refunds: refunds.into_iter().map(|refund| (refund.key.clone(), refund)).collect(),
    })
}

async fn insert(
    transaction: &mut PgConnection,
    refunds: &[Refund],
    intake_id: Option<i64>,
) -> Result<()> {
    let inserted = sqlx::query(
        "insert into refunds (key, written_id, order_key, merchant_id, amount, day, line, horizon,
                              intake_id)
         select *, $9 from unnest($1, $2, $3, $4, $5, $6, $7, $8) on conflict do nothing",
    )
    .bind(column(refunds, |refund| refund.key.as_str()))
    .bind(column(refunds, |refund| refund.written_id.as_str()))
    .bind(column(refunds, |refund| refund.order_key.as_str()))
    .bind(column(refunds, |refund| refund.merchant_id))
    .bind(column(refunds, |refund| refund.amount))
    .bind(column(refunds, |refund| refund.day))
    .bind(column(refunds, |refund| refund.line))
    .bind(column(refunds, |refund| refund.horizon.max(intake_id.unwrap_or(0))))
    .bind(intake_id)
    .execute(transaction)
    .await?;
    // Only a single refund can lose this race, and only to one that holds another order's lock.
    if let Some(lost) = refunds.get(inserted.rows_affected() as usize) {
        let (id, difference) = (lost.written_id.clone(), "another order".to_owned());
        return Err(Rejection::Conflict { kind: "refund", id, difference }.into());
    }
    Ok(())
}

#[derive(sqlx::FromRow)]
struct Shown {
    #[sqlx(flatten)]
    refund: Refund,
    order_id: String,
    merchant_reference: String,
    currency: Sql<Currency>,
    disbursement: Option<String>,
    import_id: Option<String>,
}

async fn show(transaction: &mut PgConnection, id: Id<'_>) -> Result<wire::Refund> {
    let shown: Shown = sqlx::query_as(
        "select r.*, coalesce(o.written_id, o.key) order_id, m.reference merchant_reference,
                m.currency, (select import_id from intakes where id = r.intake_id)
         from refunds r join orders o on o.key = r.order_key
              join merchants m on m.id = r.merchant_id
         where r.key = $1",
    )
    .bind(id.key)
    .fetch_one(transaction)
    .await?;
    Ok(wire::Refund {
        id: shown.refund.written_id,
        order_id: shown.order_id,
        merchant_reference: shown.merchant_reference,
        amount: shown.currency.format(shown.refund.amount),
        currency: shown.currency.to_string(),
        created_at: shown.refund.day.to_string(),
        disbursement_reference: shown.disbursement,
        import_id: shown.import_id,
        line: shown.refund.line.map(i32::cast_unsigned),
    })
}
