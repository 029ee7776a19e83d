//! The `sealed_parts` table, and the columns that parts are made of.

use sqlx::{AssertSqlSafe, Executor, PgConnection};

use super::{Lock, content_of, hash_of, record_change};
use crate::{
    Result,
    seals::{
        Table,
        part::{Column, Part},
    },
};

/// The rows that are there already are recorded in pieces of this many pages of 8 KiB.
const PAGES_IN_A_CHANGE: i64 = 256;

/// Replicas that start together take turns. The commit need not wait for the disk: any later one
/// that does takes it along, and if it is lost, the next start does the work again.
pub async fn begin_install(transaction: &mut PgConnection) -> Result<()> {
    let begin = format!("set local synchronous_commit = off; {}", Lock::Install.statement());
    transaction.execute(AssertSqlSafe(begin)).await?;
    Ok(())
}

/// Empty if there is no such table.
pub async fn columns(connection: &mut PgConnection, table: &Table) -> Result<Vec<Column>> {
    // A type that is not built in gets another number at each restore. A `numeric` is hashed as
    // text, which a writer can make too.
    let query = sqlx::query_as(
        "select attname::text as name,
                format('%I::%s', attname, case
                    when atttypid >= 16384 or atttypid = 'numeric'::regtype then 'text'
                    else format_type(atttypid, -1) end) as hashed,
                format(case when atttypid = 'bytea'::regtype then 'encode(%I, ''hex'')' else '%I' end,
                       attname) as named,
                (select array_position(conkey, attnum) from pg_constraint
                 where conrelid = attrelid and contype = 'p') as key_position
         from pg_attribute where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
         order by attnum",
    );
    Ok(query.bind(table.name).fetch_all(connection).await?)
}

pub async fn of_table(connection: &mut PgConnection, table: &Table) -> Result<Vec<Part>> {
    let query = sqlx::query_as(
        "select number, label, columns, hashed, named, condition, may_change
         from sealed_parts where table_name = $1 order by number",
    );
    Ok(query.bind(table.name).fetch_all(connection).await?)
}

/// Stores the part, and records the rows as they are now.
pub async fn add(transaction: &mut PgConnection, table: &Table, part: &Part) -> Result<()> {
    sqlx::query(
        "insert into sealed_parts (table_name, number, label, columns, hashed, named, condition,
                                   may_change)
         values ($1, $2, $3, $4, $5, $6, $7, $8)",
    )
    .bind(table.name)
    .bind(part.number)
    .bind(&part.label)
    .bind(&part.columns)
    .bind(&part.hashed)
    .bind(&part.named)
    .bind(&part.condition)
    .bind(part.may_change)
    .execute(&mut *transaction)
    .await?;

    let (name, Part { number, named, condition, .. }) = (table.name, part);
    let record = record_change(name, part, "'found'", &hash_of(&content_of(part)), named);
    // The lock keeps writers out until the triggers are there. The empty change puts the part into
    // the chain even if its table has no rows.
    let statements = format!(
        "lock table {name} in share row exclusive mode;
         select record_change('{name}', {number}, 'found', '', '');
         select (select {record} from {name}
                 where ctid >= format('(%s,0)', first_page)::tid
                   and ctid < format('(%s,0)', first_page + {PAGES_IN_A_CHANGE})::tid
                   and ({condition}))
         from generate_series(0, pg_relation_size('{name}') / current_setting('block_size')::int8,
                              {PAGES_IN_A_CHANGE}) as first_page"
    );
    transaction.execute(AssertSqlSafe(statements)).await?;
    Ok(())
}
