//! The triggers that record what a service writes. Each runs once for a statement, over all its rows.

use sqlx::{AssertSqlSafe, Executor, PgConnection};

use super::{content_of, hash_of, record_change};
use crate::{
    Result,
    seals::{Table, part::Part},
};

/// Leaves alone the triggers that are as they should be.
pub async fn ensure(transaction: &mut PgConnection, table: &Table, parts: &[Part]) -> Result<()> {
    let name = table.name;
    let (mut on_insert, mut on_update, mut on_delete) = (Vec::new(), Vec::new(), Vec::new());
    for part in parts {
        if !part.is_hashed_by_writer_of(table) {
            on_insert.push(record_all(name, part, "'added'", "new_rows"));
        }
        if part.may_change_in(table) || part.has_condition() {
            on_update.push(record_differences(name, part));
        }
        if part.may_change_in(table) {
            on_delete.push(record_all(name, part, "'removed'", "old_rows"));
        }
    }
    for (event, rows, statements) in [
        ("insert", "new table as new_rows", on_insert),
        ("update", "old table as old_rows new table as new_rows", on_update),
        ("delete", "old table as old_rows", on_delete),
    ] {
        let trigger = format!("seal_{event}_{name}");
        let statements = statements.join("\n");
        let body = format!("#variable_conflict use_column\nbegin\n{statements}\nreturn null;\nend");
        if statements.is_empty() || is_in_place(transaction, name, &trigger, &body).await? {
            continue;
        }
        let create = format!(
            "create or replace function {trigger}() returns trigger language plpgsql
             as $body${body}$body$;
             create or replace trigger {trigger} after {event} on {name} referencing {rows}
             for each statement when (current_setting('remit.seal_key', true) <> '')
             execute function {trigger}()"
        );
        transaction.execute(AssertSqlSafe(create)).await?;
    }
    Ok(())
}

async fn is_in_place(
    connection: &mut PgConnection,
    table: &str,
    trigger: &str,
    body: &str,
) -> Result<bool> {
    let query = sqlx::query_scalar(
        "select exists (select from pg_trigger t join pg_proc p on p.oid = t.tgfoid
                        where tgrelid = to_regclass($1) and tgname = $2::name
                          and tgenabled <> 'D' and prosrc = $3)",
    );
    Ok(query.bind(table).bind(trigger).bind(body).fetch_one(connection).await?)
}

fn record_all(table: &str, part: &Part, kind: &str, rows: &str) -> String {
    let record = record_change(table, part, kind, &hash_of(&content_of(part)), &part.named);
    format!("perform {record} from {rows} where {};", part.condition)
}

/// A row whose part an update left as it was cancels out, and is not hashed.
fn record_differences(table: &str, part: &Part) -> String {
    let (content, Part { named, condition, .. }) = (content_of(part), part);
    let kind = "case when copies > 0 then 'added' else 'removed' end";
    let record = record_change(table, part, kind, &hash_of("content"), "name");
    format!(
        "perform {record} from (
    select content, name, sum(copies) as copies, generate_series(1, abs(sum(copies)))
    from (select {content}, {named}, 1 from new_rows where {condition}
          union all
          select {content}, {named}, -1 from old_rows where {condition}) as _ (content, name, copies)
    group by content, name
) as changed group by copies > 0;"
    )
}
