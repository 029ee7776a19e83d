//! Lists and reports, which answer with JSON or with CSV.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use futures::TryFutureExt;
use http::{HeaderValue, StatusCode};
use platform::page::MAX_LIMIT;
use proto::{auth as a, common as c, disbursement as d, imports as i, payment as p};

use super::{
    Call, Operation,
    answer::{Message, Success},
    operation::{Input, Outcome, Source, Switch},
};
use crate::{Problem, Session, csv, streaming};

/// A request for one page.
pub(super) trait Paged: Input + Clone + Sync {
    fn has_limit(&self) -> bool;
    /// The same request for a full page, from `cursor` if there is one.
    fn full_page(&self, cursor: Option<String>) -> Self;
}

/// An answer that holds rows, and maybe the cursor of the next ones.
pub(super) trait List: Message {
    type Row: Message;
    fn into_page(self) -> (Vec<Self::Row>, Option<String>);
}

macro_rules! paged {
    ($($request:ty),* $(,)?) => {
        $(impl Paged for $request {
            fn has_limit(&self) -> bool {
                self.limit.is_some()
            }

            fn full_page(&self, cursor: Option<String>) -> Self {
                let mut request = self.clone();
                request.limit = Some(MAX_LIMIT);
                request.cursor = cursor.or(request.cursor);
                request
            }
        })*
    };
}

paged!(
    c::PageRequest,
    d::DisbursementPageRequest,
    d::ListBankFilesRequest,
    d::ListDisbursementsRequest,
    d::ListMerchantsRequest,
    d::ListMonthlyFeesRequest,
    d::ListPlansRequest,
    d::ListRunsRequest,
    i::ImportPageRequest,
    i::ListImportsRequest,
    p::ListHistoryRequest,
);

macro_rules! lists {
    ($($list:ty: $row:ty $(, $cursor:ident)?;)*) => {
        $(impl List for $list {
            type Row = $row;

            fn into_page(self) -> (Vec<$row>, Option<String>) {
                (self.data, None $(.or(self.$cursor))?)
            }
        })*
    };
}

lists! {
    a::ApiKeyList: a::ApiKey, next_cursor;
    c::AuditEntryList: c::AuditEntry, next_cursor;
    d::BankFileList: d::BankFile, next_cursor;
    d::DisbursementList: d::Disbursement, next_cursor;
    d::MerchantList: d::Merchant, next_cursor;
    d::MonthlyFeeList: d::MonthlyFee, next_cursor;
    d::PaidOrderList: d::PaidOrder, next_cursor;
    d::PlanList: d::Plan, next_cursor;
    d::RunList: d::Run, next_cursor;
    i::ImportList: i::Import, next_cursor;
    i::RowProblemList: i::RowProblem, next_cursor;
    p::AccountList: p::Account, next_cursor;
    p::TransactionList: p::Transaction, next_cursor;
    d::Report: d::ReportRow;
    i::Forecast: i::ForecastRow;
    p::Rates: p::StoredRate;
}

impl Operation {
    /// A paged list.
    pub(super) fn list<I: Paged, L: List, F: Outcome<tonic::Response<L>>>(
        name: &'static str,
        fetch: fn(Session, I) -> F,
    ) -> Self {
        let handler = move |call: Call, request: I| async move {
            if !call.wants_csv()? {
                return Ok(json(fetch(call.session, request).await?));
            }
            let rows = move |session, request| {
                fetch(session, request).map_ok(|list| list.into_inner().into_page())
            };
            paged_csv(call, request, rows).await
        };
        Self::custom(name, Source::Query, handler).answers_rows::<L>()
    }

    /// Rows that come all at once. `without` names fields that this report leaves empty.
    pub(super) fn report<I: Input, L: List, F: Outcome<tonic::Response<L>>>(
        name: &'static str,
        without: &'static [&'static str],
        fetch: fn(Session, I) -> F,
    ) -> Self {
        let handler = move |call: Call, request: I| async move {
            let (wants_csv, filename) = (call.wants_csv()?, call.csv_name());
            let report = fetch(call.session, request).await?;
            match wants_csv {
                true => csv::table(&filename, without, &report.into_inner().into_page().0),
                false => Ok(json(report)),
            }
        };
        Self::custom(name, Source::Query, handler).answers_rows::<L>()
    }

    /// Documents an answer that is `T`, or CSV with `format=csv`.
    pub(super) fn answers_rows<T: Message>(self) -> Self {
        self.with(Switch::Format)
            .answers(Success::json::<T>(StatusCode::OK, "The rows."))
            .answers(Success::file("text/csv"))
    }
}

pub(super) fn json<T: Message>(answer: tonic::Response<T>) -> Response {
    Json(answer.into_inner()).into_response()
}

/// Every page, unless the request has a limit: then that page, with the next cursor in a header.
pub(super) async fn paged_csv<I: Paged, Row: Message, F: Outcome<(Vec<Row>, Option<String>)>>(
    call: Call,
    request: I,
    fetch: impl Fn(Session, I) -> F + Send + Sync + 'static,
) -> Result<Response, Problem> {
    let filename = call.csv_name();
    if !request.has_limit() {
        let page = move |session, cursor| fetch(session, request.full_page(cursor));
        return csv::download(&filename, streaming::pages(call.session, page)).await;
    }
    let (rows, next) = fetch(call.session, request).await?;
    let mut response = csv::table(&filename, &[], &rows)?;
    if let Some(next) = next.and_then(|next| HeaderValue::try_from(next).ok()) {
        response.headers_mut().insert("x-next-cursor", next);
    }
    Ok(response)
}
