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
        Operation::write("start_run", rpc!(runs.start_run(StartRunRequest)))
            .summary("Run the payouts")
            .describe(
                "Answers when the run is done. Running the same days again changes nothing. A dry \
                 run is not stored.",
            )
            .example(r#"{"through": "2024-05-31", "backfill": true, "dry_run": true}"#)
            .refuses(&[UNKNOWN, CONFLICT, RULE])
            .slow(),
        Operation::list("list_runs", rpc!(runs.list_runs(ListRunsRequest)))
            .summary("List past runs"),
        Operation::read("get_run", rpc!(runs.get_run(RecordId))).summary("Get a run").by_id(),
        Operation::list(
            "list_disbursements",
            rpc!(disbursements.list_disbursements(ListDisbursementsRequest)),
        )
        .summary("List disbursements")
        .refuses(&[UNKNOWN]),
        Operation::read("get_disbursement", rpc!(disbursements.get_disbursement(RecordId)))
            .summary("Get a disbursement")
            .describe(
                "By its reference, or by an end-to-end id that it was sent to the bank under.",
            )
            .path("reference", "id"),
        Operation::list(
            "list_disbursement_orders",
            rpc!(disbursements.list_disbursement_orders(DisbursementPageRequest)),
        )
        .summary("List a disbursement's orders")
        .path("reference", "reference"),
        Operation::custom("get_statement", Source::Query, statement)
            .summary("Get a statement")
            .describe("The lines add up to the amount. Without `limit`, all of them are sent.")
            .path("reference", "reference")
            .answers_rows::<Statement>(),
        Operation::list(
            "list_monthly_fees",
            rpc!(disbursements.list_monthly_fees(ListMonthlyFeesRequest)),
        )
        .summary("List minimum monthly fees")
        .refuses(&[UNKNOWN]),
        Operation::report(
            "get_yearly_report",
            &["month", "merchant_reference"],
            rpc!(reports.get_yearly_report(ReportRequest)),
        )
        .summary("Report by year")
        .refuses(&[UNKNOWN]),
        Operation::report(
            "get_monthly_report",
            &["merchant_reference"],
            rpc!(reports.get_monthly_report(ReportRequest)),
        )
        .summary("Report by month")
        .refuses(&[UNKNOWN]),
        Operation::report(
            "get_merchant_report",
            &["month"],
            rpc!(reports.get_merchant_report(ReportRequest)),
        )
        .summary("Report by merchant")
        .refuses(&[UNKNOWN]),
        Operation::read("get_overview", rpc!(reports.get_overview(Empty)))
            .summary("See where payouts stand"),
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
