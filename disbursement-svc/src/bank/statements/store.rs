//! The SQL for statements.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, page::Page};
use sqlx::{AssertSqlSafe, FromRow, PgConnection, PgPool};
use uuid::Uuid;

use super::{Statement, WHAT};
use crate::{
    bank::{accounts::PayingAccount, entries::arrival::Source, rejection::found},
    database::direction,
};

/// Of `bank_statements s`. There is a gap where an earlier statement closed before this one opened,
/// and none since then either closes at its opening or overlaps it from the same opening.
const COLUMNS: &str = "
    s.id, s.name, s.format, s.import_id, s.written_account, s.currency, s.opening, s.closing,
    s.closing_on, s.entries, s.credits, s.debits, s.balanced, s.accepted_by,
    not exists (select from own_accounts o
                where o.account = s.account and s.currency in ('', o.currency)) is_foreign,
    (select id from paying_accounts a where (a.account, a.currency) = (s.account, s.currency))
        paying_account_id,
    coalesce((
        select last.closing_on <= s.opening_on and not exists (
            select from bank_statements other
            where (other.account, other.currency) = (s.account, s.currency) and other.id <> s.id
              and other.is_trusted and other.closing_on between last.closing_on and s.closing_on
              and s.opening in (other.opening, other.closing))
        from bank_statements last
        where (last.account, last.currency) = (s.account, s.currency) and last.is_trusted
          and (last.closing_on, last.sequence) < (s.closing_on, s.sequence)
        order by last.closing_on desc, last.sequence desc limit 1), false) has_gap";

pub async fn get(db: &mut PgConnection, id: Uuid) -> Result<Statement> {
    let query = AssertSqlSafe(format!("select {COLUMNS} from bank_statements s where id = $1"));
    found(WHAT, id, sqlx::query_as(query).bind(id).fetch_optional(db).await?)
}

pub struct Filter<'a> {
    pub import_id: Option<&'a str>,
    /// As it was typed, and its spelling.
    pub account: Option<(&'a str, String)>,
    pub newest_first: bool,
}

#[derive(FromRow)]
pub struct Listed {
    pub sequence: i64,
    #[sqlx(flatten)]
    pub statement: Statement,
}

/// An import lists all of its statements, also those that an earlier one brought.
pub async fn page(pool: &PgPool, filter: Filter<'_>, page: &Page<i64>) -> Result<Vec<Listed>> {
    let (beyond, order) = direction(filter.newest_first);
    let (typed, spelling) = filter.account.unzip();
    Ok(sqlx::query_as(AssertSqlSafe(format!(
        "select i.sequence, {COLUMNS}
         from imported_statements i join bank_statements s on s.id = i.statement_id
         where ($1 is null or i.sequence {beyond} $1)
           and case when $3 is null then not i.is_repeat else i.import_id = $3 end
           and ($4 is null or s.written_account = $4 or s.account = $5
                or s.account in (select account from paying_accounts where $5 = any(spellings)))
         order by i.sequence {order} limit $2"
    )))
    .bind(page.after)
    .bind(page.fetch())
    .bind(filter.import_id)
    .bind(typed)
    .bind(spelling)
    .fetch_all(pool)
    .await?)
}

pub async fn find(
    db: &mut PgConnection,
    fingerprint: &[u8],
    account: &str,
) -> Result<Option<Uuid>> {
    let query = sqlx::query_scalar(
        "select id from bank_statements where fingerprint = $1 and account = $2",
    );
    Ok(query.bind(fingerprint).bind(account).fetch_optional(db).await?)
}

pub async fn insert(
    db: &mut PgConnection,
    source: &Source<'_>,
    sent: &bank_formats::Statement,
    fingerprint: &[u8],
    import_id: &str,
    entries: usize,
) -> Result<()> {
    sqlx::query(
        "insert into bank_statements (id, fingerprint, name, format, import_id, written_account,
             account, currency, opening, opening_on, closing, closing_on, entries, credits, debits,
             balanced)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)",
    )
    .bind(source.statement_id)
    .bind(fingerprint)
    .bind(&sent.id)
    .bind(sent.format.name())
    .bind(import_id)
    .bind(&sent.account)
    .bind(source.account)
    .bind(&sent.currency)
    .bind(sent.opening.map(|balance| balance.amount))
    .bind(sent.opening.map(|balance| Sql(balance.date)))
    .bind(sent.closing.map(|balance| balance.amount))
    .bind(sent.closing.map(|balance| Sql(balance.date)))
    .bind(entries as i64)
    .bind(sent.credits)
    .bind(sent.debits)
    .bind(sent.balanced())
    .execute(db)
    .await?;
    Ok(())
}

pub async fn note_import(
    db: &mut PgConnection,
    import_id: &str,
    id: Uuid,
    is_repeat: bool,
) -> Result<()> {
    let query = sqlx::query(
        "insert into imported_statements (import_id, statement_id, is_repeat) values ($1, $2, $3)",
    );
    query.bind(import_id).bind(id).bind(is_repeat).execute(db).await?;
    Ok(())
}

/// Says whether it was waiting for that.
pub async fn accept(db: &mut PgConnection, id: Uuid, by: &str) -> Result<bool> {
    let query =
        sqlx::query("update bank_statements set accepted_by = $2 where id = $1 and not is_trusted");
    Ok(query.bind(id).bind(by).execute(db).await?.rows_affected() == 1)
}

/// Gives a paying account the statements that came before it was known under that spelling. Not
/// if it has some already, since the two sets may show the same bookings.
pub async fn adopt(
    db: &mut PgConnection,
    account: &PayingAccount,
    spellings: &[String],
) -> Result<()> {
    sqlx::query(
        "with foreign_account as (
             select min(account) account from bank_statements
             where account = any($3) and currency = $2
             having not bool_or(account = $1)
         ), statements as (
             update bank_statements set account = $1
             where account = (select account from foreign_account) and currency = $2
         ), entries as (
             update bank_entries set account = $1
             where account = (select account from foreign_account) and currency = $2
         )
         update bank_payments set account = $1
         where account = (select account from foreign_account) and currency = $2",
    )
    .bind(&account.account)
    .bind(account.currency)
    .bind(spellings)
    .execute(db)
    .await?;
    Ok(())
}

#[derive(FromRow)]
pub struct Closing {
    pub amount: i64,
    pub day: Sql<Date>,
}

/// Of several on one day, the last is one that no other goes on from, and then the longest.
pub async fn last_closing(
    db: &mut PgConnection,
    account: &str,
    currency: Currency,
    as_of: Date,
) -> Result<Option<Closing>> {
    Ok(sqlx::query_as(
        "with latest as (
             select opening, closing, closing_on, entries, sequence from bank_statements
             where account = $1 and currency = $2 and is_trusted and closing_on <= $3
             order by closing_on desc fetch first row with ties
         )
         select closing amount, closing_on as day from latest s
         order by exists (select from latest next
                          where next.opening = s.closing and next.opening is distinct from s.opening),
                  entries desc, sequence desc
         limit 1",
    )
    .bind(account)
    .bind(Sql(currency))
    .bind(Sql(as_of))
    .fetch_optional(db)
    .await?)
}
