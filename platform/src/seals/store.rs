//! The SQL of sealing. Names of tables and columns come from the services' own declarations and
//! from the database, never from a request.

pub(super) mod chain;
pub(super) mod differences;
pub(super) mod parts;
pub(super) mod triggers;

use sqlx::{AssertSqlSafe, PgConnection, PgPool, PgTransaction};

use super::{
    Findings, Records,
    findings::MAX_NAMED,
    part::{Part, WRITERS_PART},
    records::HASH_BYTES,
};
use crate::Result;

/// Keeps the advisory locks of sealing apart from any others in the database.
const LOCK_CLASS: i32 = 0x5EA1;

#[derive(Clone, Copy)]
enum Lock {
    Install = 1,
    Seal = 2,
    Repair = 3,
}

impl Lock {
    /// The statement that takes it until the transaction ends.
    fn statement(self) -> String {
        format!("select pg_advisory_xact_lock({LOCK_CLASS}, {})", self as i32)
    }
}

/// SQL for the bytes that stand for a row of the part.
fn content_of(part: &Part) -> String {
    format!("record_send(row({}))", part.hashed)
}

/// SQL for the hash of those bytes.
fn hash_of(content: &str) -> String {
    format!("substr(sha256({content}), 1, {HASH_BYTES})")
}

/// SQL for an aggregate that records its rows as one change. The last three arguments are SQL.
fn record_change(table: &str, part: &Part, kind: &str, hash: &str, name: &str) -> String {
    let number = part.number;
    format!(
        "record_change('{table}', {number}, {kind}, string_agg({hash}, ''), \
         string_agg({name}, chr(10)))"
    )
}

pub(super) async fn set_session_key(connection: &mut PgConnection, key: &str) -> sqlx::Result<()> {
    let query = sqlx::query("select set_config('remit.seal_key', $1, false)");
    query.bind(key).persistent(false).execute(connection).await?;
    Ok(())
}

pub(super) async fn record_added(
    transaction: &mut PgConnection,
    table: &str,
    records: &Records,
) -> Result<()> {
    sqlx::query("select record_change($1, $2, 'added', $3, $4)")
        .bind(table)
        .bind(WRITERS_PART)
        .bind(&records.hashes)
        .bind(&records.names)
        .execute(transaction)
        .await?;
    Ok(())
}

pub(super) async fn begin_snapshot(pool: &PgPool) -> Result<PgTransaction<'static>> {
    let begin = "begin isolation level repeatable read read only; set local work_mem = '32MB'";
    Ok(pool.begin_with(begin).await?)
}

/// `faults` selects one line of text for each finding.
pub(super) async fn findings(connection: &mut PgConnection, faults: &str) -> Result<Findings> {
    let query = sqlx::query_as(AssertSqlSafe(first_of(faults))).persistent(false);
    Ok(Findings::of(query.fetch_all(connection).await?))
}

fn first_of(faults: &str) -> String {
    format!(
        "select fault, count(*) over () from ({faults}) as faults (fault)
         order by 1 limit {MAX_NAMED}"
    )
}
