//! The audit log. Each service keeps its own entries, and the gateway lists them together.

use jiff::Timestamp;
use proto::common::{
    AuditEntry, AuditEntryList, ListAuditEntriesRequest, audit_log_server::AuditLog,
};
use sqlx::{PgConnection, PgPool};
use tonic::{Request, Response, Status};

use crate::{Error, Result, db::Sql, identity::Caller, page::MAX_LIMIT, telemetry::trace};

/// Call it in the transaction that makes the change, after its other locks are taken.
pub async fn record(
    transaction: &mut PgConnection,
    actor: &Caller,
    action: &str,
    subject: &str,
    detail: &str,
) -> Result<()> {
    // One writer at a time makes sequence order commit order, so that paging skips nothing.
    sqlx::query("lock table audit_log in exclusive mode").execute(&mut *transaction).await?;
    sqlx::query(
        "insert into audit_log (actor, actor_key_id, action, subject, detail, trace_id)
         values ($1, $2, $3, $4, $5, $6)",
    )
    .bind(&actor.subject)
    .bind(&actor.key_id)
    .bind(action)
    .bind(subject)
    .bind(detail)
    .bind(trace::id())
    .execute(transaction)
    .await?;
    Ok(())
}

pub(crate) struct Log {
    pub service: &'static str,
    pub pool: PgPool,
}

#[derive(sqlx::FromRow)]
struct Row {
    sequence: i64,
    at: Sql<Timestamp>,
    actor: String,
    actor_key_id: String,
    action: String,
    subject: String,
    detail: String,
    trace_id: String,
}

#[tonic::async_trait]
impl AuditLog for Log {
    async fn list_audit_entries(
        &self,
        request: Request<ListAuditEntriesRequest>,
    ) -> Result<Response<AuditEntryList>, Status> {
        Caller::admin(&request)?;
        let ListAuditEntriesRequest { after, limit } = request.into_inner();
        let rows: Vec<Row> = sqlx::query_as(
            "select sequence, at, actor, actor_key_id, action, subject, detail, trace_id
             from audit_log where sequence > $1 order by sequence limit $2",
        )
        .bind(after)
        .bind(i64::from(limit.min(MAX_LIMIT + 1)))
        .fetch_all(&self.pool)
        .await
        .map_err(Error::from)?;
        let entry = |row: Row| AuditEntry {
            sequence: row.sequence,
            service: self.service.to_owned(),
            at: row.at.to_string(),
            actor: row.actor,
            actor_key_id: row.actor_key_id,
            action: row.action,
            subject: row.subject,
            detail: row.detail,
            trace_id: row.trace_id,
        };
        let data = rows.into_iter().map(entry).collect();
        Ok(Response::new(AuditEntryList { data, next_cursor: None }))
    }
}
