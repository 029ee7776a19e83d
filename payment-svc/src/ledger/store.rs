//! The SQL of the write path. A group takes the same few statements whatever its size.

use std::collections::BTreeSet;

use jiff::Timestamp;
use money::Currency;
use platform::{Result, copy::column, db::Sql};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection, PgPool, Postgres, Row, postgres::PgRow};
use uuid::Uuid;

use super::{
    Exchange, Instruction, Kind, Movement, Transaction,
    rules::{Balance, Books, FirstUse},
};

/// Every statement here goes by index. A plan made while a table was small would scan it for as long
/// as the plan is cached, so the planner is left no other choice. The timeouts free the locks of a
/// replica that has frozen.
const WRITER_SESSION: &str = "set plan_cache_mode = force_generic_plan; set enable_seqscan = off; \
    set enable_bitmapscan = off; set enable_hashjoin = off; set enable_mergejoin = off; \
    set lock_timeout = '7s'; set idle_in_transaction_session_timeout = '10s'; \
    set application_name = 'remit ledger writer'";

/// Keeps the routes' advisory locks apart from any others in the database.
const ROUTE_LOCKS: i32 = 1;

/// A connection that leaves the pool for good, since it has settings of its own.
pub(super) async fn connect(pool: &PgPool) -> Result<PgConnection> {
    let mut connection = pool.acquire().await?.detach();
    sqlx::Executor::execute(&mut connection, WRITER_SESSION).await?;
    Ok(connection)
}

/// For reads in index order, which stale statistics could turn into a sort of a whole history.
pub async fn begin_read_by_index(pool: &PgPool) -> Result<sqlx::Transaction<'static, Postgres>> {
    let begin = "begin read only; set local enable_seqscan = off; set local enable_sort = off";
    Ok(pool.begin_with(begin).await?)
}

/// Locks what the group can touch, and gives the balances and the earlier uses of its ids.
///
/// Every writer takes routes first and then accounts, each in one order, so none can deadlock. The
/// owner of each request id is among these locks, and so are the accounts of each quote or reversed
/// transaction. What is read under them therefore stays true until the commit.
pub(super) async fn lock_and_load<'a>(
    connection: &mut PgConnection,
    group: &[&Instruction],
    mut accounts: Vec<&str>,
) -> Result<Books<'a>> {
    let routes: BTreeSet<_> = group.iter().filter_map(|instruction| instruction.route()).collect();
    for route in routes {
        let lock = sqlx::query("select pg_advisory_xact_lock($1, $2)");
        lock.bind(ROUTE_LOCKS).bind(route as i32).execute(&mut *connection).await?;
    }
    accounts.sort_unstable();
    accounts.dedup();
    let ids: Vec<Uuid> = group.iter().map(|instruction| instruction.id).collect();
    let settles: Vec<Uuid> = group.iter().filter_map(|each| each.movement.settles).collect();
    let select = sqlx::query("select * from lock_and_load($1, $2, $3)");
    let select = select.bind(accounts).bind(ids).bind(settles).try_map(Loaded::from_row);

    let (mut balances, mut first_uses, mut settled) = (Vec::new(), Vec::new(), Vec::new());
    for loaded in select.fetch_all(connection).await? {
        match loaded {
            Loaded::Balance(balance) => balances.push(balance),
            Loaded::Used(id, first_use) => first_uses.push((id, first_use)),
            Loaded::Settled(id) => settled.push(id),
        }
    }
    let mut books = Books::new(balances);
    books.first_uses.extend(first_uses);
    books.settled.extend(settled);
    Ok(books)
}

/// A row of the SQL function `lock_and_load`.
enum Loaded {
    Balance(Balance),
    Used(Uuid, FirstUse),
    Settled(Uuid),
}

impl Loaded {
    fn from_row(row: PgRow) -> sqlx::Result<Self> {
        let at = row.try_get_unchecked::<Option<Sql<Timestamp>>, _>(4)?.map(|at| at.0);
        if let Some(number) = row.try_get_unchecked(0)? {
            return Ok(Self::Balance(Balance {
                number,
                id: row.try_get_unchecked::<String, _>(1)?.into(),
                currency: row.try_get_unchecked::<Sql<Currency>, _>(2)?.0,
                minor: row.try_get_unchecked(3)?,
                last_entry_at: at,
            }));
        }
        let id = row.try_get(5)?;
        Ok(match row.try_get(6)? {
            Some(fingerprint) => Self::Used(id, FirstUse { fingerprint, booked_at: at }),
            None => Self::Settled(id),
        })
    }
}

pub(super) async fn write(connection: &mut PgConnection, books: &Books<'_>) -> Result<()> {
    if !books.unfunded.is_empty() {
        sqlx::query(
            "insert into unfunded_requests (id, fingerprint)
             select * from unnest($1::uuid[], $2::uuid[])",
        )
        .bind(column(&books.unfunded, |instruction| instruction.id))
        .bind(column(&books.unfunded, |instruction| instruction.fingerprint))
        .execute(&mut *connection)
        .await?;
    }
    if books.transactions.is_empty() {
        return Ok(());
    }
    let balances: Vec<&Balance> = books.changed_balances().collect();
    let movements = column(&books.transactions, |(instruction, _)| &instruction.movement);
    // `unnest` in a select list walks its arrays in step, without first copying them to a table.
    sqlx::query(
        "with new_balances as (
             update accounts set balance = new.balance, last_entry_at = new.at
             from (select unnest($1::int8[]), unnest($2::int8[]), unnest($3::timestamptz[]))
                 as new (number, balance, at)
             where accounts.number = new.number
         ), new_entries as (
             insert into entries (account, at, change, balance_after, transaction_id, of_posting)
             select unnest($4::int8[]), unnest($5::timestamptz[]), unnest($6::int8[]),
                 unnest($7::int8[]), unnest($8::uuid[]), unnest($9::bool[])
         )
         insert into transactions (id, fingerprint, created_at, amount, kind, request_id, sender_id,
             recipient_id, currency, message, settles, rate, target_amount, target_currency,
             spread_amount)
         select unnest($10::uuid[]), unnest($11::uuid[]), unnest($12::timestamptz[]),
             unnest($13::int8[]), unnest($14::text[]), unnest($15::text[]), unnest($16::text[]),
             unnest($17::text[]), unnest($18::text[]), unnest($19::text[]), unnest($20::uuid[]),
             unnest($21::numeric[]), unnest($22::int8[]), unnest($23::text[]), unnest($24::int8[])",
    )
    .bind(column(&balances, |balance| balance.number))
    .bind(column(&balances, |balance| balance.minor))
    .bind(column(&balances, |balance| balance.last_entry_at.map(Sql)))
    .bind(column(&books.entries, |entry| entry.account))
    .bind(column(&books.entries, |entry| Sql(entry.at)))
    .bind(column(&books.entries, |entry| entry.change))
    .bind(column(&books.entries, |entry| entry.balance_after))
    .bind(column(&books.entries, |entry| entry.transaction_id))
    .bind(column(&books.entries, |entry| entry.of_posting))
    .bind(column(&books.transactions, |(instruction, _)| instruction.id))
    .bind(column(&books.transactions, |(instruction, _)| instruction.fingerprint))
    .bind(column(&books.transactions, |(_, at)| Sql(*at)))
    .bind(column(&movements, |movement| movement.amount))
    .bind(column(&movements, |movement| movement.kind.as_str()))
    .bind(column(&movements, |movement| movement.request_id.as_str()))
    .bind(column(&movements, |movement| movement.sender.as_str()))
    .bind(column(&movements, |movement| movement.recipient.as_str()))
    .bind(column(&movements, |movement| movement.currency.code()))
    .bind(column(&movements, |movement| movement.message.as_str()))
    .bind(column(&movements, |movement| movement.settles))
    .bind(column(&movements, |movement| movement.exchange.map(|to| to.rate)))
    .bind(column(&movements, |movement| movement.exchange.map(|to| to.amount)))
    .bind(column(&movements, |movement| movement.exchange.map(|to| to.currency.code())))
    .bind(column(&movements, |movement| movement.exchange.map(|to| to.spread)))
    .execute(connection)
    .await?;
    Ok(())
}

pub async fn find(pool: &PgPool, id: Uuid) -> Result<Option<Transaction>> {
    let select = sqlx::query_as("select * from transactions where id = $1");
    Ok(select.bind(id).fetch_optional(pool).await?)
}

impl FromRow<'_, PgRow> for Transaction {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let kind = Kind::from_stored(row.try_get("kind")?);
        let movement = Movement {
            kind: kind.ok_or_else(|| sqlx::Error::Decode("unknown kind of transaction".into()))?,
            request_id: row.try_get("request_id")?,
            sender: row.try_get::<String, _>("sender_id")?.into(),
            recipient: row.try_get::<String, _>("recipient_id")?.into(),
            amount: row.try_get("amount")?,
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            message: row.try_get("message")?,
            settles: row.try_get("settles")?,
            exchange: match row.try_get::<Option<Decimal>, _>("rate")? {
                Some(_) => Some(Exchange::from_row(row)?),
                None => None,
            },
        };
        let created_at = row.try_get::<Sql<Timestamp>, _>("created_at")?.0;
        Ok(Self { id: row.try_get("id")?, movement, created_at })
    }
}

/// Quotes and transactions have these columns alike.
impl FromRow<'_, PgRow> for Exchange {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            rate: row.try_get("rate")?,
            amount: row.try_get("target_amount")?,
            currency: row.try_get::<Sql<Currency>, _>("target_currency")?.0,
            spread: row.try_get("spread_amount")?,
        })
    }
}
