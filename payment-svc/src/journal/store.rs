use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{Result, copy::column, db::Sql, input::DateRange, page::Page};
use proto::payment::MonthSum;
use sqlx::{
    AssertSqlSafe, FromRow, PgConnection, PgExecutor, PgPool, PgTransaction, postgres::PgRow,
};

use super::{DatedBalance, Line, Position, codes::Code};
use crate::{
    account::{Account, AccountId},
    ledger::store::begin_read_by_index,
};

/// Balances at the end of the day `$1`. Neither way reads the history before that day.
///
/// A user's entries count for the day on which they were booked, so the last of that day has the
/// balance. Postings can be dated earlier, so an internal account is counted back from the present.
macro_rules! balances_where {
    ($condition:literal) => {
        concat!(
            "select id as account, currency, case
                 when folded_id is null then coalesce((
                     select balance_after from entries
                     where account = number and at < ($1 + 1)::timestamp at time zone 'UTC'
                     order by at desc limit 1
                 ), 0)
                 else balance - coalesce((
                     select sum(change) from internal_legs
                     where account = number and effective_date > $1
                 ), 0)
             end as balance
             from accounts where ",
            $condition
        )
    };
}

pub async fn balance_at(pool: &PgPool, account: &Account, day: Date) -> Result<DatedBalance> {
    let mut read = begin_read_by_index(pool).await?;
    let select = sqlx::query_as(balances_where!("number = $2"));
    let balance = select.bind(Sql(day)).bind(account.number).fetch_one(&mut *read).await?;
    read.commit().await?;
    Ok(balance)
}

/// Makes a query the cursor that `fetch_page` reads.
const DECLARE: &str = "declare whole no scroll cursor for ";

/// In order of account and currency. One that was opened later and has no leg by then is left out,
/// or it would change the trial balance of a closed month.
const TRIAL_BALANCE: &str = balances_where!(
    "(id, currency) > ($2, $3) and currency = coalesce($4, currency)
         and (created_at < ($1 + 1)::timestamp at time zone 'UTC'
              or (select effective_date from internal_legs
                  where account = number order by effective_date limit 1) <= $1)
     order by id, currency limit $5"
);

pub async fn trial_balance(
    pool: &PgPool,
    day: Date,
    currency: Option<Currency>,
    page: &Page<(String, String)>,
) -> Result<Vec<DatedBalance>> {
    let (after_account, after_currency) = page.after.clone().unwrap_or_default();
    let mut read = begin_read_by_index(pool).await?;
    let balances = sqlx::query_as(TRIAL_BALANCE)
        .bind(Sql(day))
        .bind(after_account)
        .bind(after_currency)
        .bind(currency.map(Sql))
        .bind(page.fetch())
        .fetch_all(&mut *read)
        .await?;
    read.commit().await?;
    Ok(balances)
}

pub async fn open_trial_balance(
    pool: PgPool,
    day: Date,
    currency: Option<Currency>,
) -> Result<PgTransaction<'static>> {
    let mut read = begin_read_by_index(&pool).await?;
    sqlx::query(AssertSqlSafe(format!("{DECLARE}{TRIAL_BALANCE}")))
        .bind(Sql(day))
        .bind("")
        .bind("")
        .bind(currency.map(Sql))
        .bind(None::<i64>)
        .execute(&mut *read)
        .await?;
    Ok(read)
}

/// The next rows of what one of the `open_` functions began. They are all of one moment.
pub async fn fetch_page<Row>(read: &mut PgConnection) -> Result<Vec<Row>>
where
    Row: for<'r> FromRow<'r, PgRow> + Send + Unpin,
{
    // Not kept as a prepared statement, since the next cursor may have other columns.
    Ok(sqlx::query_as("fetch 1000 from whole").persistent(false).fetch_all(read).await?)
}

/// Every leg of the transactions `t`, as `leg`. A user's legs follow from the transaction itself.
macro_rules! legs_of_transactions {
    () => {
        " transactions t, lateral (
             select a.id as account, a.currency, l.category, l.change
             from internal_legs l join accounts a on a.number = l.account
             where l.transaction_id = t.id and t.kind not in ('transfer', 'capture')
             union all
             select party.id, party.currency, '', party.change
             from (values
                 (t.sender_id, t.currency, -t.amount),
                 (t.recipient_id, coalesce(t.target_currency, t.currency),
                     coalesce(t.target_amount, t.amount))
             ) as party (id, currency, change)
             where t.kind not in ('posting', 'journal', 'pending', 'release', 'expiry')
                 and party.id not like 'system:%'
         ) as leg "
    };
}

pub struct Filter {
    pub days: DateRange,
    pub currency: Option<Currency>,
}

/// By day and then in order of booking, with a transaction's legs together.
pub async fn lines(pool: &PgPool, filter: &Filter, page: &Page<Position>) -> Result<Vec<Line>> {
    let after = start(filter, page);
    let mut read = begin_read_by_index(pool).await?;
    let lines = sqlx::query_as(concat!(
        "select t.effective_date as date, t.created_at as booked_at, t.id as transaction_id,
             coalesce(nullif(t.posting_kind, ''), t.kind) as kind, t.message, t.actor,
             leg.currency, leg.account, leg.category,
             greatest(-leg.change::numeric, 0) as debit, greatest(leg.change::numeric, 0) as credit
         from",
        legs_of_transactions!(),
        "where (t.effective_date, t.created_at, t.id) >= ($1, $2, $3) and t.effective_date <= $7
             and (t.effective_date, t.created_at, t.id, leg.currency, leg.account, leg.category)
                 > ($1, $2, $3, $4, $5, $6)
             and leg.currency = coalesce($8, leg.currency)
         order by t.effective_date, t.created_at, t.id, leg.currency, leg.account, leg.category
         limit $9"
    ))
    .bind(Sql(after.date))
    .bind(Sql(after.booked_at))
    .bind(after.transaction_id)
    .bind(after.currency)
    .bind(after.account)
    .bind(after.category)
    .bind(Sql(filter.days.to))
    .bind(filter.currency.map(Sql))
    .bind(page.fetch())
    .fetch_all(&mut *read)
    .await?;
    read.commit().await?;
    Ok(lines)
}

/// The legs summed by day, account and category, with all merchants as one.
const SUMMARY: &str = concat!(
    "select date, null::timestamptz as booked_at, null::uuid as transaction_id,
         'summary' as kind, '' as message, '' as actor, currency, account, category,
         sum(greatest(-change::numeric, 0)) as debit, sum(greatest(change, 0)) as credit
     from (
         select t.effective_date as date, leg.currency, leg.category, leg.change,
             case when leg.account like 'merchant:%' then 'merchant:*' else leg.account end
                 as account
         from",
    legs_of_transactions!(),
    "    where t.effective_date between $1 and $5
     ) as legs
     where (date, currency, account, category) > ($1, $2, $3, $4)
         and currency = coalesce($6, currency)
     group by date, currency, account, category
     order by date, currency, account, category
     limit $7"
);

pub async fn summary(pool: &PgPool, filter: &Filter, page: &Page<Position>) -> Result<Vec<Line>> {
    let after = start(filter, page);
    let mut read = begin_read_by_index(pool).await?;
    let lines = sqlx::query_as(SUMMARY)
        .bind(Sql(after.date))
        .bind(after.currency)
        .bind(after.account)
        .bind(after.category)
        .bind(Sql(filter.days.to))
        .bind(filter.currency.map(Sql))
        .bind(page.fetch())
        .fetch_all(&mut *read)
        .await?;
    read.commit().await?;
    Ok(lines)
}

pub async fn open_summary(pool: PgPool, filter: Filter) -> Result<PgTransaction<'static>> {
    let mut read = begin_read_by_index(&pool).await?;
    sqlx::query(AssertSqlSafe(format!("{DECLARE}{SUMMARY}")))
        .bind(Sql(filter.days.from))
        .bind("")
        .bind("")
        .bind("")
        .bind(Sql(filter.days.to))
        .bind(filter.currency.map(Sql))
        .bind(None::<i64>)
        .execute(&mut *read)
        .await?;
    Ok(read)
}

/// The cursor, or the start of the first day if that is later.
fn start(filter: &Filter, page: &Page<Position>) -> Position {
    match page.after.clone().filter(|cursor| cursor.date >= filter.days.from) {
        Some(cursor) => {
            Position { booked_at: cursor.booked_at.max(Timestamp::UNIX_EPOCH), ..cursor }
        }
        None => Position { date: filter.days.from, ..Position::default() },
    }
}

/// What admins' own entries have added to an account through a day, for each category.
pub async fn sum_entries(
    pool: &PgPool,
    account: &AccountId,
    currency: Currency,
    through: Date,
) -> Result<Vec<(String, i64)>> {
    let select = sqlx::query_as(
        "select l.category, sum(l.change)::int8
         from transactions t
         join internal_legs l on l.transaction_id = t.id
         join accounts a on a.number = l.account
         where t.kind = 'journal' and t.effective_date <= $3 and a.id = $1 and a.currency = $2
         group by l.category order by l.category",
    );
    let select = select.bind(account.as_str()).bind(currency.code()).bind(Sql(through));
    Ok(select.persistent(false).fetch_all(pool).await?)
}

pub async fn sum_by_month(
    pool: &PgPool,
    account: &AccountId,
    days: DateRange,
) -> Result<Vec<MonthSum>> {
    let select = sqlx::query_as(
        "select to_char(l.effective_date, 'YYYY-MM'), a.currency, l.category, sum(l.change)::text,
                coalesce(sum(l.change) filter (where own.id is not null), 0)::text
         from accounts a
         join internal_legs l on l.account = a.number
         left join (select id from transactions
                    where kind = 'journal' and effective_date between $2 and $3) own
             on own.id = l.transaction_id
         where a.id = $1 and l.effective_date between $2 and $3
         group by 1, 2, 3",
    );
    let select = select.bind(account.as_str()).bind(Sql(days.from)).bind(Sql(days.to));
    let rows: Vec<(String, String, String, String, String)> =
        select.persistent(false).fetch_all(pool).await?;
    let sum = |(month, currency, category, change, own_entries)| MonthSum {
        month,
        currency,
        category,
        change,
        own_entries,
    };
    Ok(rows.into_iter().map(sum).collect())
}

pub async fn codes(database: impl PgExecutor<'_>) -> Result<Vec<Code>> {
    let select = "select account, category, code from account_codes order by account, category";
    Ok(sqlx::query_as(select).fetch_all(database).await?)
}

/// Gives the codes that were there before.
pub async fn replace_codes(transaction: &mut PgConnection, new: &[Code]) -> Result<Vec<Code>> {
    // Without it, two replacements at once would leave a mix of both. Readers do not wait for it.
    sqlx::query("lock table account_codes in exclusive mode").execute(&mut *transaction).await?;
    let before = codes(&mut *transaction).await?;
    sqlx::query("delete from account_codes").execute(&mut *transaction).await?;
    sqlx::query(
        "insert into account_codes (account, category, code)
         select unnest($1::text[]), unnest($2::text[]), unnest($3::text[])",
    )
    .bind(column(new, |code| code.account.as_str()))
    .bind(column(new, |code| code.category.as_str()))
    .bind(column(new, |code| code.code.as_str()))
    .execute(transaction)
    .await?;
    Ok(before)
}
