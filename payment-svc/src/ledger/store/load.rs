//! Reads what the writer needs to decide a group.

use std::collections::BTreeSet;

use jiff::Timestamp;
use money::Currency;
use platform::{Result, db::Sql};
use sqlx::{PgConnection, Row, postgres::PgRow};
use uuid::Uuid;

use crate::ledger::{
    Instruction, Kind,
    balance::{Balance, Funds},
    dating::ClosedThrough,
    instruction::Route,
    rules::{Books, FirstUse},
};

/// Keeps the routes' advisory locks apart from any others in the database.
const ROUTE_LOCKS: i32 = 1;

pub(super) async fn lock_route(connection: &mut PgConnection, route: Route) -> Result<()> {
    let lock = sqlx::query("select pg_advisory_xact_lock($1, $2)");
    lock.bind(ROUTE_LOCKS).bind(route as i32).execute(connection).await?;
    Ok(())
}

/// The accounts as they are now. Nothing keeps them so.
pub async fn load(connection: &mut PgConnection, accounts: &[&str]) -> Result<Vec<Balance>> {
    let select = sqlx::query(
        "select number, id as account, currency, balance, held, last_entry_at as at
         from accounts where id = any($1)",
    );
    Ok(select.bind(accounts).try_map(|row: PgRow| balance(&row)).fetch_all(connection).await?)
}

/// Locks what the group can touch, and gives the balances and the earlier uses of its ids.
///
/// Every writer takes routes first and then accounts, each in one order, so none can deadlock. The
/// owner of each request id is among these locks, and so are the accounts of whatever the group
/// settles. What is read under them therefore stays true until the commit.
pub async fn lock_and_load<'a>(
    connection: &mut PgConnection,
    group: &[&Instruction],
    accounts: &[&str],
) -> Result<Books<'a>> {
    let routes: BTreeSet<_> = group.iter().filter_map(|instruction| instruction.route()).collect();
    for route in routes {
        lock_route(connection, route).await?;
    }
    let mut closed = None;
    if group.iter().any(|instruction| instruction.posting.is_some()) {
        closed = super::closed_through(&mut *connection).await?;
    }
    let ids: Vec<Uuid> = group.iter().map(|instruction| instruction.id).collect();
    let settles: Vec<Uuid> = group.iter().filter_map(|each| each.movement.settles).collect();
    let rows = sqlx::query(
        "select number, account, currency, balance, held, at, id, fingerprint, settled_by
         from lock_and_load($1, $2, $3)",
    )
    .bind(accounts)
    .bind(ids)
    .bind(settles)
    .try_map(Loaded::from_row)
    .fetch_all(connection)
    .await?;

    let mut balances = Vec::new();
    let mut first_uses = Vec::new();
    let mut settled = Vec::new();
    for row in rows {
        match row {
            Loaded::Balance(balance) => balances.push(balance),
            Loaded::Used(id, first_use) => first_uses.push((id, first_use)),
            Loaded::Settled(id, by) => settled.push((id, by)),
        }
    }
    let mut books = Books::new(balances);
    books.closed = ClosedThrough(closed);
    books.first_uses.extend(first_uses);
    books.settled.extend(settled);
    Ok(books)
}

/// A row of the SQL function `lock_and_load`.
enum Loaded {
    Balance(Balance),
    Used(Uuid, FirstUse),
    Settled(Uuid, Kind),
}

impl Loaded {
    fn from_row(row: PgRow) -> sqlx::Result<Self> {
        let Some(id) = row.try_get("id")? else {
            return Ok(Self::Balance(balance(&row)?));
        };
        if let Some(fingerprint) = row.try_get("fingerprint")? {
            return Ok(Self::Used(id, FirstUse { fingerprint, booked_at: time(&row)? }));
        }
        let settled_by = row.try_get::<&str, _>("settled_by")?.parse();
        Ok(Self::Settled(id, settled_by.map_err(sqlx::Error::decode)?))
    }
}

fn balance(row: &PgRow) -> sqlx::Result<Balance> {
    let funds = Funds {
        balance: row.try_get("balance")?,
        held: row.try_get("held")?,
        last_entry_at: time(row)?,
    };
    Ok(Balance {
        number: row.try_get("number")?,
        id: row.try_get::<String, _>("account")?.into(),
        currency: row.try_get_unchecked::<Sql<Currency>, _>("currency")?.0,
        stored: funds,
        funds,
    })
}

fn time(row: &PgRow) -> sqlx::Result<Option<Timestamp>> {
    Ok(row.try_get_unchecked::<Option<Sql<Timestamp>>, _>("at")?.map(|at| at.0))
}
