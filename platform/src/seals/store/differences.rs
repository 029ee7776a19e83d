//! Where a table differs from its recorded changes.
//!
//! Each hash counts one for each time that it was added, less one for each time that it was removed
//! and for each stored row that has it. What does not come to zero is a difference. Postgres groups
//! on disk what does not fit in memory.

use sqlx::{AssertSqlSafe, Executor, PgConnection};

use super::{HASH_BYTES, Lock, content_of, first_of, hash_of, record_change};
use crate::{
    Result,
    seals::{Findings, Table, part::Part},
};

#[derive(Clone, Copy)]
enum Names {
    With,
    Without,
}

/// Selects `hash`, `name` and `missing`, which is below zero for a row that was never added.
fn differences(table: &Table, part: &Part, names: Names) -> String {
    let (name, Part { number, condition, .. }) = (table.name, part);
    let (recorded_name, stored_name, either_name) = match names {
        Names::With => ("string_to_table(names, chr(10))", part.named.as_str(), "min(name)"),
        Names::Without => ("null::text", "null", "null"),
    };
    let (hash, may_change) = (hash_of(&content_of(part)), part.may_change_in(table));
    // `|| ''` and `offset 0` fetch a change's hashes once, and not once for each of them.
    format!(
        "select hash, {either_name} as name, sum(copies) as missing from (
             select substr(hashes, generate_series(1, length(hashes), {HASH_BYTES}), {HASH_BYTES}),
                    {recorded_name}, copies
             from (select hashes || '' as hashes, names,
                          case when kind in ('removed', 'repair_removed') then -1 else 1 end as copies
                   from recorded_changes
                   where table_name = '{name}' and part = {number}
                     and (kind <> 'removed' or {may_change})
                   offset 0) as recorded
             union all
             select {hash}, {stored_name}, -1 from {name} where {condition}
         ) as _ (hash, name, copies)
         group by hash having sum(copies) <> 0"
    )
}

pub async fn exist(connection: &mut PgConnection, table: &Table, parts: &[Part]) -> Result<bool> {
    // `exists` would make the planner favour the first row, where there is seldom any.
    let count = |part| {
        format!("(select count(*) from ({}) as _)", differences(table, part, Names::Without))
    };
    let select = format!("select {} > 0", parts.iter().map(count).collect::<Vec<_>>().join(" + "));
    Ok(sqlx::query_scalar(AssertSqlSafe(select)).persistent(false).fetch_one(connection).await?)
}

/// One finding for each record that differs, or for the one that is named.
pub async fn describe(
    connection: &mut PgConnection,
    table: &Table,
    parts: &[Part],
    record: Option<&str>,
) -> Result<Findings> {
    if parts.is_empty() {
        return Ok(Findings::default());
    }
    let of_part = |(index, part): (usize, &Part)| {
        let differences = differences(table, part, Names::With);
        format!(
            "select name, missing, ($3::text[])[{index} + 1] as label from ({differences}) as _"
        )
    };
    let of_parts = parts.iter().enumerate().map(of_part).collect::<Vec<_>>().join(" union all ");
    let faults = format!(
        "select format('in %s, %s %s', $1::text, name, case
             when bool_and(missing > 0) then 'was deleted'
             when bool_and(missing < 0) then 'was added outside Remit'
             else concat('was changed', ' (' || string_agg(distinct nullif(label, ''), ', ') || ')')
         end)
         from ({of_parts}) as _ where $2::text is null or name = $2 group by name"
    );
    let labels: Vec<&str> = parts.iter().map(|part| part.label.as_str()).collect();
    let query = sqlx::query_as(AssertSqlSafe(first_of(&faults))).persistent(false);
    Ok(Findings::of(query.bind(table.name).bind(record).bind(labels).fetch_all(connection).await?))
}

/// Two at once would each make up for the same difference. Honest writes need no lock: they
/// commit with their records, and so leave the differences as they are.
pub async fn lock_repairs(transaction: &mut PgConnection) -> Result<()> {
    transaction.execute(AssertSqlSafe(Lock::Repair.statement())).await?;
    Ok(())
}

/// Records what makes up for the differences of one record, or of all.
pub async fn record_as_repair(
    transaction: &mut PgConnection,
    table: &Table,
    part: &Part,
    record: Option<&str>,
) -> Result<()> {
    let kind = "case when missing > 0 then 'repair_removed' else 'repair_added' end";
    let select = format!(
        "select {} from ({}) as _, generate_series(1, abs(missing))
         where $1::text is null or name = $1 group by missing > 0",
        record_change(table.name, part, kind, "hash", "coalesce(name, '')"),
        differences(table, part, Names::With),
    );
    sqlx::query(AssertSqlSafe(select)).persistent(false).bind(record).execute(transaction).await?;
    Ok(())
}
