//! Accounts and transfers.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::StatusCode;
use proto::{
    payment::{Transaction, TransferBatchRequest, TransferRequest, TransferResult},
    rpc::ledger,
};

use super::{
    Call,
    prelude::*,
    reply::{CREATED_ONCE, Content, Success, mark_replay, present},
};
use crate::{
    Problem, relay,
    shapes::{BatchResult, BatchResults, BookedTransfer, RefusedTransfer},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        post("create_account", "/v1/accounts", ADMIN)
            .calls(ledger::CREATE_ACCOUNT, Reply::Created)
            .summary("Open an account")
            .example(r#"{"id": "alice", "currency": "EUR"}"#)
            .refuses(&[CONFLICT, RULE]),
        get("list_accounts", "/v1/accounts", ADMIN)
            .calls(ledger::LIST_ACCOUNTS, Reply::Rows)
            .summary("List accounts"),
        get("get_account", "/v1/accounts/{id}", ADMIN_OR_USER)
            .calls(ledger::GET_ACCOUNT, Reply::Record)
            .summary("Get an account and its balance")
            .describe("`available` is the balance less what pending transfers have set aside."),
        get("list_transactions", "/v1/accounts/{id}/transactions", ADMIN_OR_USER)
            .calls(ledger::LIST_HISTORY, Reply::Rows)
            .summary("List an account's history")
            .describe("Each transaction has the balance that it left, in `balance_after`.")
            .path_fills("account_id"),
        post("deposit", "/v1/accounts/{id}/deposits", ADMIN)
            .calls(ledger::DEPOSIT, Reply::Replayable)
            .summary("Put money into an account")
            .path_fills("account_id")
            .idempotent()
            .example(r#"{"amount": "100.00"}"#),
        post("withdraw", "/v1/accounts/{id}/withdrawals", ADMIN)
            .calls(ledger::WITHDRAW, Reply::Replayable)
            .summary("Take money out of an account")
            .path_fills("account_id")
            .idempotent()
            .example(r#"{"amount": "20.00"}"#),
        post("transfer", "/v1/transfers", ADMIN_OR_USER)
            .handled_by(transfer)
            .answers(Success::json::<Transaction>(StatusCode::CREATED, CREATED_ONCE))
            .summary("Send money")
            .describe(
                "Both accounts must hold the currency; for another, get a quote. A refusal for \
                 `insufficient_funds` is final for its key, however late the retry. With \
                 `pending`, the money is only set aside, for the recipient to capture or release.",
            )
            .idempotent()
            .example(
                r#"{"sender_id": "alice", "recipient_id": "bob", "amount": "12.50",
                    "currency": "EUR", "message": "Lunch"}"#,
            )
            .refuses(&[UNKNOWN]),
        post("transfer_batch", "/v1/transfers/batch", ADMIN_OR_USER)
            .handled_by(transfer_batch)
            .items_fail_alone("transfers")
            .answers(Success::ok("Done.", Content::Shape("BatchResults")))
            .summary("Send up to 1000 transfers")
            .describe(
                "Booked in order, so one can spend what an earlier one brought in. Each succeeds \
                 or fails alone, with its own status. With `atomic`, all are booked or none is: \
                 a 422 then names the first at fault, and no request id is used up.",
            )
            .refuses(&[RULE])
            .example(
                r#"{"transfers": [{"request_id": "payroll-2024-05-bob", "sender_id": "alice",
                    "recipient_id": "bob", "amount": "12.50", "currency": "EUR"}]}"#,
            ),
        post("reverse_transfer", "/v1/transfers/{id}/reversal", ADMIN)
            .calls(ledger::REVERSE, Reply::Replayable)
            .summary("Undo a transfer")
            .describe("Moves the original amounts back, once. The recipient must have them.")
            .path_fills("transaction_id")
            .idempotent()
            .example(r#"{"message": "Sent by mistake"}"#)
            .refuses(&[CONFLICT]),
    ]
}

async fn transfer(call: Call, request: TransferRequest) -> Result<Response, Problem> {
    let receipt = call.session.transfer(request).await?;
    let response = (StatusCode::CREATED, Json(present(receipt.transaction)?)).into_response();
    Ok(mark_replay(response, receipt.replayed))
}

async fn transfer_batch(call: Call, batch: TransferBatchRequest) -> Result<Response, Problem> {
    let unreadable = call.input.unreadable_items;
    if batch.atomic()
        && let Some((place, problem)) = unreadable.first()
    {
        let detail = format!("nothing was booked, since transfers[{place}] was refused: {problem}");
        return Err(Problem::new(RULE, "invalid_field", detail));
    }
    let mut results = Vec::new();
    // An empty batch is the ledger's to refuse, but one with nothing readable has its answers.
    if !batch.transfers.is_empty() || unreadable.is_empty() {
        for result in call.session.transfer_batch(batch).await? {
            results.push(batch_result(result)?);
        }
    }
    for (place, problem) in unreadable {
        results.insert(place, refused(Problem::invalid("invalid_field", problem.detail)));
    }
    Ok(Json(BatchResults { results }).into_response())
}

fn batch_result(result: TransferResult) -> Result<BatchResult, Problem> {
    let receipt = match relay::outcome(result) {
        Ok(receipt) => receipt,
        Err(problem) => return Ok(refused(problem)),
    };
    Ok(BatchResult::Booked(BookedTransfer {
        status: StatusCode::CREATED.as_u16(),
        replayed: receipt.replayed,
        transaction: present(receipt.transaction)?,
    }))
}

fn refused(problem: Problem) -> BatchResult {
    BatchResult::Refused(RefusedTransfer {
        status: problem.status.as_u16(),
        replayed: problem.replayed,
        code: problem.code.into(),
        detail: problem.detail,
    })
}
