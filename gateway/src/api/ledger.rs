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
    answer::{Created, Replayable, present},
    operation::refusals::{CONFLICT, RULE, UNKNOWN},
};
use crate::{
    Problem, Session,
    problem::http_status,
    shapes::{BatchResult, BatchResults, BookedTransfer, RefusedTransfer},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("create_account", "Open an account", |session, account: CreateAccountRequest| async move {
            Ok(Created(session.ledger().create_account(account).await?))
        })
        .example(r#"{"id": "alice", "currency": "EUR"}"#)
        .refuses(&[CONFLICT, RULE]),
        Operation::list("list_accounts", "List accounts", |session, page: PageRequest| async move {
            Ok(session.ledger().list_accounts(page).await?)
        }),
        Operation::read("get_account", "Get an account and its balance", |session, account: GetAccountRequest| async move {
            Ok(session.ledger().get_account(account).await?)
        })
        .by_id(),
        Operation::list("list_transactions", "List an account's history", |session, filter: ListHistoryRequest| async move {
            Ok(session.ledger().list_history(filter).await?)
        })
        .describe("Each transaction has the balance that it left, in `balance_after`.")
        .path("id", "account_id"),
        Operation::write("deposit", "Put money into an account", |session, funds: FundsRequest| async move {
            booked(session.ledger().deposit(funds).await?.into_inner())
        })
        .path("id", "account_id")
        .idempotent()
        .example(r#"{"amount": "100.00"}"#),
        Operation::write("withdraw", "Take money out of an account", |session, funds: FundsRequest| async move {
            booked(session.ledger().withdraw(funds).await?.into_inner())
        })
        .path("id", "account_id")
        .idempotent()
        .example(r#"{"amount": "20.00"}"#),
        Operation::write("transfer", "Send money", |session, transfer: TransferRequest| async move {
            booked(session.ledger().transfer(transfer).await?.into_inner())
        })
        .describe(
            "Both accounts must hold the currency; for another, get a quote. A refusal for \
             `insufficient_funds` is final for its key, so a late retry cannot succeed by surprise.",
        )
        .idempotent()
        .example(
            r#"{"sender_id": "alice", "recipient_id": "bob", "amount": "12.50", "currency": "EUR",
                "message": "Lunch"}"#,
        )
        .refuses(&[UNKNOWN]),
        Operation::write("transfer_batch", "Send up to 1000 transfers", transfer_batch)
            .describe("They are booked in order. Each succeeds or fails alone, with its own status.")
            .example(
                r#"{"transfers": [{"request_id": "payroll-2024-05-bob", "sender_id": "alice",
                    "recipient_id": "bob", "amount": "12.50", "currency": "EUR"}]}"#,
            ),
        Operation::write("reverse_transfer", "Undo a transfer", |session, reversal: ReverseRequest| async move {
            booked(session.ledger().reverse(reversal).await?.into_inner())
        })
        .describe("Moves the original amounts back, at most once. The recipient must have them.")
        .path("id", "transaction_id")
        .idempotent()
        .example(r#"{"message": "Sent by mistake"}"#)
        .refuses(&[CONFLICT]),
    ]
}

pub(super) fn booked(receipt: Receipt) -> Result<Replayable<Transaction>, Problem> {
    Ok(Replayable { record: present(receipt.transaction)?, replayed: receipt.replayed })
}

#[derive(Deserialize, ToSchema)]
struct Batch {
    #[schema(value_type = Vec<TransferRequest>, max_items = 1000)]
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
            let request = TransferBatchRequest { transfers };
            session.ledger().transfer_batch(request).await?.into_inner().results
        }
    };
    let mut answers = answers.into_iter();
    let results = readings.into_iter().map(|reading| match reading {
        Ok(()) => batch_result(present(answers.next())?),
        Err(detail) => Ok(refused(StatusCode::BAD_REQUEST, "invalid_field".to_owned(), detail)),
    });
    Ok(Json(BatchResults { results: results.collect::<Result<_, _>>()? }))
}

fn batch_result(result: TransferResult) -> Result<BatchResult, Problem> {
    if let Some(refusal) = result.refusal {
        return Ok(refused(http_status(refusal.grpc_code.into()), refusal.code, refusal.detail));
    }
    let Replayable { record: transaction, replayed } = booked(present(result.receipt)?)?;
    let status = StatusCode::CREATED.as_u16();
    Ok(BatchResult::Booked(BookedTransfer { status, replayed, transaction }))
}

fn refused(status: StatusCode, code: String, detail: String) -> BatchResult {
    BatchResult::Refused(RefusedTransfer { status: status.as_u16(), code, detail })
}
