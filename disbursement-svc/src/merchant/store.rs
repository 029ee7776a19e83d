//! The SQL for merchants.

use platform::{Result, copy::column, db::Sql, page::Page};
use sqlx::{PgConnection, PgExecutor};

use super::{
    Merchant,
    terms::{self, Terms},
};

macro_rules! merchants {
    ($rest:literal) => {
        concat!(
            "select m.*, (select import_id from intakes where id = m.intake_id) import_id
             from merchants m ",
            $rest
        )
    };
}

pub async fn by_keys(database: impl PgExecutor<'_>, keys: &[String]) -> Result<Vec<Merchant>> {
    Ok(sqlx::query_as(merchants!("where key = any($1)")).bind(keys).fetch_all(database).await?)
}

/// In id order, as every other locker of several merchants, so that none deadlocks.
pub async fn lock(transaction: &mut PgConnection, ids: &[i32]) -> Result<Vec<Merchant>> {
    let query = sqlx::query_as(merchants!("where id = any($1) order by id for no key update"));
    Ok(query.bind(ids).fetch_all(transaction).await?)
}

pub async fn lock_all(transaction: &mut PgConnection) -> Result<()> {
    sqlx::query(
        "select count(*) from (select from merchants order by id for no key update) locked",
    )
    .execute(transaction)
    .await?;
    Ok(())
}

#[derive(Debug, Default)]
pub struct Filter<'a> {
    pub id: Option<i32>,
    /// Text that the reference, name or email holds.
    pub search: Option<&'a str>,
    pub on_hold: Option<bool>,
}

pub async fn page(
    database: impl PgExecutor<'_>,
    filter: &Filter<'_>,
    page: &Page<i32>,
) -> Result<Vec<Merchant>> {
    Ok(sqlx::query_as(merchants!(
        "where id > $1 and ($3 is null or id = $3) and ($4 is null or on_hold = $4)
           and ($5 is null or strpos(key, $5) > 0
                or strpos(lower(concat_ws(' ', name, email)), $5) > 0)
         order by id limit $2"
    ))
    .bind(page.after.unwrap_or(0))
    .bind(page.fetch())
    .bind(filter.id)
    .bind(filter.on_hold)
    .bind(filter.search.map(str::to_lowercase))
    .fetch_all(database)
    .await?)
}

/// Terms to store, with the line of the file that they came from.
pub type Change = (Terms, Option<i32>);

/// Adds merchants, and with `replace` gives those that exist these terms. Says how many it wrote.
pub async fn save(
    transaction: &mut PgConnection,
    changes: &[Change],
    intake_id: Option<i64>,
    replace: bool,
) -> Result<u64> {
    let keys = column(changes, |(terms, _)| terms.reference.to_lowercase());
    let saved = sqlx::query(
        "insert into merchants as m (key, code, reference, external_id, email, live_on, frequency,
             minimum_monthly_fee, minimum_fee_mode, currency, name, iban, bic, line, intake_id)
         select *, $15 from unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
         on conflict (key) do update
         set external_id = excluded.external_id, email = excluded.email, live_on = excluded.live_on,
             frequency = excluded.frequency, minimum_monthly_fee = excluded.minimum_monthly_fee,
             minimum_fee_mode = excluded.minimum_fee_mode, currency = excluded.currency,
             name = excluded.name, iban = excluded.iban, bic = excluded.bic,
             line = coalesce(excluded.line, m.line),
             intake_id = coalesce(excluded.intake_id, m.intake_id)
         where $16",
    )
    .bind(&keys)
    .bind(column(&keys, |key| terms::code(key)))
    .bind(column(changes, |(terms, _)| terms.reference.as_str()))
    .bind(column(changes, |(terms, _)| terms.external_id.as_str()))
    .bind(column(changes, |(terms, _)| terms.email.as_str()))
    .bind(column(changes, |(terms, _)| Sql(terms.live_on)))
    .bind(column(changes, |(terms, _)| terms.frequency.as_str()))
    .bind(column(changes, |(terms, _)| terms.minimum_monthly_fee))
    .bind(column(changes, |(terms, _)| terms.minimum_fee_mode.as_str()))
    .bind(column(changes, |(terms, _)| terms.currency.code()))
    .bind(column(changes, |(terms, _)| terms.bank.name.as_deref()))
    .bind(column(changes, |(terms, _)| terms.bank.iban.as_deref()))
    .bind(column(changes, |(terms, _)| terms.bank.bic.as_deref()))
    .bind(column(changes, |&(_, line)| line))
    .bind(intake_id)
    .bind(replace)
    .execute(transaction)
    .await?;
    Ok(saved.rows_affected())
}

/// Whether anything is stored in the merchant's currency.
pub async fn has_amounts(transaction: &mut PgConnection, id: i32) -> Result<bool> {
    Ok(sqlx::query_scalar(
        "select exists (select from lots where merchant_id = $1)
             or exists (select from plans where merchant_id = $1)
             or exists (select from merchant_months where merchant_id = $1 and minimum > 0)",
    )
    .bind(id)
    .fetch_one(transaction)
    .await?)
}

pub async fn set_hold(
    transaction: &mut PgConnection,
    id: i32,
    on_hold: bool,
    reason: Option<&str>,
) -> Result<()> {
    sqlx::query("update merchants set on_hold = $2, hold_reason = $3 where id = $1")
        .bind(id)
        .bind(on_hold)
        .bind(reason)
        .execute(transaction)
        .await?;
    Ok(())
}

/// Makes the merchant's returned disbursements pending. The caller holds the merchant's lock, as
/// does a return, so none is returned meanwhile and left behind.
pub async fn release_returned(transaction: &mut PgConnection, code: &str) -> Result<()> {
    sqlx::query(
        "update disbursements set status = 'pending'
         where reference between $1 || '0' and $1 || '9' and status = 'returned'",
    )
    .bind(code)
    .execute(transaction)
    .await?;
    Ok(())
}
