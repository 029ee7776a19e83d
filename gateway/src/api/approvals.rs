//! Approvals. Each service keeps the requests for its own records, and they are listed as one.

use std::sync::Arc;

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures::{FutureExt, StreamExt, future::try_join_all, stream::FuturesUnordered};
use http::StatusCode;
use prost::Message;
use proto::{
    common::{
        Approval, ApprovalDecision, ApprovalList, ListApprovalsRequest, ListOwnApprovalsRequest,
        RecordId,
    },
    rpc::{Method, Rpc, approvals},
    schema::Described,
};

use super::{
    Call,
    merged::{Merge, Merged, Placed, Source},
    prelude::*,
    reply::Success,
    rows::List,
};
use crate::{Problem, Session, grpc};

pub(super) fn operations() -> Vec<Operation> {
    let approval = || Success::json::<Approval>(StatusCode::OK, "Done.");
    vec![
        get("list_approvals", "/v1/approvals", STAFF)
            .handled_by(list)
            .answers_rows::<ApprovalList>()
            .summary("List requests for approval")
            .describe("An operator is not shown those for keys."),
        get("get_approval", "/v1/approvals/{id}", STAFF)
            .handled_by(show)
            .answers(approval())
            .summary("See exactly what a request would change"),
        post("approve", "/v1/approvals/{id}/approve", STAFF)
            .handled_by(approve)
            .answers(approval())
            .summary("Approve a request, which then takes effect")
            .describe(
                "It is 403 without the request's `role`, and for whoever counts as its requester. \
                 It is 409 `approval_outdated` if its subject has changed since, and 409 \
                 `approval_decided` if someone was first.",
            )
            .example(r#"{"note": "Confirmed by phone"}"#)
            .refuses(&[CONFLICT])
            .slow(),
        post("reject", "/v1/approvals/{id}/reject", STAFF)
            .handled_by(reject)
            .answers(approval())
            .summary("Reject a request")
            .describe(
                "Its requester may too, which withdraws it. A rejected bank file is cancelled.",
            )
            .example(r#"{"note": "The merchant knows nothing of this"}"#)
            .refuses(&[CONFLICT])
            .slow(),
    ]
}

async fn list(call: Call, _: ListApprovalsRequest) -> Result<Response, Problem> {
    let fetch = Arc::new(|session, request| encoded_page(session, request).boxed());
    List::new(ListApprovalsRequest::schema(), ApprovalList::schema(), fetch)?.answer(call).await
}

async fn encoded_page(session: Session, request: Vec<u8>) -> Result<Bytes, Problem> {
    Ok(page(&session, grpc::decode(request.into())?).await?.encode_to_vec().into())
}

async fn show(call: Call, request: RecordId) -> Result<Response, Problem> {
    Ok(Json(find(&call.session, &request.id).await?).into_response())
}

async fn approve(call: Call, decision: ApprovalDecision) -> Result<Response, Problem> {
    Ok(Json(decide(&call.session, approvals::APPROVE, decision).await?).into_response())
}

async fn reject(call: Call, decision: ApprovalDecision) -> Result<Response, Problem> {
    Ok(Json(decide(&call.session, approvals::REJECT, decision).await?).into_response())
}

pub(crate) async fn page(
    session: &Session,
    request: ListApprovalsRequest,
) -> Result<ApprovalList, Problem> {
    let newest_first = request.newest_first();
    let merge = Merge::new(request.limit, request.cursor.as_deref(), newest_first)?;
    let calls = session.approving_services().into_iter().enumerate().map(|(index, service)| {
        let own = ListOwnApprovalsRequest {
            status: request.status.clone(),
            kind: request.kind.clone(),
            newest_first,
            limit: request.limit,
            cursor: merge.cursor_of(index),
            through: None,
        };
        grpc::call(service, approvals::LIST_APPROVALS, own)
    });
    let lists = try_join_all(calls).await?;
    let pending = lists.iter().map(|list| list.pending).sum();
    let Merged { rows, next_cursor, .. } = merge.finish(lists.into_iter().map(source).collect());
    Ok(ApprovalList { data: rows, next_cursor, pending })
}

fn source(list: ApprovalList) -> Source<Approval> {
    let place = |row: Approval| Placed {
        at: row.requested_at.parse().ok(),
        position: row.sequence.into(),
        row,
    };
    Source {
        has_more: list.next_cursor.is_some(),
        rows: list.data.into_iter().map(place).collect(),
    }
}

pub(crate) async fn find(session: &Session, id: &str) -> Result<Approval, Problem> {
    let request = RecordId { id: id.to_owned() };
    ask_owner(session, approvals::GET_APPROVAL.method, request.encode_to_vec()).await
}

pub(crate) async fn decide(
    session: &Session,
    verdict: Rpc<ApprovalDecision, Approval>,
    decision: ApprovalDecision,
) -> Result<Approval, Problem> {
    ask_owner(session, verdict.method, decision.encode_to_vec()).await
}

/// Every service is asked, and only the one that has the request acts. So another may be down.
async fn ask_owner(
    session: &Session,
    method: Method,
    request: Vec<u8>,
) -> Result<Approval, Problem> {
    let mut answers = FuturesUnordered::new();
    for service in session.approving_services() {
        answers.push(grpc::unary(service, method, request.clone()));
    }
    let (mut unknown, mut unanswered) = (None, None);
    while let Some(answer) = answers.next().await {
        match answer {
            Ok(approval) => return grpc::decode(approval),
            Err(problem) if problem.status == StatusCode::NOT_FOUND => unknown = Some(problem),
            Err(problem) if problem.is_transient() => unanswered = Some(problem),
            Err(problem) => return Err(problem),
        }
    }
    Err(unanswered.or(unknown).unwrap_or_else(|| Problem::internal("no service keeps approvals")))
}
