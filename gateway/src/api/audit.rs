//! The audit log, and the checks of the books.

use std::{collections::VecDeque, sync::Arc};

use axum::response::Response;
use bytes::Bytes;
use futures::{FutureExt, future::try_join_all};
use jiff::Timestamp;
use platform::page::Page;
use prost::Message;
use proto::{
    common::{AuditEntry, AuditEntryList, ListAuditEntriesRequest, PageRequest},
    rpc::{audit_log, bank_payments, books},
    schema::Described,
};

use super::{Call, prelude::*, rows::List};
use crate::{Problem, Session, grpc};

/// The last sequence number that was listed from each service's log.
type Positions = Vec<i64>;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        get("list_audit_log", "/v1/audit/log", ADMIN)
            .handled_by(log)
            .answers_rows::<AuditEntryList>()
            .summary("List changes to keys, rates, plans and bank details"),
        get("verify", "/v1/audit/verify", STAFF)
            .calls(books::VERIFY, Reply::Record)
            .summary("Check the books")
            .describe(
                "Recomputes the ledger and the disbursements. A failed check is 200, not `ok`.",
            )
            .slow(),
        post("repost", "/v1/audit/repost", ADMIN)
            .calls(books::REPOST, Reply::Record)
            .summary("Send missing postings again")
            .describe("For a ledger that was restored to an older point. Nothing is posted twice.")
            .slow(),
        post("confirm_restore", "/v1/audit/confirm-restore", ADMIN)
            .calls(bank_payments::CONFIRM_RESTORE, Reply::Record)
            .summary("Allow bank files again after a restore")
            .describe("Import the bank's statements since the backup first."),
    ]
}

async fn log(call: Call, _: PageRequest) -> Result<Response, Problem> {
    let fetch = Arc::new(|session, request| merged_page(session, request).boxed());
    List::new(PageRequest::schema(), AuditEntryList::schema(), fetch)?.answer(call).await
}

/// Takes an encoded `PageRequest`, and gives an encoded `AuditEntryList`.
async fn merged_page(session: Session, request: Vec<u8>) -> Result<Bytes, Problem> {
    let request: PageRequest = grpc::decode(request.into())?;
    let page = Page::<Positions>::new(request.limit, request.cursor.as_deref())?;
    let services = session.audited_services();
    // A cursor from before a service was listed has no position for it.
    let mut positions = page.after.clone().unwrap_or_default();
    positions.resize(services.len(), 0);
    let limit = page.fetch() as u32;
    let calls = services.into_iter().zip(&positions).map(|(service, &after)| {
        grpc::call(service, audit_log::LIST_AUDIT_ENTRIES, ListAuditEntriesRequest { after, limit })
    });
    let logs = try_join_all(calls).await?.into_iter().map(|log| log.data.into()).collect();
    let mut rows = merge(logs, positions);
    let next_cursor = page.finish(&mut rows, |(_, positions)| positions.clone());
    let data = rows.into_iter().map(|(entry, _)| entry).collect();
    Ok(AuditEntryList { data, next_cursor }.encode_to_vec().into())
}

/// Oldest first, each with the positions that follow it. Only a log's first entry is ever taken,
/// so that none is skipped where a clock stepped back.
fn merge(
    mut logs: Vec<VecDeque<AuditEntry>>,
    mut positions: Positions,
) -> Vec<(AuditEntry, Positions)> {
    let next = || {
        let waiting = logs.iter_mut().enumerate().filter(|(_, log)| !log.is_empty());
        let (service, log) = waiting.min_by_key(|(_, log)| log[0].at.parse::<Timestamp>().ok())?;
        let entry = log.pop_front()?;
        positions[service] = entry.sequence;
        Some((entry, positions.clone()))
    };
    std::iter::from_fn(next).collect()
}
