//! Bank files: from pending disbursements to a SEPA file, and on to paid, cancelled or returned.

mod create;
mod file;
mod grpc;
mod payment;
pub mod recover;
pub mod selection;
mod settle;

use platform::{Error, Result, error::Refusal, events::Events, input::quoted};
use sqlx::{PgPool, PgTransaction};
use uuid::Uuid;

use crate::{
    journal::Journal,
    locks::{self, Lock},
};

/// What every step of a bank file needs. Cheap to clone.
#[derive(Clone)]
pub struct Bank {
    pub pool: PgPool,
    pub events: Events,
    pub journal: Journal,
}

/// Starts a change to bank files or their payments. These take turns, and nothing else moves a
/// disbursement out of `pending`, `sent` or `paid`, so what one reads of those holds until it ends.
async fn begin(pool: &PgPool) -> Result<PgTransaction<'static>> {
    let mut transaction = pool.begin().await?;
    locks::exclusive(&mut transaction, Lock::Bank).await?;
    Ok(transaction)
}

#[derive(Debug, thiserror::Error)]
enum Rejection {
    #[error("there is no bank file {}", quoted(.0))]
    UnknownFile(String),
    #[error("disbursement {reference} was never sent under the end-to-end id {}", quoted(.id))]
    UnknownPayment { reference: String, id: String },
    #[error("this idempotency key made bank file {0}, from a request with other content")]
    KeyReused(Uuid),
    #[error("{0}")]
    NothingToPay(String),
    #[error("debtor_name has no letter or digit that a SEPA file can hold")]
    UnwritableName,
    #[error("bank file {0} is cancelled, and its disbursements belong in a new one")]
    FileCancelled(Uuid),
    #[error("bank file {0} is marked paid; report a payment that came back as a return")]
    FilePaid(Uuid),
    #[error("bank file {0} was recovered from the ledger, which does not hold its XML")]
    NoContent(Uuid),
    #[error(
        "bank file {0} has been downloaded; cancel it with `confirm` only if the bank does not \
         have it, or its merchants may be paid twice"
    )]
    Unconfirmed(Uuid),
    #[error(
        "payment {0} was in a file that was cancelled, which has credited the merchant already"
    )]
    PaymentCancelled(String),
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        let detail = rejection.to_string();
        Self::Refused(match rejection {
            Rejection::UnknownFile(_) => Refusal::not_found("unknown_bank_file", detail),
            Rejection::UnknownPayment { .. } => Refusal::not_found("unknown_payment", detail),
            Rejection::KeyReused(_) => Refusal::by_rule("idempotency_conflict", detail),
            Rejection::NothingToPay(_) => Refusal::by_rule("nothing_to_pay", detail),
            Rejection::UnwritableName => Refusal::invalid("invalid_name", detail),
            Rejection::FileCancelled(_) => Refusal::conflict("bank_file_cancelled", detail),
            Rejection::FilePaid(_) => Refusal::conflict("bank_file_paid", detail),
            Rejection::NoContent(_) => Refusal::conflict("bank_file_recovered", detail),
            Rejection::Unconfirmed(_) => Refusal::conflict("confirmation_needed", detail),
            Rejection::PaymentCancelled(_) => Refusal::conflict("payment_cancelled", detail),
        })
    }
}
