//! What must be settled before a month can be closed.

use jiff::{SignedDuration, Timestamp, civil::Date};
use platform::{Result, approvals, input};
use proto::{
    common::{Check, SealReportRequest, seals_client::SealsClient},
    disbursement::OpenItem,
};
use rules::calendar::month_name;

use super::{Closer, store};
use crate::journal::{self, lock::ClosedThrough};

/// A transfer that was made just before midnight may be committed just after it.
const AFTER_MIDNIGHT: SignedDuration = SignedDuration::from_mins(1);

fn item(code: &str, count: i64, detail: String) -> OpenItem {
    OpenItem { code: code.to_owned(), count: count.unsigned_abs(), detail, confirmable: false }
}

/// Months close in order, except that the first close takes all earlier ones with it.
pub fn out_of_order(closed: ClosedThrough, month: Date) -> Option<OpenItem> {
    let next = closed.first_open_day().filter(|next| *next < month)?;
    Some(item("earlier_month_open", 1, format!("close {} first", month_name(next))))
}

pub async fn list(closer: &Closer, closed: ClosedThrough, month: Date) -> Result<Vec<OpenItem>> {
    let Closer { pool, journal, .. } = closer;
    let last_day = month.last_of_month();
    let mut open = Vec::from_iter(out_of_order(closed, month));
    if input::utc_date(Timestamp::now() - AFTER_MIDNIGHT) <= last_day {
        open.push(item("month_not_ended", 1, format!("the month runs until {last_day}, in UTC")));
    }

    let (count, named) = store::merchants_not_run(pool, last_day).await?;
    if count > 0 {
        let more = if count > named.len() as i64 { " and others" } else { "" };
        let detail = format!("run the payouts through {last_day} for {}{more}", named.join(", "));
        open.push(item("merchants_not_run", count, detail));
    }

    if !closer.catch_up().await? {
        let count = journal::store::backlog(pool).await?.count;
        open.push(item("pending_postings", count, "postings have yet to reach the ledger".into()));
    }

    let checks = verify(closer).await?;
    let failed: Vec<_> = checks.into_iter().filter(|it| !it.ok).map(|it| it.name).collect();
    if !failed.is_empty() {
        let detail = format!("verify fails in {}", failed.join(", "));
        open.push(item("verify_failed", failed.len() as i64, detail));
    }

    let count = store::unmatched_entries(pool, closed.first_open_day(), last_day).await?;
    if count > 0 {
        let detail = format!("match or explain the bank's entries through {last_day}");
        open.push(OpenItem { confirmable: true, ..item("unmatched_bank_entries", count, detail) });
    }

    let waiting = approvals::waiting_through(pool, journal.upstream(), last_day).await?;
    if let Some(first) = waiting.first() {
        let detail = format!("approve or reject the requests that wait, such as {}", first.id);
        let count = waiting.len() as i64;
        open.push(OpenItem { confirmable: true, ..item("waiting_approvals", count, detail) });
    }
    Ok(open)
}

async fn verify(closer: &Closer) -> Result<Vec<Check>> {
    let mut checks = (closer.verify)(closer.pool.clone(), closer.journal.clone()).await?;
    checks.extend(closer.own_chain.report(None).await?.checks);
    for service in &closer.other_services {
        let mut seals = SealsClient::new(service.clone());
        checks
            .extend(seals.get_seal_report(SealReportRequest::default()).await?.into_inner().checks);
    }
    Ok(checks)
}
