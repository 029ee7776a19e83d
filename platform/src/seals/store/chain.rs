//! The `seals` table. What is hashed here is a stored format, and never changes.

use sqlx::{AssertSqlSafe, Executor, PgConnection, PgPool, Row};

use super::{Lock, MAX_NAMED, findings};
use crate::{Result, seals::Findings};

/// Each recorded change as `c`, with its part as `p`.
const CHANGES: &str = "recorded_changes c left join sealed_parts p on (p.table_name, p.number) = (c.table_name, c.part)";
/// It covers the part too, which says what the change's hashes are of.
const CHANGE_HASH: &str = "sha256(record_send(row(
    c.id, c.at, c.table_name, c.part, c.kind, c.tag, c.hashes, c.names,
    p.label, p.columns, p.hashed, p.named, p.condition, p.may_change)))";
const CONTENT: &str = "sha256(string_agg(change_hash, '' order by id))";
const SEAL_HASH: &str = "sha256(record_send(row(previous, number, sealed_at, content)))";

/// Seals the oldest changes that are committed and have no seal. Gives how many that was.
///
/// The statements go as one message, which Postgres runs and commits by itself, so a replica that
/// freezes cannot keep the lock. The last takes its snapshot once the lock is held, and so sees
/// the seal of whoever held it before.
pub async fn add_seal(pool: &PgPool, max_changes: i64) -> Result<i64> {
    let lock = Lock::Seal.statement();
    let statements = format!(
        "set local enable_seqscan = off; set local enable_bitmapscan = off; {lock};
         with next_seal as (
             select coalesce(last.number, 0) + 1 as number, coalesce(last.hash, '') as previous,
                    clock_timestamp() as sealed_at
             from (select) as always
             left join (select number, hash from seals order by number desc limit 1) as last on true
         ), taken as (
             select c.id, {CHANGE_HASH} as change_hash from {CHANGES}
             where c.id = any(array(select id from recorded_changes where seal is null
                                    order by id limit {max_changes}))
         ), marked as (
             update recorded_changes set seal = (select number from next_seal)
             where id = any(array(select id from taken))
         ), sealed as (
             insert into seals (number, sealed_at, hash)
             select number, sealed_at, {SEAL_HASH}
             from next_seal, (select {CONTENT} as content from taken) as _ where content is not null
         )
         select count(*) from taken"
    );
    let rows = pool.fetch_all(AssertSqlSafe(statements)).await?;
    Ok(rows.last().ok_or(sqlx::Error::RowNotFound)?.try_get(0)?)
}

pub async fn head(pool: &PgPool) -> Result<Option<(i64, Vec<u8>)>> {
    let query = sqlx::query_as("select number, hash from seals order by number desc limit 1");
    Ok(query.persistent(false).fetch_optional(pool).await?)
}

pub async fn hash_of(connection: &mut PgConnection, seal: i64) -> Result<Option<Vec<u8>>> {
    let query = sqlx::query_scalar("select hash from seals where number = $1");
    Ok(query.bind(seal).persistent(false).fetch_optional(connection).await?)
}

/// The seals, and the changes that record a repair.
pub async fn counts(connection: &mut PgConnection) -> Result<(i64, i64)> {
    let query = sqlx::query_as(
        "select (select count(*) from seals),
                (select count(*) from recorded_changes where kind like 'repair%')",
    );
    Ok(query.fetch_one(connection).await?)
}

pub async fn broken_seals(connection: &mut PgConnection) -> Result<Findings> {
    let faults = format!(
        "with contents as (
             select seal as number, {CONTENT} as content
             from (select c.seal, c.id, {CHANGE_HASH} as change_hash from {CHANGES}
                   where c.seal is not null offset 0) as _
             group by seal
         ), links as (
             select number, sealed_at, hash, lag(hash, 1, ''::bytea) over (order by number) as previous
             from seals
         )
         select case when hash is null then format('seal %s is missing', number)
             else format('seal %s of %s does not follow from its changes and the seal before',
                         number, to_char(sealed_at, 'YYYY-MM-DD HH24:MI:SS \"UTC\"')) end
         from links full join contents using (number)
         where hash is distinct from {SEAL_HASH}"
    );
    findings(connection, &faults).await
}

pub async fn repairs_since(connection: &mut PgConnection, seal: i64) -> Result<Vec<String>> {
    changes_since(connection, seal, "kind like 'repair%'").await
}

/// The tag is made in `record_change`.
pub async fn keyless_changes_since(
    connection: &mut PgConnection,
    seal: i64,
) -> Result<Vec<String>> {
    let is_keyless = "tag <> sha256(record_send(row(
        id, table_name, part, kind, hashes, current_setting('remit.seal_key'))))";
    changes_since(connection, seal, is_keyless).await
}

/// Each change is given as its table and its first record.
async fn changes_since(
    connection: &mut PgConnection,
    seal: i64,
    condition: &str,
) -> Result<Vec<String>> {
    let select = format!(
        "select distinct concat_ws(', ', table_name, nullif(split_part(names, chr(10), 1), ''))
         from recorded_changes where (seal is null or seal > $1) and {condition}
         order by 1 limit {MAX_NAMED}"
    );
    let query = sqlx::query_scalar(AssertSqlSafe(select)).persistent(false);
    Ok(query.bind(seal).fetch_all(connection).await?)
}
