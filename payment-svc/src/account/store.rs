use std::collections::BTreeSet;

use money::Currency;
use platform::{Result, db::Sql, input, page::Page};
use sqlx::{PgConnection, PgPool};

use super::{Account, AccountId, MAX_INTERNAL_ID_CHARS, is_reserved};
use crate::rejection::Rejection;

/// A user's new account. None if the id is taken.
pub async fn create(
    connection: &mut PgConnection,
    id: &AccountId,
    currency: Currency,
) -> Result<Option<Account>> {
    let insert = sqlx::query_as(
        "insert into accounts (id, currency) values ($1, $2) on conflict do nothing
         returning number, id, currency, balance, held, created_at",
    );
    Ok(insert.bind(id.as_str()).bind(currency.code()).fetch_optional(connection).await?)
}

/// Opens `system:` and `merchant:` accounts. They are inserted in order, so two replicas that open
/// the same ones cannot wait for each other.
pub async fn open_internal(
    connection: &mut PgConnection,
    accounts: &BTreeSet<(&AccountId, Currency)>,
) -> Result<()> {
    let ids: Vec<&str> = accounts.iter().map(|(id, _)| id.as_str()).collect();
    let folded: Vec<String> = ids.iter().map(|id| id.to_lowercase()).collect();
    let currencies: Vec<&str> = accounts.iter().map(|(_, currency)| currency.code()).collect();
    sqlx::query(
        "insert into accounts (id, folded_id, currency)
         select unnest($1::text[]), unnest($2::text[]), unnest($3::text[]) on conflict do nothing",
    )
    .bind(ids)
    .bind(folded)
    .bind(currencies)
    .execute(connection)
    .await?;
    Ok(())
}

pub async fn of_user(pool: &PgPool, id: &AccountId) -> Result<Account> {
    find(pool, id.as_str(), None).await
}

/// Any account, by an id that has not been checked. Case is ignored in a merchant's reference, unless
/// an account is spelled exactly so.
pub async fn find(pool: &PgPool, id: &str, currency: Option<Currency>) -> Result<Account> {
    let unknown = || Rejection::UnknownAccount(id.to_owned());
    input::id("id", id, MAX_INTERNAL_ID_CHARS).map_err(|_| unknown())?;
    let mut found: Vec<Account> = sqlx::query_as(
        "select number, id, currency, balance, held, created_at from accounts
         where (id = $1 or folded_id = $2) and currency = coalesce($3, currency)",
    )
    .bind(id)
    .bind(is_reserved(id).then(|| id.to_lowercase()))
    .bind(currency.map(Sql))
    .fetch_all(pool)
    .await?;
    if found.iter().any(|account| account.id.as_str() == id) {
        found.retain(|account| account.id.as_str() == id);
    }
    let account = found.pop().ok_or_else(unknown)?;
    if !found.is_empty() {
        return Err(Rejection::CurrencyNeeded(account.id).into());
    }
    Ok(account)
}

pub async fn list(pool: &PgPool, page: &Page<i64>) -> Result<Vec<Account>> {
    let select = sqlx::query_as(
        "select number, id, currency, balance, held, created_at from accounts
         where number > $1 order by number limit $2",
    );
    Ok(select.bind(page.after.unwrap_or(0)).bind(page.fetch()).fetch_all(pool).await?)
}
