//! The whole trial balance or journal, sent as it is read.

use axum::response::Response;
use futures::{StreamExt, TryStreamExt, stream};
use platform::page::MAX_LIMIT;
use proto::{
    payment::{JournalLine, ListJournalRequest, TrialBalanceRequest},
    rpc::journal as calls,
    schema::Described,
};
use serde::Serialize;
use serde_json::json;
use tracing::{Instrument, Span};

use super::plain_text;
use crate::{
    Problem, Session,
    csv::{self, Sheet},
    problem::{DEADLINE, within},
    streaming::{self, Pieces},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    Csv,
    /// For the journal alone.
    Ledger,
}

pub async fn trial_balance(
    session: Session,
    request: TrialBalanceRequest,
    format: Format,
) -> Result<Response, Problem> {
    let name = file_name("trial-balance", [&request.as_of]);
    let pages = session.download(calls::GET_WHOLE_TRIAL_BALANCE, request).await?;
    rows(&name, pages.map_ok(|page| page.data).boxed(), format).await
}

pub async fn journal(
    session: Session,
    request: ListJournalRequest,
    format: Format,
) -> Result<Response, Problem> {
    let name = file_name("journal", [&request.from, &request.to]);
    let pages = if request.summary() {
        session.download(calls::GET_WHOLE_SUMMARY, request).await?.map_ok(|page| page.data).boxed()
    } else {
        legs(session, request)
    };
    if format != Format::Ledger {
        return rows(&name, pages, format).await;
    }
    let mut writer = plain_text::Writer::default();
    let pieces = pages.map_ok(move |lines| bytes::Bytes::from(writer.write(&lines))).boxed();
    let response = streaming::respond("text/plain; charset=utf-8", pieces).await?;
    Ok(streaming::attachment(&format!("{name}.journal"), response))
}

/// A page at a time, so that a slow reader keeps no call open. What is booked meanwhile is in it
/// with all its legs, or with none.
fn legs(session: Session, request: ListJournalRequest) -> Pieces<Vec<JournalLine>> {
    let span = Span::current();
    let first = ListJournalRequest { limit: Some(MAX_LIMIT), ..request };
    let next = move |request: Option<ListJournalRequest>| {
        let session = session.clone();
        let page = async move {
            let Some(request) = request else { return Ok::<_, Problem>(None) };
            let session = session.with_bulk_turn().await?;
            let page = within(DEADLINE, session.call(calls::LIST_JOURNAL, request.clone())).await?;
            let after = |cursor| ListJournalRequest { cursor: Some(cursor), ..request };
            Ok(Some((page.data, page.next_cursor.map(after))))
        };
        page.instrument(span.clone())
    };
    stream::try_unfold(Some(first), next).boxed()
}

async fn rows<Row: Serialize + Described + 'static>(
    name: &str,
    pages: Pieces<Vec<Row>>,
    format: Format,
) -> Result<Response, Problem> {
    if format == Format::Csv {
        let pages = pages.map_ok(|rows| rows.iter().map(|row| json!(row)).collect::<Vec<_>>());
        let sheet = Sheet::of(Row::schema(), &[]);
        return csv::download(&format!("{name}.csv"), sheet, pages.boxed()).await;
    }
    let pieces = streaming::json_rows(br#"{"data":["#.to_vec(), pages, r#"],"next_cursor":null}"#);
    streaming::respond("application/json", pieces).await
}

fn file_name<const N: usize>(subject: &str, days: [&Option<String>; N]) -> String {
    let days = days.into_iter().flatten().map(String::as_str);
    [subject].into_iter().chain(days).collect::<Vec<_>>().join("-")
}
