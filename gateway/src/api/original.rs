//! `/pay_user` and `/get_transactions`, whose amounts are JSON numbers and whose refusals are 400.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use futures::{StreamExt, TryStreamExt, future::ready, stream};
use http::StatusCode;
use platform::input;
use proto::{
    common::RecordId,
    gateway::{PayUserRequest, PaymentsRequest},
    payment::{Transaction, TransferRequest},
    rpc::ledger,
};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{
    Call,
    operation::Source,
    prelude::*,
    reply::{Content, Success, mark_replay, present},
};
use crate::{Problem, streaming};

const MAX_ID_CHARS: usize = 36;

pub(super) fn operations() -> Vec<Operation> {
    let operations = [
        post("pay_user", "/pay_user", ADMIN_OR_USER)
            .handled_by(pay_user)
            .summary("Pay a user")
            .describe(
                "Ids are at most 36 characters. An identical repeat gets the same answer. Every \
                 invalid or refused payment is 400, with its reason in `code`.",
            )
            .example(
                r#"{"request_id": "7c9e6679-7425-40de-944b-e07fc1f90ae7", "sender_id": "1",
                    "recipient_id": "2", "amount": 12.5, "currency": "SGD", "message": "Lunch"}"#,
            )
            .answers(Success::ok("Paid, now or by an earlier try.", Content::Shape("Payment"))),
        post("get_transactions", "/get_transactions", ADMIN_OR_USER)
            .handled_by(get_transactions)
            .for_viewers_too()
            .summary("Get all of a user's payments")
            .describe("Those sent and received, without deposits. 404 when there are none.")
            .example(r#"{"user_id": "1"}"#)
            .answers(Success::ok("The payments, oldest first.", Content::ArrayOfShape("Payment")))
            .refuses(&[UNKNOWN]),
    ];
    operations.map(|operation| Operation { source: Source::LenientJson, ..operation }).into()
}

/// A payment between two users. openapi/shapes.json describes it.
#[derive(Serialize)]
struct Payment {
    request_id: String,
    transaction_id: String,
    sender_id: String,
    recipient_id: String,
    amount: Box<RawValue>,
    currency: String,
    message: String,
    created_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rate: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_amount: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_currency: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reverses: Option<String>,
}

impl TryFrom<Transaction> for Payment {
    type Error = Problem;

    fn try_from(transaction: Transaction) -> Result<Self, Problem> {
        let number = |decimal| RawValue::from_string(decimal).map_err(Problem::internal);
        Ok(Self {
            request_id: transaction.request_id,
            transaction_id: transaction.transaction_id,
            sender_id: transaction.sender_id,
            recipient_id: transaction.recipient_id,
            amount: number(transaction.amount)?,
            currency: transaction.currency,
            message: transaction.message,
            created_at: transaction.created_at,
            rate: transaction.rate.map(number).transpose()?,
            target_amount: transaction.target_amount.map(number).transpose()?,
            target_currency: transaction.target_currency,
            reverses: transaction.reverses,
        })
    }
}

fn invalid_if(statuses: &[StatusCode], problem: Problem) -> Problem {
    match statuses.contains(&problem.status) {
        true => Problem { status: StatusCode::BAD_REQUEST, ..problem },
        false => problem,
    }
}

async fn pay_user(call: Call, request: PayUserRequest) -> Result<Response, Problem> {
    // The ledger takes longer ones, from Idempotency-Key.
    input::id("request_id", &request.request_id, MAX_ID_CHARS)?;
    let transfer = TransferRequest {
        request_id: request.request_id,
        sender_id: request.sender_id,
        recipient_id: request.recipient_id,
        amount: request.amount,
        currency: request.currency,
        message: request.message,
        pending: None,
        expires_in: None,
    };
    let receipt = call.session.transfer(transfer).await;
    let receipt = receipt.map_err(|problem| invalid_if(&[UNKNOWN, CONFLICT, RULE], problem))?;
    let payment = Payment::try_from(present(receipt.transaction)?)?;
    Ok(mark_replay(Json(payment).into_response(), receipt.replayed))
}

async fn get_transactions(call: Call, request: PaymentsRequest) -> Result<Response, Problem> {
    let id = input::id("user_id", &request.user_id, MAX_ID_CHARS)?.to_owned();
    let lists = call.session.download(ledger::STREAM_PAYMENTS, RecordId { id }).await;
    let lists = lists.map_err(|problem| invalid_if(&[RULE], problem))?;
    let mut pages = lists
        .try_filter(|list| ready(!list.data.is_empty()))
        .map(|list| list?.data.into_iter().map(Payment::try_from).collect::<Result<Vec<_>, _>>());
    let Some(first) = pages.try_next().await? else {
        let detail = format!("user {} has no payments", input::quoted(&request.user_id));
        return Err(Problem::new(UNKNOWN, "no_transactions", detail));
    };
    let pages = stream::iter([Ok(first)]).chain(pages).boxed();
    streaming::respond("application/json", streaming::json_rows(b"[".into(), pages, "]")).await
}
