//! Runs, disbursements and reports.

use proto::rpc::{checklists, disbursements, reports, runs, search};

use super::prelude::*;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        post("start_run", "/v1/runs", STAFF)
            .calls(runs::START_RUN, Reply::Record)
            .summary("Run the payouts")
            .describe(
                "Answers when the run is done. Running the same days again changes nothing. A dry \
                 run is not stored. Send its `digest` to pay exactly what it showed: the run is \
                 refused if it would differ, and a merchant whose payouts change while it is \
                 under way is paid nothing and listed in `failures`.",
            )
            .example(r#"{"through": "2024-05-31", "backfill": true, "dry_run": true}"#)
            .refuses(&[UNKNOWN, CONFLICT, RULE])
            .slow(),
        get("list_runs", "/v1/runs", STAFF)
            .calls(runs::LIST_RUNS, Reply::Rows)
            .summary("List past runs"),
        get("get_run", "/v1/runs/{id}", STAFF)
            .calls(runs::GET_RUN, Reply::Record)
            .summary("Get a run"),
        get("list_disbursements", "/v1/disbursements", STAFF_OR_MERCHANT)
            .calls(disbursements::LIST_DISBURSEMENTS, Reply::Rows)
            .summary("List disbursements")
            .refuses(&[UNKNOWN]),
        get("get_disbursement", "/v1/disbursements/{reference}", STAFF_OR_MERCHANT)
            .calls(disbursements::GET_DISBURSEMENT, Reply::Record)
            .summary("Get a disbursement")
            .describe(
                "By its reference, or by an end-to-end id that it was sent to the bank under.",
            ),
        get("list_disbursement_orders", "/v1/disbursements/{reference}/orders", STAFF_OR_MERCHANT)
            .calls(disbursements::LIST_DISBURSEMENT_ORDERS, Reply::Rows)
            .summary("List a disbursement's orders"),
        get("get_statement", "/v1/disbursements/{reference}/statement", STAFF_OR_MERCHANT)
            .calls(disbursements::GET_STATEMENT, Reply::AllRows)
            .summary("Get a statement")
            .describe("The lines add up to the amount. Without `limit`, all of them are sent."),
        get("list_monthly_fees", "/v1/monthly-fees", STAFF_OR_MERCHANT)
            .calls(disbursements::LIST_MONTHLY_FEES, Reply::Rows)
            .summary("List minimum monthly fees")
            .refuses(&[UNKNOWN]),
        get("get_yearly_report", "/v1/reports/yearly", STAFF)
            .calls(reports::GET_YEARLY_REPORT, Reply::RowsWithout(&["month", "merchant_reference"]))
            .summary("Report by year")
            .refuses(&[UNKNOWN]),
        get("get_monthly_report", "/v1/reports/monthly", STAFF)
            .calls(reports::GET_MONTHLY_REPORT, Reply::RowsWithout(&["merchant_reference"]))
            .summary("Report by month")
            .refuses(&[UNKNOWN]),
        get("get_merchant_report", "/v1/reports/merchants", STAFF)
            .calls(reports::LIST_MERCHANT_REPORT, Reply::AllRowsWithout(&["month"]))
            .summary("Report by merchant")
            .describe("Without `limit`, all rows are sent.")
            .refuses(&[UNKNOWN]),
        get("get_overview", "/v1/overview", STAFF)
            .calls(reports::GET_OVERVIEW, Reply::Record)
            .summary("See where payouts stand"),
        get("get_checklist", "/v1/checklist", STAFF)
            .calls(checklists::GET_CHECKLIST, Reply::Record)
            .summary("See how far the month's work has got, and the cash that is needed"),
        get("search", "/v1/search", STAFF_OR_MERCHANT)
            .calls(search::LIST_MATCHES, Reply::Rows)
            .summary("Find a record by its id or amount")
            .describe(
                "A text that is nobody's id is looked for as an amount: among all bank payments, \
                 and the latest 5,000 records of each other kind.",
            )
            .refuses(&[UNKNOWN]),
    ]
}
