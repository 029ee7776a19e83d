//! The audit log of all four services, as one list.

use std::sync::Arc;

use axum::response::Response;
use bytes::Bytes;
use futures::{FutureExt, future::try_join_all};
use prost::Message;
use proto::{
    common::{AuditEntry, AuditEntryList, AuditLogRequest, AuditPage},
    rpc::{audit_log, authored_sales, authored_transactions},
    schema::Described,
};

use super::{
    Call,
    merged::{Merge, Merged, Placed, Source},
    rows::List,
};
use crate::{Problem, Session, grpc};

pub(super) async fn answer(call: Call, _: AuditLogRequest) -> Result<Response, Problem> {
    list()?.answer(call).await
}

pub(crate) fn list() -> Result<List, Problem> {
    let fetch = Arc::new(|session, request| encoded_page(session, request).boxed());
    List::new(AuditLogRequest::schema(), AuditEntryList::schema(), fetch)
}

async fn encoded_page(session: Session, request: Vec<u8>) -> Result<Bytes, Problem> {
    Ok(page(&session, grpc::decode(request.into())?).await?.encode_to_vec().into())
}

pub(crate) async fn page(
    session: &Session,
    request: AuditLogRequest,
) -> Result<AuditEntryList, Problem> {
    let merge = Merge::new(request.limit, request.cursor.as_deref(), request.newest_first())?;
    let request_to = |source| {
        AuditLogRequest { cursor: merge.cursor_of(source), ..request.clone() }.encode_to_vec()
    };
    // A cursor goes by the order of these calls.
    let mut calls = Vec::new();
    for service in session.audited_services() {
        let method = audit_log::LIST_MATCHING_ENTRIES.method;
        calls.push(grpc::unary(service, method, request_to(calls.len())));
    }
    // These would crowd out all else, so they are listed only for a reader who asks for something.
    let asked = [request.actor(), request.action(), request.subject()];
    if asked.iter().any(|filter| !filter.is_empty()) {
        for method in [
            authored_transactions::LIST_AUTHORED_TRANSACTIONS.method,
            authored_sales::LIST_AUTHORED_SALES.method,
        ] {
            calls.push(session.call_encoded(method, request_to(calls.len())));
        }
    }
    let sources = try_join_all(calls).await?.into_iter().map(source).collect::<Result<_, _>>()?;
    let Merged { rows, next_cursor, resume_cursor } = merge.finish(sources);
    Ok(AuditEntryList { data: rows, next_cursor, resume_cursor })
}

fn source(encoded: Bytes) -> Result<Source<AuditEntry>, Problem> {
    let page: AuditPage = grpc::decode(encoded)?;
    let mut rows = Vec::new();
    for placed in page.entries {
        let entry = placed.entry.unwrap_or_default();
        let position = serde_json::from_str(&placed.position).map_err(Problem::internal)?;
        rows.push(Placed { at: entry.at.parse().ok(), row: entry, position });
    }
    Ok(Source { rows: rows.into(), has_more: page.has_more })
}
