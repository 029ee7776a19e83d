//! The gRPC service with which each service lists its own entries.

use proto::common::{
    AuditEntry, AuditEntryList, AuditLogRequest, AuditPage, ListAuditEntriesRequest,
    PlacedAuditEntry, audit_log_server::AuditLog,
};
use sqlx::PgPool;
use tonic::{Request, Response, Status};

use super::{
    Filter,
    store::{self, Row},
};
use crate::{
    identity::Caller,
    page::{MAX_LIMIT, Page},
};

pub(crate) struct Log {
    pub service: &'static str,
    pub pool: PgPool,
}

impl Log {
    fn show(&self, row: Row) -> AuditEntry {
        AuditEntry {
            sequence: row.position,
            service: self.service.to_owned(),
            at: row.at.to_string(),
            actor: row.actor,
            actor_key_id: row.actor_key_id,
            action: row.action,
            subject: row.subject,
            detail: row.detail,
            trace_id: row.trace_id,
            id: Some(row.sequence.to_string()),
            actor_role: Some(row.actor_role).filter(|role| !role.is_empty()),
            before: row.before,
            after: row.after,
        }
    }
}

#[tonic::async_trait]
impl AuditLog for Log {
    async fn list_audit_entries(
        &self,
        request: Request<ListAuditEntriesRequest>,
    ) -> Result<Response<AuditEntryList>, Status> {
        Caller::admin(&request)?;
        let ListAuditEntriesRequest { after, limit } = request.into_inner();
        let page = Page { after: Some(after), limit: limit.min(MAX_LIMIT + 1) as usize };
        let everything = Filter::parse(&AuditLogRequest::default())?;
        let (rows, _) = store::page(&self.pool, &everything, &page).await?;
        let data = rows.into_iter().map(|row| self.show(row)).collect();
        Ok(Response::new(AuditEntryList { data, ..AuditEntryList::default() }))
    }

    async fn list_matching_entries(
        &self,
        request: Request<AuditLogRequest>,
    ) -> Result<Response<AuditPage>, Status> {
        Caller::admin(&request)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let (rows, has_more) = store::page(&self.pool, &Filter::parse(&query)?, &page).await?;
        let place = |row: Row| PlacedAuditEntry {
            position: row.position.to_string(),
            entry: Some(self.show(row)),
        };
        Ok(Response::new(AuditPage { entries: rows.into_iter().map(place).collect(), has_more }))
    }
}
