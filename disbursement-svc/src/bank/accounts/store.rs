//! The SQL for paying accounts.

use platform::{Result, page::Page};
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::{PayingAccount, WHAT};
use crate::bank::rejection::found;

macro_rules! select_accounts {
    ($rest:literal) => {
        concat!(
            "select id, sequence, account, currency, scheme, iban, account_number, bank_code, name,
                    bic, street, postcode, city, country, organisation_id, statement_account,
                    service_level, charge_bearer, batch_booking, maximum_payment
             from paying_accounts ",
            $rest
        )
    };
}

pub async fn get(db: &mut PgConnection, id: Uuid) -> Result<PayingAccount> {
    let query = sqlx::query_as(select_accounts!("where id = $1"));
    found(WHAT, id, query.bind(id).fetch_optional(db).await?)
}

/// The one account, or the one in that currency. None where there are several.
pub async fn only(db: &mut PgConnection, currency: Option<&str>) -> Result<Option<PayingAccount>> {
    let query = sqlx::query_as(select_accounts!("where $1 is null or currency = $1 limit 2"));
    let mut accounts = query.bind(currency).fetch_all(db).await?;
    Ok(accounts.pop().filter(|_| accounts.is_empty()))
}

pub async fn page(pool: &PgPool, page: &Page<i64>) -> Result<Vec<PayingAccount>> {
    let query = sqlx::query_as(select_accounts!("where sequence > $1 order by sequence limit $2"));
    Ok(query.bind(page.after.unwrap_or(0)).bind(page.fetch()).fetch_all(pool).await?)
}

/// The account that a statement means. One with no amounts has no currency.
pub async fn spelled(
    db: &mut PgConnection,
    spelling: &str,
    currency: &str,
) -> Result<Option<String>> {
    let query =
        "select account from paying_accounts where $1 = any(spellings) and $2 in ('', currency)";
    Ok(sqlx::query_scalar(query).bind(spelling).bind(currency).fetch_optional(db).await?)
}

/// Another account that a statement could not be told from this one.
pub async fn other_spelled(
    db: &mut PgConnection,
    account: &PayingAccount,
    spellings: &[String],
) -> Result<Option<Uuid>> {
    Ok(sqlx::query_scalar(
        "select id from paying_accounts where id <> $1 and currency = $2 and spellings && $3",
    )
    .bind(account.id)
    .bind(account.currency)
    .bind(spellings)
    .fetch_optional(db)
    .await?)
}

pub async fn save(
    db: &mut PgConnection,
    account: &PayingAccount,
    spellings: &[String],
) -> Result<()> {
    let settings = &account.settings;
    sqlx::query(
        "insert into paying_accounts (id, account, currency, scheme, iban, account_number,
             bank_code, name, bic, street, postcode, city, country, organisation_id,
             statement_account, service_level, charge_bearer, batch_booking, maximum_payment,
             spellings)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18,
                 $19, $20)
         on conflict (id) do update
         set name = $8, bic = $9, street = $10, postcode = $11, city = $12, country = $13,
             organisation_id = $14, statement_account = $15, service_level = $16,
             charge_bearer = $17, batch_booking = $18, maximum_payment = $19, spellings = $20",
    )
    .bind(account.id)
    .bind(&account.account)
    .bind(account.currency)
    .bind(account.scheme)
    .bind(&account.iban)
    .bind(&account.account_number)
    .bind(&account.bank_code)
    .bind(&settings.name)
    .bind(&settings.bic)
    .bind(&settings.street)
    .bind(&settings.postcode)
    .bind(&settings.city)
    .bind(&settings.country)
    .bind(&settings.organisation_id)
    .bind(&settings.statement_account)
    .bind(&settings.service_level)
    .bind(&settings.charge_bearer)
    .bind(settings.batch_booking)
    .bind(settings.maximum_payment)
    .bind(spellings)
    .execute(db)
    .await?;
    Ok(())
}
