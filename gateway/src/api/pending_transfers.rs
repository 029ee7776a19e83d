//! Money that a transfer has set aside, until it is captured, is released or expires.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::StatusCode;
use proto::{
    payment::{ReleaseRequest, Transaction},
    rpc::ledger,
};

use super::{
    Call,
    prelude::*,
    reply::{Success, mark_replay, present},
};
use crate::Problem;

const RELEASED_ONCE: &str =
    "Released. A repeat gets the same answer, with `Idempotent-Replayed: true`.";

pub(super) fn operations() -> Vec<Operation> {
    vec![
        post("capture_transfer", "/v1/transfers/{id}/capture", ADMIN_OR_USER)
            .calls(ledger::CAPTURE, Reply::Replayable)
            .summary("Collect a pending transfer")
            .describe(
                "For its recipient or an admin. It pays `amount`, or else all of it, and frees the \
                 rest. 409 once the transfer has been captured, been released or expired.",
            )
            .path_fills("transaction_id")
            .idempotent()
            .example(r#"{"amount": "10.00"}"#)
            .refuses(&[CONFLICT]),
        post("release_transfer", "/v1/transfers/{id}/release", ADMIN_OR_USER)
            .handled_by(release)
            .uses(ledger::RELEASE)
            .answers(Success::json::<Transaction>(StatusCode::OK, RELEASED_ONCE))
            .summary("Give up a pending transfer")
            .describe(
                "For its recipient or an admin. The sender can spend the money again. 409 once \
                 the transfer has been captured, been released or expired.",
            )
            .path_fills("transaction_id")
            .idempotent()
            .refuses(&[CONFLICT]),
        get("list_pending_transfers", "/v1/pending-transfers", ADMIN_OR_USER)
            .calls(ledger::LIST_PENDING_TRANSFERS, Reply::Rows)
            .summary("List pending transfers")
            .describe("Those that have ended are listed too, unless `status` is `pending`.")
            .refuses(&[UNKNOWN]),
        get("get_pending_transfer", "/v1/pending-transfers/{id}", ADMIN_OR_USER)
            .calls(ledger::GET_PENDING_TRANSFER, Reply::Record)
            .summary("Get a pending transfer")
            .describe("For its sender, its recipient or an admin. It says who ended it, and when."),
    ]
}

async fn release(call: Call, request: ReleaseRequest) -> Result<Response, Problem> {
    let receipt = call.session.call(ledger::RELEASE, request).await?;
    Ok(mark_replay(Json(present(receipt.transaction)?).into_response(), receipt.replayed))
}
