use std::collections::VecDeque;

use futures::future::try_join_all;
use jiff::Timestamp;
use platform::page::Page;
use proto::common::{AuditEntry, AuditEntryList, Empty, ListAuditEntriesRequest, PageRequest};

use super::Operation;
use crate::{Problem, Session};

/// The last sequence number that was listed from each service's log.
type Positions = [i64; 3];

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::list("list_audit_log", log)
            .summary("List changes to keys, rates, plans and bank details"),
        Operation::read("verify", rpc!(books.verify(Empty)))
            .summary("Check the books")
            .describe(
                "Recomputes the ledger and the disbursements. A failed check is 200, not `ok`.",
            )
            .slow(),
        Operation::write("repost", rpc!(books.repost(Empty)))
            .summary("Send missing postings again")
            .describe("For a ledger that was restored to an older point. Nothing is posted twice.")
            .slow(),
    ]
}

async fn log(
    session: Session,
    request: PageRequest,
) -> Result<tonic::Response<AuditEntryList>, Problem> {
    let page = Page::<Positions>::new(request.limit, request.cursor.as_deref())?;
    let (positions, limit) = (page.after.unwrap_or_default(), page.fetch() as u32);
    let logs = session.audit_logs().into_iter().zip(positions).map(|(mut log, after)| async move {
        let entries = log.list_audit_entries(ListAuditEntriesRequest { after, limit }).await?;
        Ok::<_, Problem>(VecDeque::from(entries.into_inner().data))
    });
    let mut rows = merge(try_join_all(logs).await?, positions);
    let next_cursor = page.finish(&mut rows, |(_, positions)| *positions);
    let data = rows.into_iter().map(|(entry, _)| entry).collect();
    Ok(AuditEntryList { data, next_cursor }.into())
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
        Some((entry, positions))
    };
    std::iter::from_fn(next).collect()
}
