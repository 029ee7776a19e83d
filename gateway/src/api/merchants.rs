//! Merchants and their plans.

use axum::response::Response;
use http::StatusCode;
use proto::{
    disbursement::{BankDetailsRequest, NewBankDetails},
    rpc::{merchants, sign_in_links},
};

use super::{Call, prelude::*, reply::Success};
use crate::{Problem, problem::awaiting_approval};

const BANK_DETAILS_REQUESTS: &str = "/v1/merchants/{reference}/bank-details-requests";

pub(super) fn operations() -> Vec<Operation> {
    vec![
        post("create_merchant", "/v1/merchants", STAFF)
            .calls(merchants::CREATE_MERCHANT, Reply::Created)
            .may_wait()
            .summary("Add a merchant")
            .example(
                r#"{"reference": "corner_books", "email": "accounts@example.com",
                "live_on": "2024-01-01", "disbursement_frequency": "DAILY",
                "minimum_monthly_fee": "15.00"}"#,
            )
            .refuses(&[CONFLICT, RULE]),
        get("list_merchants", "/v1/merchants", STAFF_OR_MERCHANT)
            .calls(merchants::LIST_MERCHANTS, Reply::Rows)
            .summary("List merchants"),
        get("get_merchant", "/v1/merchants/{reference}", STAFF_OR_MERCHANT)
            .calls(merchants::GET_MERCHANT, Reply::Record)
            .summary("Get a merchant"),
        patch("update_merchant", "/v1/merchants/{reference}", STAFF)
            .calls(merchants::UPDATE_MERCHANT, Reply::Record)
            .may_wait()
            .summary("Change a merchant, or put it on hold")
            .describe(
                "New terms apply to what is not yet run. Only an admin changes bank details. Null \
                 or an empty string clears `email`, `ends_on`, `hold_reason`, a bank detail or a \
                 detail of identity.",
            )
            .example(r#"{"on_hold": true, "hold_reason": "Checking new bank details"}"#)
            .refuses(&[CONFLICT, RULE]),
        post("request_bank_details", BANK_DETAILS_REQUESTS, STAFF_OR_MERCHANT)
            .handled_by(request_bank_details)
            .uses(merchants::REQUEST_BANK_DETAILS)
            .answers(Success::json::<BankDetailsRequest>(StatusCode::ACCEPTED, "It waits."))
            .summary("Ask for new bank details")
            .describe(
                "They take effect only when an admin approves them, whatever `REMIT_APPROVALS` \
                 says. A new request takes the place of one that waits, up to 5 times in a day.",
            )
            .example(r#"{"name": "Corner Books Ltd", "iban": "NL91ABNA0417164300"}"#)
            .refuses(&[RULE]),
        get("list_bank_details_requests", BANK_DETAILS_REQUESTS, STAFF_OR_MERCHANT)
            .calls(merchants::LIST_BANK_DETAILS_REQUESTS, Reply::Record)
            .summary("See what became of a merchant's requests for new bank details"),
        post("create_sign_in_link", "/v1/merchants/{reference}/sign-in-links", STAFF)
            .calls(sign_in_links::CREATE_SIGN_IN_LINK, Reply::Created)
            .summary("Make or mail a link with which a merchant signs in")
            .describe(
                "It works once, for 3 days. A link that is shown counts as the caller too, who \
                 therefore cannot approve what is asked for with it.",
            )
            .example(r#"{"mail": false}"#)
            .refuses(&[RULE]),
        get("get_merchant_balance", "/v1/merchants/{reference}/balance", STAFF_OR_MERCHANT)
            .calls(merchants::GET_BALANCE, Reply::Record)
            .summary("See where a merchant's money is"),
        post("release_reserve", "/v1/merchants/{reference}/reserve/release", ADMIN)
            .calls(merchants::RELEASE_RESERVE, Reply::Record)
            .may_wait()
            .summary("Release a merchant's reserve early")
            .describe(
                "All that is held now is due on the next payout day. Later payouts are held as \
                 before. Answers with the balance.",
            ),
        post("create_plan", "/v1/plans", ADMIN)
            .calls(merchants::CREATE_PLAN, Reply::Created)
            .may_wait()
            .summary("Add a price plan")
            .describe(
                "A plan that would change the price of a stored order is refused, with the first \
                 date from which it would be accepted.",
            )
            .example(
                r#"{"merchant_reference": "corner_books", "effective_from": "2024-06-01",
                "tiers": [{"from": "0", "rate": "0.012"}, {"from": "100.00", "rate": "0.009"}]}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT, RULE]),
        get("list_plans", "/v1/plans", STAFF)
            .calls(merchants::LIST_PLANS, Reply::Rows)
            .summary("List price plans")
            .refuses(&[UNKNOWN]),
        get("list_merchant_plans", "/v1/merchants/{reference}/plans", STAFF_OR_MERCHANT)
            .calls(merchants::LIST_MERCHANT_PLANS, Reply::Rows)
            .summary("List a merchant's prices")
            .describe("Its own plans and the defaults of its currency, each with worked examples."),
        delete("withdraw_plan", "/v1/plans/{id}", ADMIN)
            .calls(merchants::WITHDRAW_PLAN, Reply::Record)
            .may_wait()
            .summary("Withdraw a plan")
            .describe("Only while it has priced no order. Answers with the plan that is gone.")
            .refuses(&[CONFLICT, RULE]),
    ]
}

async fn request_bank_details(call: Call, details: NewBankDetails) -> Result<Response, Problem> {
    let request = call.session.call(merchants::REQUEST_BANK_DETAILS, details).await?;
    Ok(awaiting_approval(&request.approval_id, &request))
}
