//! Disbursements, their statements and returns.

use askama::Template;
use axum::{
    Form, Router,
    extract::{Path, Query},
    routing::{get, post},
};
use platform::{identity::Role, page::MAX_LIMIT};
use proto::disbursement::{
    Disbursement, DisbursementList, DisbursementPageRequest, ListDisbursementsRequest,
    ReturnDisbursementRequest, Statement, StatementLine,
};
use serde::Deserialize;

use super::{PAGE_ROWS, given, go_to};
use crate::{
    console::{Page, format, link, notice::Notice, unreadable, visit::Visit},
    csv, streaming,
};

pub fn routes() -> Router {
    Router::new()
        .route("/console/disbursements", get(list))
        .route("/console/disbursements.csv", get(list_csv))
        .route("/console/disbursements/{reference}", get(open))
        .route("/console/disbursements/{reference}/statement.csv", get(statement_csv))
        .route("/console/disbursements/{reference}/return", post(record_return))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    merchant: String,
    from: String,
    to: String,
    status: String,
}

impl Filter {
    fn is_set(&self) -> bool {
        [&self.merchant, &self.from, &self.to, &self.status].iter().any(|field| !field.is_empty())
    }

    fn request(&self, limit: Option<u32>, cursor: Option<String>) -> ListDisbursementsRequest {
        ListDisbursementsRequest {
            merchant_reference: given(&self.merchant),
            from: given(&self.from),
            to: given(&self.to),
            status: given(&self.status),
            limit,
            cursor,
            newest_first: Some(true),
        }
    }
}

#[derive(Template)]
#[template(path = "disbursements.html")]
struct ListPage<'a> {
    visit: &'a Visit,
    filter: Filter,
    disbursements: DisbursementList,
}

async fn list(visit: Visit, Query(filter): Query<Filter>) -> Page {
    let mut client = visit.permit("list_disbursements").await?.disbursements();
    let request = filter.request(PAGE_ROWS, visit.cursor());
    let disbursements = visit.listing(client.list_disbursements(request).await)?;
    visit.show(ListPage { visit: &visit, filter, disbursements })
}

async fn list_csv(visit: Visit, Query(filter): Query<Filter>) -> Page {
    let pages =
        streaming::pages(visit.permit("list_disbursements").await?, move |session, cursor| {
            let request = filter.request(Some(MAX_LIMIT), cursor);
            async move {
                let page = session.disbursements().list_disbursements(request).await?.into_inner();
                Ok((page.data, page.next_cursor))
            }
        });
    csv::download("disbursements.csv", pages).await
}

#[derive(Deserialize)]
struct Return {
    end_to_end_id: String,
    reason: String,
}

#[derive(Template)]
#[template(path = "statement.html")]
struct StatementPage<'a> {
    visit: &'a Visit,
    payout: Disbursement,
    lines: Vec<StatementLine>,
    next_cursor: Option<String>,
    returned: Return,
}

impl StatementPage<'_> {
    fn can_be_returned(&self) -> bool {
        self.visit.may("return_disbursement")
            && self.payout.end_to_end_id.is_some()
            && matches!(self.payout.status.as_str(), "sent" | "paid")
    }
}

async fn open(visit: Visit, Path(reference): Path<String>) -> Page {
    show(&visit, reference, None).await
}

async fn show(visit: &Visit, reference: String, typed: Option<Return>) -> Page {
    let mut client = visit.permit("get_statement").await?.disbursements();
    // The longest page there is, so that nearly every statement prints whole.
    let request =
        DisbursementPageRequest { reference, limit: Some(MAX_LIMIT), cursor: visit.cursor() };
    let Statement { disbursement, lines, next_cursor } =
        client.get_statement(request).await?.into_inner();
    let payout = disbursement.ok_or_else(unreadable)?;
    let returned = typed.unwrap_or_else(|| Return {
        end_to_end_id: payout.end_to_end_id().into(),
        reason: String::new(),
    });
    visit.show(StatementPage { visit, payout, lines, next_cursor, returned })
}

async fn statement_csv(visit: Visit, Path(reference): Path<String>) -> Page {
    let name = format!("statement-{reference}.csv");
    let pages = streaming::pages(visit.permit("get_statement").await?, move |session, cursor| {
        let reference = reference.clone();
        async move {
            let request = DisbursementPageRequest { reference, limit: Some(MAX_LIMIT), cursor };
            let page = session.disbursements().get_statement(request).await?.into_inner();
            Ok((page.lines, page.next_cursor))
        }
    });
    csv::download(&name, pages).await
}

async fn record_return(
    visit: Visit,
    Path(reference): Path<String>,
    Form(form): Form<Return>,
) -> Page {
    let mut client = visit.permit("return_disbursement").await?.bank_files();
    let request = ReturnDisbursementRequest {
        reference: reference.clone(),
        end_to_end_id: form.end_to_end_id.trim().into(),
        reason: form.reason.trim().into(),
    };
    match visit.attempt(client.return_disbursement(request).await) {
        Some(payout) => go_to(&Notice::Returned.at(&link::disbursement(&payout.reference))),
        None => show(&visit, reference, Some(form)).await,
    }
}
