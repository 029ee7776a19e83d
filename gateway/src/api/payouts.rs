use axum::{
    Json,
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use proto::{
    common::{Empty, RecordId},
    disbursement::{
        DisbursementPageRequest, ListDisbursementsRequest, ListMonthlyFeesRequest, ListRunsRequest,
        ReportRequest, StartRunRequest, StatementLine,
    },
};

use super::{
    Call, Operation,
    answer::present,
    listing::{Paged, paged_csv},
    operation::{
        Source,
        refusals::{CONFLICT, RULE, UNKNOWN},
    },
};
use crate::{Problem, Session, shapes::Statement, streaming};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write(
            "start_run",
            "Run the payouts",
            |session, run: StartRunRequest| async move { Ok(session.runs().start_run(run).await?) },
        )
        .describe("Answers when the run is done. Running the same days again changes nothing.")
        .example(r#"{"through": "2024-05-31", "backfill": true, "dry_run": true}"#)
        .refuses(&[UNKNOWN, CONFLICT, RULE])
        .slow(),
        Operation::list(
            "list_runs",
            "List past runs",
            |session, page: ListRunsRequest| async move { Ok(session.runs().list_runs(page).await?) },
        ),
        Operation::read("get_run", "Get a run", |session, id: RecordId| async move {
            Ok(session.runs().get_run(id).await?)
        })
        .by_id(),
        Operation::list(
            "list_disbursements",
            "List disbursements",
            |session, filter: ListDisbursementsRequest| async move {
                Ok(session.disbursements().list_disbursements(filter).await?)
            },
        )
        .refuses(&[UNKNOWN]),
        Operation::read(
            "get_disbursement",
            "Get a disbursement",
            |session, id: RecordId| async move {
                Ok(session.disbursements().get_disbursement(id).await?)
            },
        )
        .describe("By its reference, or by an end-to-end id that it was sent to the bank under.")
        .path("reference", "id"),
        Operation::list(
            "list_disbursement_orders",
            "List a disbursement's orders",
            |session, page: DisbursementPageRequest| async move {
                Ok(session.disbursements().list_disbursement_orders(page).await?)
            },
        )
        .path("reference", "reference"),
        Operation::custom("get_statement", "Get a statement", Source::Query, statement)
            .describe("The lines add up to the amount. Without `limit`, all of them are sent.")
            .path("reference", "reference")
            .answers_rows::<Statement>(),
        Operation::list(
            "list_monthly_fees",
            "List minimum monthly fees",
            |session, filter: ListMonthlyFeesRequest| async move {
                Ok(session.disbursements().list_monthly_fees(filter).await?)
            },
        )
        .refuses(&[UNKNOWN]),
        Operation::report(
            "get_yearly_report",
            "Report by year",
            &["month", "merchant_reference"],
            |session, filter: ReportRequest| async move {
                Ok(session.reports().get_yearly_report(filter).await?)
            },
        )
        .refuses(&[UNKNOWN]),
        Operation::report(
            "get_monthly_report",
            "Report by month",
            &["merchant_reference"],
            |session, filter: ReportRequest| async move {
                Ok(session.reports().get_monthly_report(filter).await?)
            },
        )
        .refuses(&[UNKNOWN]),
        Operation::report(
            "get_merchant_report",
            "Report by merchant",
            &["month"],
            |session, filter: ReportRequest| async move {
                Ok(session.reports().get_merchant_report(filter).await?)
            },
        )
        .refuses(&[UNKNOWN]),
        Operation::read(
            "get_overview",
            "See where payouts stand",
            |session, _: Empty| async move { Ok(session.reports().get_overview(Empty {}).await?) },
        ),
    ]
}

async fn statement(call: Call, request: DisbursementPageRequest) -> Result<Response, Problem> {
    if call.wants_csv()? {
        return paged_csv(call, request, lines).await;
    }
    if request.has_limit() {
        return Ok(Json(statement_page(&call.session, request).await?).into_response());
    }
    let first = statement_page(&call.session, request.full_page(None)).await?;
    let Some(second) = first.next_cursor else { return Ok(Json(first).into_response()) };

    // The disbursement's object is left open, for the lines to follow as they are fetched.
    let mut opening = serde_json::to_vec(&first.disbursement).map_err(Problem::internal)?;
    opening.pop();
    opening.extend(br#","lines":["#);
    let rest = streaming::pages(call.session, move |session, cursor| {
        lines(session, request.full_page(cursor.or_else(|| Some(second.clone()))))
    });
    let pages = stream::iter([Ok(first.lines)]).chain(rest).boxed();
    let pieces = streaming::json_rows(opening, pages, r#"],"next_cursor":null}"#);
    streaming::respond("application/json", pieces).await
}

async fn statement_page(
    session: &Session,
    request: DisbursementPageRequest,
) -> Result<Statement, Problem> {
    let page = session.disbursements().get_statement(request).await?.into_inner();
    let disbursement = present(page.disbursement)?;
    Ok(Statement { disbursement, lines: page.lines, next_cursor: page.next_cursor })
}

async fn lines(
    session: Session,
    request: DisbursementPageRequest,
) -> Result<(Vec<StatementLine>, Option<String>), Problem> {
    let page = session.disbursements().get_statement(request).await?.into_inner();
    Ok((page.lines, page.next_cursor))
}
