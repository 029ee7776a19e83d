use axum::Json;
use http::StatusCode;
use proto::{
    common::PageRequest,
    payment::{
        CreateAccountRequest, FundsRequest, GetAccountRequest, ListHistoryRequest, Receipt,
        ReverseRequest, Transaction, TransferBatchRequest, TransferRequest, TransferResult,
    },
};
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use super::{
    Operation,
    answer::{Replayable, created, present},
    operation::refusals::{CONFLICT, RULE, UNKNOWN},
};
use crate::{
    Problem, Session, relay,
    shapes::{BatchResult, BatchResults, BookedTransfer, RefusedTransfer},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write(
            "create_account",
            rpc!(ledger.create_account(CreateAccountRequest), created),
        )
        .summary("Open an account")
        .example(r#"{"id": "alice", "currency": "EUR"}"#)
        .refuses(&[CONFLICT, RULE]),
        Operation::list("list_accounts", rpc!(ledger.list_accounts(PageRequest)))
            .summary("List accounts"),
        Operation::read("get_account", rpc!(ledger.get_account(GetAccountRequest)))
            .summary("Get an account and its balance")
            .by_id(),
        Operation::list("list_transactions", rpc!(ledger.list_history(ListHistoryRequest)))
            .summary("List an account's history")
            .describe("Each transaction has the balance that it left, in `balance_after`.")
            .path("id", "account_id"),
        Operation::write("deposit", rpc!(ledger.deposit(FundsRequest), booked))
            .summary("Put money into an account")
            .path("id", "account_id")
            .idempotent()
            .example(r#"{"amount": "100.00"}"#),
        Operation::write("withdraw", rpc!(ledger.withdraw(FundsRequest), booked))
            .summary("Take money out of an account")
            .path("id", "account_id")
            .idempotent()
            .example(r#"{"amount": "20.00"}"#),
        Operation::write("transfer", transfer)
            .summary("Send money")
            .describe(
                "Both accounts must hold the currency; for another, get a quote. A refusal for \
                 `insufficient_funds` is final for its key, however late the retry.",
            )
            .idempotent()
            .example(
                r#"{"sender_id": "alice", "recipient_id": "bob", "amount": "12.50",
                    "currency": "EUR", "message": "Lunch"}"#,
            )
            .refuses(&[UNKNOWN]),
        Operation::write("transfer_batch", transfer_batch)
            .summary("Send up to 1000 transfers")
            .describe("Booked in order. Each succeeds or fails alone, with its own status.")
            .example(
                r#"{"transfers": [{"request_id": "payroll-2024-05-bob", "sender_id": "alice",
                    "recipient_id": "bob", "amount": "12.50", "currency": "EUR"}]}"#,
            ),
        Operation::write("reverse_transfer", rpc!(ledger.reverse(ReverseRequest), booked))
            .summary("Undo a transfer")
            .describe("Moves the original amounts back, once. The recipient must have them.")
            .path("id", "transaction_id")
            .idempotent()
            .example(r#"{"message": "Sent by mistake"}"#)
            .refuses(&[CONFLICT]),
    ]
}

async fn transfer(
    session: Session,
    request: TransferRequest,
) -> Result<Replayable<Transaction>, Problem> {
    booked(session.transfer(request).await?)
}

pub(super) fn booked(receipt: Receipt) -> Result<Replayable<Transaction>, Problem> {
    Ok(Replayable { record: present(receipt.transaction)?, replayed: receipt.replayed })
}

#[derive(Deserialize, ToSchema)]
struct Batch {
    /// At most 1000; more is 413. An item that is not a transfer fails alone, with status 400.
    #[schema(value_type = Vec<TransferRequest>)]
    transfers: Vec<BatchItem>,
}

/// A transfer, or why it cannot be read. That must not cost the others.
struct BatchItem(Result<TransferRequest, String>);

impl<'de> Deserialize<'de> for BatchItem {
    fn deserialize<D: Deserializer<'de>>(item: D) -> Result<Self, D::Error> {
        Ok(Self(TransferRequest::deserialize(item).map_err(|error| error.to_string())))
    }
}

async fn transfer_batch(session: Session, batch: Batch) -> Result<Json<BatchResults>, Problem> {
    let count = batch.transfers.len();
    let mut transfers = Vec::with_capacity(count);
    let readings: Vec<Result<(), String>> =
        batch.transfers.into_iter().map(|item| item.0.map(|read| transfers.push(read))).collect();
    // An empty batch is the ledger's to refuse, but one with nothing readable has its answers.
    let answers = match transfers.is_empty() && count > 0 {
        true => Vec::new(),
        false => {
            let request = TransferBatchRequest { transfers, atomic: None };
            session.ledger().transfer_batch(request).await?.into_inner().results
        }
    };
    let mut answers = answers.into_iter();
    let results = readings.into_iter().map(|reading| match reading {
        Ok(()) => batch_result(present(answers.next())?),
        Err(detail) => Ok(refused(Problem::invalid("invalid_field", detail))),
    });
    Ok(Json(BatchResults { results: results.collect::<Result<_, _>>()? }))
}

fn batch_result(result: TransferResult) -> Result<BatchResult, Problem> {
    let Replayable { record: transaction, replayed } = match relay::outcome(result) {
        Ok(receipt) => booked(receipt)?,
        Err(problem) => return Ok(refused(problem)),
    };
    let status = StatusCode::CREATED.as_u16();
    Ok(BatchResult::Booked(BookedTransfer { status, replayed, transaction }))
}

fn refused(Problem { status, code, detail, replayed, .. }: Problem) -> BatchResult {
    let (status, code) = (status.as_u16(), code.into());
    BatchResult::Refused(RefusedTransfer { status, replayed, code, detail })
}
