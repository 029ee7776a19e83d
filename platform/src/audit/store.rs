//! The `audit_log` table.

use futures::future::BoxFuture;
use jiff::Timestamp;
use serde_json::Value;
use sqlx::{AssertSqlSafe, PgConnection, PgPool};

use super::{Entry, Filter};
use crate::{
    Error, Result,
    commit_order::{self, Table},
    db::Sql,
    identity::Caller,
    page::Page,
    telemetry::trace,
};

#[derive(sqlx::FromRow)]
pub(super) struct Row {
    pub sequence: i64,
    pub position: i64,
    pub at: Sql<Timestamp>,
    pub actor: String,
    pub actor_key_id: String,
    pub actor_role: String,
    pub action: String,
    pub subject: String,
    pub detail: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub trace_id: String,
}

pub(super) fn insert<'a>(
    transaction: &'a mut PgConnection,
    actor: &'a Caller,
    entries: Vec<Entry>,
) -> BoxFuture<'a, Result<()>> {
    Box::pin(async move {
        let (mut actions, mut subjects, mut details) = (Vec::new(), Vec::new(), Vec::new());
        let (mut befores, mut afters) = (Vec::new(), Vec::new());
        for entry in entries {
            actions.push(entry.action);
            subjects.push(entry.subject);
            details.push(entry.detail);
            befores.push(json_text(entry.before)?);
            afters.push(json_text(entry.after)?);
        }
        sqlx::query(
            "insert into audit_log (actor, actor_key_id, actor_role, trace_id,
                 action, subject, detail, before, after)
             select $1, $2, $3, $4, unnest($5::text[]), unnest($6::text[]), unnest($7::text[]),
                 unnest($8::text[])::jsonb, unnest($9::text[])::jsonb",
        )
        .bind(&actor.subject)
        .bind(&actor.key_id)
        .bind(actor.role.as_str())
        .bind(trace::id())
        .bind(actions)
        .bind(subjects)
        .bind(details)
        .bind(befores)
        .bind(afters)
        .execute(transaction)
        .await?;
        Ok(())
    })
}

fn json_text(values: Option<serde_json::Result<Value>>) -> Result<Option<String>> {
    let values = values.transpose().map_err(Error::internal)?;
    Ok(values.filter(|values| !values.is_null()).map(|values| values.to_string()))
}

/// The entries that follow the page's position, and whether there are more.
pub(super) async fn page(
    pool: &PgPool,
    filter: &Filter,
    page: &Page<i64>,
) -> Result<(Vec<Row>, bool)> {
    commit_order::number(pool, Table::AuditLog).await?;
    let (beyond, order) = commit_order::direction(filter.newest_first);
    let select = format!(
        "select sequence, position, at, actor, actor_key_id, actor_role, action, subject, detail,
             before::text, after::text, trace_id
         from audit_log
         where position is not null and ($1::int8 is null or position {beyond} $1)
           and ($2::text is null or lower(actor) = lower($2))
           and ($3::text is null or lower(subject) = lower($3))
           and ($4::text is null or action = $4
                or strpos($4, '.') = 0 and starts_with(action, $4 || '.'))
           and at between $5 and $6
         order by position {order} limit $7"
    );
    let rows = sqlx::query_as(AssertSqlSafe(select))
        // Planned anew, so that it uses the index of whichever filter is given.
        .persistent(false)
        .bind(page.after)
        .bind(filter.actor.as_deref())
        .bind(filter.subject.as_deref())
        .bind(filter.action.as_deref())
        .bind(Sql(filter.times.from))
        .bind(Sql(filter.times.to))
        .bind(page.fetch())
        .fetch(pool);
    commit_order::take_page(rows, page.limit, |row: &Row| {
        let values = row.before.iter().chain(&row.after);
        row.detail.len() + values.map(String::len).sum::<usize>()
    })
    .await
}
